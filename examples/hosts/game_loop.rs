//! A game loop around a world. The game owns the map and the player, and Whilom owns what the guards make of them.
//!
//! Run it with `cargo run -p whilom-examples --example game_loop`.

use std::collections::BTreeMap;

use serde::Deserialize;
use whilom::{ChangeKind, Error, Options, Phrase, SiftOptions, World};

const MAP: [&[u8]; 3] = [
    b"............", // The thief sneaks along this row,
    b"###..####.##", // past two gaps in the wall,
    b"............", // while the guards stand on this one.
];

const RULES: &str = r#"
// The game answers this, since it has the map.
extern fn sees(x1: int, y1: int, x2: int, y2: int): bool;

existent Guard(id: int, name: text, x: int, y: int);
event    Sneak(x: int, y: int);
event    Glimpse(guard: Guard);
affinity Suspicion(guard: Guard, value: int) decay 3 per tick;
relation Alert = Suspicion start >= 10 end < 6;

Guard(1, "Ada", 3, 2);
Guard(2, "Bo", 9, 2);

// A cheap test to the left of the call spares the game most of the work.
Glimpse(g), set Suspicion[g] += 8 when Sneak(x, y), Guard(g), abs(g.x - x) <= 2, sees(g.x, g.y, x, y);

// What the game needs to draw.
view Shouting(name, x) when Alert(g), Guard(g, name, x);

pattern Fooled(g) { Alert.start(g); then first Alert.end(g); }
tell Alert.start(g) "{g.name} cries out";
tell Alert.end(g) "{g.name} blames the wind";
"#;

/// A row of the view `Shouting`.
#[derive(Deserialize)]
struct Shout {
    name: String,
    x: usize,
}

/// Whether the wall is open halfway between two places.
fn line_of_sight((x1, y1, x2, y2): (usize, usize, usize, usize)) -> bool {
    MAP[(y1 + y2) / 2][(x1 + x2) / 2] != b'#'
}

fn play(draw: &mut dyn FnMut(String)) -> Result<World, Error> {
    let options = Options::default().function("sees", |places| Ok(line_of_sight(places)));
    let mut world = World::from_text(RULES, &options)?;
    let (shouts, mut bubbles) = (world.subscribe(["Shouting"])?, BTreeMap::new());

    for x in 0..MAP[0].len() as i64 {
        // What the player does goes in as values, and takes effect in the next tick.
        world.input(Phrase::new("Sneak($x, 0)").with("x", x))?;
        world.step(1)?;

        // Only what has changed comes out.
        for change in shouts.take() {
            let Shout { name, x } = change.deserialize()?;
            match change.kind() {
                ChangeKind::End => bubbles.remove(&x),
                _ => bubbles.insert(x, name),
            };
        }
        let shouting: Vec<&str> = bubbles.values().map(String::as_str).collect();
        draw(format!(
            "{:>2}  {:.<12}  {}",
            world.now(),
            format!("{:.>1$}", '@', x as usize + 1),
            shouting.join(" and ")
        ));
    }

    // All of it is history now, to be asked about and told.
    let glimpses: i64 = world.query("n = count { Glimpse(_) at _ }")?.one()?;
    draw(format!("The thief was glimpsed {glimpses} times."));
    for story in &world.sift("Fooled", &SiftOptions::default())? {
        draw(story.stages().iter().filter_map(|beat| beat.sentence()).collect::<Vec<_>>().join(", and then "));
    }
    Ok(world)
}

fn main() -> Result<(), Error> {
    play(&mut |line| println!("{line}"))?.close()
}

#[test]
fn a_guard_is_fooled_and_the_game_replays_without_its_map() -> Result<(), Error> {
    let mut screen = vec![];
    let mut world = play(&mut |line| screen.push(line))?;
    assert_eq!(screen[4], " 5  ....@.......  Ada");
    assert_eq!(screen[12..], ["The thief was glimpsed 5 times.", "Ada cries out, and then Ada blames the wind"]);
    world.replay(world.now(), &Options::default(), &mut |_| {})?.close()
}
