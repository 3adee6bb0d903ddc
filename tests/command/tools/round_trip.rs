//! Whatever is exported loads again as the same events, lifetimes and values.

use std::path::Path;

use whilom::{Export, ExportFormat, Options, TypeInfo, Value, World};

use super::{programs, repository};
use crate::rounds;

const FORMATS: [ExportFormat; 3] = [ExportFormat::Csv, ExportFormat::JsonLines, ExportFormat::Parquet];

/// Every kind of value that a format could mistake for another, under names that the times want too.
const AWKWARD: &str = r##"
calendar tick = 90 minutes, start = "0001-02-03T04:05:06";
enum Level { None, NA, Low }
existent Thing(id: text, note: text?, level: Level?, Start: int, start: float, end: bool?, tick: int?);
event Said(date: text, of: Thing?, tick: float);
affinity Name(of: Thing, value: text);
affinity Weight(a: Thing, b: Thing, value: float) symmetric half_life 3;
table Word(text: text);
Word(""); Word(" "); Word(" x "); Word("NA"); Word("none"); Word("eschaton"); Word("007"); Word("\t1");
Word("=1+1"); Word("'=1+1"); Word("''-x"); Word("'"); Word("'tis"); Word(" @x"); Word("-"); Word("a,b;c|d"); Word("\"");
Word("\"\""); Word("a\nb\n"); Word("\\N"); Word("sep=;"); Word("{{\"a\": 1}}"); Word("# é 山 🙂");
initially start Thing(w, w, None, 9223372036854775807, 1.234, none, eschaton) when Word(w);
initially start Thing("bare", none, none, -9223372036854775807 - 1, -1e300, true, none);
Said(w, t, 1e-300 * now) when Word(w), pick { Thing(t) };
Said("", none, 1234.5) when now == 1;
set t.note = w, set t.level = l, set Name[t] = w when Thing(t), chance(0.3), pick { Word(w), l in Level };
set t.note = none, end Thing(t) after 2 when Thing(t), chance(0.05);
set Weight[a, b] += 1e-5 when Thing(a), chance(0.2), pick { Thing(b) };
"##;

/// Queries that between them see all of a type's history.
fn questions(ty: &TypeInfo, now: i64) -> Vec<String> {
    let atom =
        |count: usize| format!("{}({})", ty.name, (0..count).map(|at| format!("c{at}")).collect::<Vec<_>>().join(", "));
    let (all, stride) = (ty.columns.len(), now / 50 + 1);
    let values = format!("t in 0..={now} step {stride}, {} at t", atom(all));
    match ty.kind {
        "event" | "pattern" => vec![format!("{} at t", atom(all))],
        "affinity" if ty.declaration.contains("decay") || ty.declaration.contains("half_life") => {
            vec![
                format!("{} during (s, e)", atom(all - 1)),
                format!("{0} during (s, _), {1} at s", atom(all - 1), atom(all)),
            ]
        }
        // An atom finds only those of a domain's children that are awake, and in the export none sleeps.
        _ if ty.owner.is_some() => vec![format!("{} during (s, e)", atom(all))],
        "affinity" => vec![format!("{} during (s, e)", atom(all - 1)), values],
        _ => vec![format!("{} during (s, e)", atom(all)), values],
    }
}

fn shown(world: &mut World, query: &str) -> Vec<String> {
    let answer = world.query(query).unwrap_or_else(|error| panic!("{error}"));
    // A reference to a type that is not exported comes back as its id.
    let plain = |value| if let Value::Ref { id, .. } = value { *id } else { value };
    answer.rows().map(|row| format!("{:?}", row.into_iter().map(plain).collect::<Vec<_>>())).collect()
}

/// Gives the number of rows that were compared.
#[track_caller]
fn round_trip(name: &str, world: &mut World, export: Export) -> usize {
    let folder = tempfile::tempdir().unwrap();
    world.export(&folder, &export).unwrap_or_else(|error| panic!("{name}: {error}"));
    let loaded = World::from_file(folder.path().join("history.wh"), &Options::default().threads(1));
    let mut loaded = loaded.unwrap_or_else(|error| panic!("{name}, {export:?}: {error}"));
    loaded.step(world.now()).unwrap();
    assert_eq!(loaded.take_warnings().iter().map(|it| it.to_string()).collect::<Vec<_>>(), [""; 0], "{name}");
    assert_eq!(loaded.date(world.now()), world.date(world.now()), "{name}");
    let types = world.types().into_iter().filter(|ty| !ty.transient);
    let queries: Vec<String> = types.flat_map(|ty| questions(&ty, loaded.now())).collect();
    let compare = |query: &String| {
        let expected = shown(world, query);
        assert_eq!(shown(&mut loaded, query), expected, "{name}, {export:?}: {query}");
        expected.len()
    };
    queries.iter().map(compare).sum()
}

/// A case's world at its last tick, unless it is to fail.
fn run_case(path: &Path) -> Option<World> {
    let text = std::fs::read_to_string(path).ok().filter(|text| !text.contains("//! error"))?;
    let given = |flag: &'static str| text.lines().filter_map(move |line| line.strip_prefix(flag));
    let sets = given("//! set ").filter_map(|set| set.split_once('='));
    let options = sets.fold(Options::default().threads(1), |options, (name, value)| options.set(name, value));
    let mut world = World::from_file(path, &options).unwrap();
    let last = given("//! ticks ").next().map(|ticks| world.parse_count(ticks).unwrap()).or(world.last_loaded_tick());
    world.run_to(last.unwrap_or(0), &mut |_| {}).unwrap();
    let types: Vec<_> = world.types().into_iter().filter(|ty| !ty.transient).collect();
    let now = world.now();
    // Some cases show that a view with an error fails only its readers.
    let is_sound = types.iter().all(|ty| world.query(&questions(ty, now)[0]).is_ok());
    (is_sound && !types.is_empty()).then_some(world)
}

#[test]
fn every_case_comes_back() {
    let cases =
        programs(&repository("tests/cases")).into_iter().filter(|path| path.parent().unwrap().ends_with("cases"));
    let (mut worlds, mut rows) = (0, 0);
    for (path, mut world) in cases.filter_map(|path| Some((path.clone(), run_case(&path)?))) {
        worlds += 1;
        for &format in FORMATS.iter().cycle().skip(worlds).take(rounds(1, 3)) {
            rows += round_trip(&path.display().to_string(), &mut world, Export::new(format));
        }
    }
    assert!(worlds > 150 && rows > 5000, "only {worlds} worlds and {rows} rows were compared");
}

#[test]
fn awkward_texts_numbers_and_names_come_back() {
    for seed in 0..rounds(1, 20) {
        let mut world = World::from_text(AWKWARD, &Options::default().seed(seed as u64)).unwrap();
        world.step(20).unwrap();
        for export in FORMATS.map(Export::new).into_iter().chain([Export::new(ExportFormat::Csv).raw(true)]) {
            assert!(round_trip("awkward", &mut world, export) > 1000);
        }
    }
}

#[test]
fn the_village_comes_back() {
    let mut world = World::from_file(repository("examples/village.wh"), &Options::default()).unwrap();
    world.step(rounds(60, 1200).try_into().unwrap()).unwrap();
    for format in FORMATS {
        assert!(round_trip("village", &mut world, Export::new(format)) > 1000);
    }
}
