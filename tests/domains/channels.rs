//! `std/influence`, against a search of the same channels.

use std::collections::BTreeMap;

use fastrand::Rng;
use whilom::Options;

use crate::{Game, float, int, seeds};

const PLACES: i64 = 8;
const MEDIA: [&str; 2] = ["Air", "Water"];

const PROGRAM: &str = r#"
    include "std/influence";
    enum Medium { Air, Water }
    enum Signal { Alarm }
    domain Pond(id: int) { population fish; total scares: int; }
    existent Fish(id: int, pond: Pond, scares: int) in pond;
    refine Pond(p) into Fish();
    initially start Pond(p, fish: 5) when p in 0..8;
    set p.scares += 1, attend p(narrative: k) for 2 when Influence(place, _, _, k), Pond(p), p == place;
"#;

/// The delay and falloff of each medium, source and target.
type Channels = BTreeMap<(usize, i64, i64), (i64, f64)>;

/// When a signal first reaches each other place, and how strongly.
fn search(channels: &Channels, medium: usize, origin: i64) -> BTreeMap<i64, (i64, f64)> {
    let (mut reached, mut underway) = (BTreeMap::new(), vec![(0, 1.0, origin)]);
    while let Some((after, strength, place)) = underway.pop() {
        if reached.contains_key(&place) {
            continue;
        }
        reached.insert(place, (after, strength));
        let onward = channels.range((medium, place, 0)..(medium, place, PLACES));
        underway.extend(
            onward.map(|(key, (delay, falloff))| (after + delay, strength * falloff, key.2)).filter(|it| it.1 >= 0.05),
        );
        underway.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
    }
    reached.remove(&origin);
    reached
}

#[test]
fn a_signal_travels_only_by_its_channels_and_reaches_sleepers_too() {
    let mut arrivals = 0;
    for seed in seeds(12) {
        let mut dice = Rng::with_seed(seed);
        let mut channel = || {
            let key = (dice.usize(..2), dice.i64(0..PLACES), dice.i64(0..PLACES));
            (key, (dice.i64(1..4), [0.25, 0.5, 1.0][dice.usize(..3)]))
        };
        let channels: Channels = (0..26).map(|_| channel()).collect();
        let fact = |(&(medium, from, to), (delay, falloff)): (&(usize, i64, i64), &(i64, f64))| {
            format!("Channel({}, {from}, {to}, {delay}, {falloff:?});", MEDIA[medium])
        };
        let program = format!("{PROGRAM} budget {}; {}", dice.u8(..40), channels.iter().map(fact).collect::<String>());
        let (mut game, mut expected) = (Game::of(&program, Options::default().threads(1)), vec![]);
        for _ in 0..10 {
            let (medium, origin, sent) = (dice.usize(..2), dice.i64(0..PLACES), game.0.now() + 1);
            let input = format!("Emit({origin}, {}, Alarm, 1.0), wake {} for 3", MEDIA[medium], dice.i64(0..PLACES));
            game.play(&input, dice.i64(1..4));
            expected.extend(
                search(&channels, medium, origin).into_iter().map(|(to, (after, k))| (sent, to, sent + after, k)),
            );
        }
        game.step(30).holds("not Underway(_), not Passed(_)");
        let heard = game.rows("Influence(place, _, _, k, _, sent) at t order by sent, place");
        let heard: Vec<_> =
            heard.iter().map(|row| (int(&row[2]), int(&row[0]), int(&row[3]), float(&row[1]))).collect();
        assert_eq!(heard, expected, "seed {seed}");
        for place in 0..PLACES {
            let scares = expected.iter().filter(|it| it.1 == place).count();
            game.holds(&format!("Pond({place}, scares: {scares})"));
        }
        arrivals += expected.len();
    }
    assert!(arrivals > 100);
}

#[test]
fn on_the_planet_each_signal_keeps_to_its_medium() {
    let mut game = Game::zyphos_at("Home");
    game.play("Act(Glassback, Ambush)", 1)
        .play("Act(ChoirReef, StealLarvae)", 1)
        .play("Act(MirrorAmoeba, LowerImmunity)", 1);
    game.play("Leave()", 1).wait("12 days").holds(
        "Influence(Where[Tollgate].tile, Sightline, Panic) at _
         Influence(Where[Tollgate].tile, Moisture, Taint) at _t, Field(f, Where[Tollgate].tile), f.contamination > 0.05
         not { Influence(place, Sightline) at _, Tile(place, biome: biome), biome in [Sea, Forest] }
         not { Influence(place, Moisture) at _, Tile(place, biome: Sea) }
         not { Influence(place, Current) at _, Tile(place, biome: biome), biome != Sea, biome != Estuary }
         count(place) { Influence(place, Doctrine, Order) at _ } == 4
         not { Influence(place, Doctrine, _, _, origin, sent) at t, t - sent != (place - origin) * 1 day }
         Influence(_, Hosts, Gossip) at _
         not { Influence(place, Hosts) at t, not { Arrives(_, tile) at came, tile == place, came < t } }",
    );
}
