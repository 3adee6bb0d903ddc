use std::collections::BTreeMap;

use whilom::{Change, ChangeKind, Options, World};

use crate::{fails, world};

const BUSY: &str = r#"
existent Ant(id: int, name: text, load: int = 0);
relation Near(a: Ant, b: Ant) symmetric;
affinity Trail(a: Ant, value: int);
transient relation Mood(a: Ant, n: int) key(a);
table Raining();
event Bump(a: Ant, b: Ant);
initially start Ant(new a, "first {i}") for roll(3, 30) when i in 1..=6;
start Ant(new a, "ant {now}") for roll(1, 12), set a.load = 1 when chance(0.6);
Bump(a, b) when Ant(a), chance(0.4), pick { Ant(b), b != a };
start Near(a, b) for 3, set b.load += 1, set Trail[a] += 2, start Mood(a, roll(0, 3)) when Bump(a, b);
start Raining() for 2 when chance(0.2);
view Laden(a, n) when Ant(a, load: n), n >= 2;
view Calm(a) when Mood(a, 0);
pattern Twice(a) within 4 { Bump(a, _); then Bump(a, _); }
"#;

/// Each type, with its width and how many columns tell its rows apart.
const MIRRORED: [(&str, usize, usize); 8] = [
    ("Ant", 3, 1),
    ("Near", 2, 2),
    ("Trail", 2, 1),
    ("Mood", 2, 2),
    ("Laden", 2, 2),
    ("Calm", 1, 1),
    ("Light", 1, 1),
    ("Twice.partial", 2, 2),
];

fn lines(changes: &[Change]) -> Vec<String> {
    changes
        .iter()
        .map(|it| format!("{} {} {} {:?}", it.tick(), it.kind().word(), it.type_name(), texts(it.values())))
        .collect()
}

fn texts(values: &[whilom::Value]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

#[test]
fn a_mirror_that_is_kept_from_the_changes_equals_the_world() {
    for seed in 0..3 {
        let mut world = World::from_text(BUSY, &Options::default().seed(seed)).unwrap();
        world.step(4).unwrap();
        world.define("view Light(a) when Ant(a, load: 0);").unwrap();
        let subscription = world.subscribe(MIRRORED.map(|it| it.0)).unwrap();
        let mut mirror = BTreeMap::new();
        for round in 0..15 {
            match round {
                4 => world.define("event Unused(n: int);").unwrap(),
                7 => {
                    world.input("Unused(1 / (now - now))").unwrap();
                    fails(world.step(1), &["zero"]);
                }
                _ => world.step(round % 4).unwrap(),
            }
            for change in subscription.take() {
                let (name, _, identity) = MIRRORED.into_iter().find(|it| it.0 == change.type_name()).unwrap();
                let (row, key) = (texts(change.values()), (name, texts(&change.values()[..identity])));
                match change.kind() {
                    ChangeKind::Hold | ChangeKind::Start => assert!(mirror.insert(key, row).is_none(), "{change:?}"),
                    ChangeKind::Update => assert!(mirror.insert(key, row).is_some(), "{change:?}"),
                    ChangeKind::End => assert!(mirror.remove(&key).is_some(), "{change:?}"),
                    other => assert_eq!(other, ChangeKind::Expire),
                }
            }
            for (name, width, _) in MIRRORED {
                let answer = world.query(format!("{name}({})", ["a", "b", "c"][..width].join(", "))).unwrap();
                let mut rows: Vec<_> = answer.rows().map(|row| texts(&row)).collect();
                rows.sort();
                let kept: Vec<_> = mirror.iter().filter(|(key, _)| key.0 == name).map(|(_, row)| row.clone()).collect();
                assert_eq!(kept, rows, "{name} in round {round} of seed {seed}");
            }
        }
        assert!(mirror.len() > 5);
    }
}

#[test]
fn the_stream_is_the_same_however_the_ticks_are_run() {
    let folder = tempfile::tempdir().unwrap();
    let stream = |options: Options, steps: &[i64]| {
        let mut world = World::from_text(BUSY, &options).unwrap();
        let subscription = world.subscribe(["Laden", "Twice", "Bump", "Raining", "Ant", "Laden"]).unwrap();
        steps.iter().for_each(|&ticks| world.step(ticks).unwrap());
        let changes = subscription.take();
        let matches = changes.iter().filter(|it| it.type_name() == "Twice").count();
        assert_eq!(world.query("n = count { Twice(_) at _ }").unwrap().one::<usize>().unwrap(), matches);
        assert!(matches > 0 && changes.is_sorted_by_key(Change::tick));
        lines(&changes)
    };
    let kept = Options::default().threads(3).out(folder.path().join("ants.whdb"));
    assert_eq!(stream(Options::default().threads(1), &[30]), stream(kept, &[1; 30]));
}

#[test]
fn ticks_before_a_failure_arrive_and_a_failing_view_says_so() {
    let mut world = world(
        r#"relation Lit(n: int); start Lit(now) for 1 when true; never "too late" when now == 4;
           view Share(x) when Lit(n), x = 6 / (n - 2);"#,
    );
    let shares = world.subscribe(["Share"]).unwrap();
    fails(world.step(9), &["too late"]);
    let changes = shares.take();
    let kinds: Vec<_> = changes.iter().map(|it| (it.tick(), it.kind().word())).collect();
    assert_eq!(kinds, [(1, "start"), (2, "fault"), (2, "end"), (3, "start")]);
    assert!(changes[1].deserialize::<String>().unwrap().contains("zero"));
    fails(world.subscribe(["Shares"]), &["no type, view or pattern `Shares`", "did you mean `Share`"]);
}

#[test]
fn a_type_without_columns_holds_or_does_not() {
    let mut world = world("table Day(); table Night(); Day();");
    assert_eq!(lines(&world.subscribe(["Day", "Night"]).unwrap().take()), ["0 hold Day []"]);
}
