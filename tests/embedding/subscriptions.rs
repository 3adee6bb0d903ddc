use std::collections::{BTreeMap, BTreeSet};

use whilom::{Change, ChangeKind, Options, Subscription, World};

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
        .map(|it| format!("{} {} {} {:?}", it.tick(), it.kind().name(), it.type_name(), texts(it.values())))
        .collect()
}

fn texts(values: &[whilom::Value]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

/// A copy of some types that is kept from their changes alone.
struct Mirror {
    types: &'static [(&'static str, usize, usize)],
    subscription: Subscription,
    rows: BTreeMap<(&'static str, Vec<String>), Vec<String>>,
    kinds: BTreeSet<&'static str>,
}

impl Mirror {
    fn of(world: &mut World, types: &'static [(&str, usize, usize)]) -> Mirror {
        let subscription = world.subscribe(types.iter().map(|it| it.0)).unwrap();
        Mirror { types, subscription, rows: BTreeMap::new(), kinds: BTreeSet::new() }
    }

    #[track_caller]
    fn follows(&mut self, world: &mut World) {
        for change in self.subscription.take() {
            let &(name, _, identity) = self.types.iter().find(|it| it.0 == change.type_name()).unwrap();
            let (row, key) = (texts(change.values()), (name, texts(&change.values()[..identity])));
            self.kinds.insert(change.kind().name());
            let fits = match change.kind() {
                ChangeKind::Hold | ChangeKind::Start | ChangeKind::Wake => self.rows.insert(key, row).is_none(),
                ChangeKind::Update => self.rows.insert(key, row).is_some(),
                ChangeKind::End | ChangeKind::Sleep => self.rows.remove(&key).is_some(),
                other => other == ChangeKind::Expire,
            };
            assert!(fits, "{change:?}");
        }
        for &(name, width, _) in self.types {
            let variables: Vec<String> = (0..width).map(|at| format!("c{at}")).collect();
            let answer = world.query(format!("{name}({})", variables.join(", "))).unwrap();
            let mut rows: Vec<_> = answer.rows().map(|row| texts(&row)).collect();
            rows.sort();
            let kept: Vec<_> = self.rows.iter().filter(|(key, _)| key.0 == name).map(|(_, row)| row.clone()).collect();
            assert_eq!(kept, rows, "{name} in tick {}", world.now());
        }
    }
}

#[test]
fn a_mirror_that_is_kept_from_the_changes_equals_the_world() {
    for seed in 0..3 {
        let mut world = World::from_text(BUSY, &Options::default().seed(seed)).unwrap();
        world.step(4).unwrap();
        world.define("view Light(a) when Ant(a, load: 0);").unwrap();
        let mut mirror = Mirror::of(&mut world, &MIRRORED);
        for round in 0..15 {
            match round {
                4 => world.define("event Unused(n: int);").unwrap(),
                7 => {
                    world.input("Unused(1 / (now - now))").unwrap();
                    fails(world.step(1), &["zero"]);
                }
                _ => world.step(round % 4).unwrap(),
            }
            mirror.follows(&mut world);
        }
        assert!(mirror.kinds.into_iter().eq(["end", "expire", "hold", "start", "update"]));
    }
}

#[test]
fn a_mirror_of_a_domains_children_has_those_that_are_awake() {
    let mut world = world(
        "domain Herd(id: int) { population head; total debt: int; }
         existent Grazer(id: int, herd: Herd, debt: int, scar: bool = false) in herd remember(scar);
         relation Pet(g: Grazer);
         initially start Herd(h, head: 8) when h in 1..=3;
         refine Herd(h) into Grazer();
         wake h for 3 when Herd(h), chance(0.2);
         keep g when Pet(g);
         start Pet(g) for 9 when Grazer(g), chance(0.1);
         set g.debt += 1 when Grazer(g), chance(0.2);
         end Grazer(g) when Grazer(g), chance(0.03);
         start Grazer(new g, h, 0) when Herd(h), chance(0.1);",
    );
    world.step(6).unwrap();
    let mut mirror = Mirror::of(&mut world, &[("Herd", 3, 1), ("Grazer", 4, 1)]);
    let statuses = world.subscribe(["Herd.status"]).unwrap();
    for _ in 0..60 {
        world.step(1).unwrap();
        mirror.follows(&mut world);
    }
    assert!(mirror.kinds.into_iter().eq(["end", "hold", "sleep", "start", "update", "wake"]));
    assert!(statuses.take().iter().any(|it| it.kind() == ChangeKind::Update && it.columns()[1] == "state"));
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
    let kinds: Vec<_> = changes.iter().map(|it| (it.tick(), it.kind().name())).collect();
    assert_eq!(kinds, [(1, "start"), (2, "fault"), (2, "end"), (3, "start")]);
    assert!(changes[1].deserialize::<String>().unwrap().contains("zero"));
    fails(world.subscribe(["Shares"]), &["no type, view or pattern `Shares`", "did you mean `Share`"]);
}

#[test]
fn a_type_without_columns_holds_or_does_not() {
    let mut world = world("table Day(); table Night(); Day();");
    assert_eq!(lines(&world.subscribe(["Day", "Night"]).unwrap().take()), ["0 hold Day []"]);
}
