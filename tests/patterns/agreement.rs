//! Random patterns give what the brute force gives: live, defined afterwards, with the world reopened on the way, and
//! over a saved world, alone and on several workers.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use whilom::{Cluster, Options, SiftOptions, Value, World};

use crate::brute::{self, Expected};
use crate::generate;
use crate::model::{LAST_TICK, Pattern};

const PATTERNS_PER_WORLD: usize = 15;

fn int(value: &Value) -> Option<i64> {
    if let Value::Int(int) = value { Some(*int) } else { None }
}

fn rows(world: &mut World, query: &str) -> Vec<Vec<Option<i64>>> {
    world.query(query).unwrap().rows().map(|row| row.iter().map(int).collect()).collect()
}

/// A story's events as ticks, names and values.
type Told = Vec<(i64, String, Vec<i64>)>;

fn check_matches(world: &mut World, pattern: &Pattern, expected: &Expected, context: &str) {
    let columns = (0..pattern.head.len()).map(|at| format!("x{at}")).collect::<Vec<_>>().join(", ");
    let found = rows(world, &format!("t in 0..=now, {}({columns}) at t", pattern.name));
    let wanted =
        expected.matches.keys().map(|(tick, head)| [tick].into_iter().chain(head).map(|&it| Some(it)).collect());
    assert_eq!(found, wanted.collect::<Vec<Vec<_>>>(), "matches {context}");

    let stories = world.sift(&pattern.name, &SiftOptions::default()).unwrap();
    let told = stories.iter().map(|story| {
        let ints = |values: &[(String, Value)]| values.iter().map(|(_, value)| int(value).unwrap()).collect::<Vec<_>>();
        let events = story.stages().iter().map(|beat| (beat.tick(), beat.event().to_string(), ints(beat.values())));
        ((story.tick(), ints(story.bindings())), events.collect::<Told>())
    });
    let wanted = expected.matches.iter().map(|(key, witness)| {
        let mut events: Told =
            witness.iter().map(|(tick, _, kind, values)| (*tick, kind.to_string(), values.to_vec())).collect();
        events.sort_by_key(|event| event.0);
        (key.clone(), events)
    });
    assert_eq!(told.collect::<BTreeMap<_, _>>(), wanted.collect(), "witnesses {context}");
}

fn check_open(world: &mut World, pattern: &Pattern, expected: &Expected, past: i64, context: &str) {
    let columns: String = (0..pattern.head.len()).map(|at| format!(", x{at}")).collect();
    let found = rows(world, &format!("t in 0..=now, {}.partial(stage{columns}) at t", pattern.name));
    let found: BTreeSet<_> = found.iter().map(|row| (row[0].unwrap(), row[1].unwrap(), row[2..].to_vec())).collect();
    assert_eq!(found, expected.open, "partial matches {context}");

    for tick in [past, LAST_TICK] {
        let stories = world.sift(&pattern.name, &SiftOptions::default().partial(true).at(tick)).unwrap();
        let row = |story: &whilom::Story| {
            (tick, story.stages().len() as i64, story.bindings().iter().map(|it| int(&it.1)).collect())
        };
        let mut listed: Vec<_> = stories.iter().map(row).collect();
        listed.sort();
        let wanted: Vec<_> = expected.open.iter().filter(|row| row.0 == tick).cloned().collect();
        assert_eq!(listed, wanted, "open stories at {tick} {context}");
    }
}

/// Gives how many matches and partial matches were compared.
fn agree(seed: u64) -> [usize; 2] {
    let rng = &mut Rng::with_seed(seed);
    let history = generate::history(rng);
    let pattern = |nth| [generate::pattern, generate::plain_pattern][usize::from(nth % 3 == 2)](rng, format!("P{nth}"));
    let patterns: Vec<Pattern> = (0..PATTERNS_PER_WORLD).map(pattern).collect();
    let (events, definitions) = (history.source(), patterns.iter().map(Pattern::source).collect::<String>());
    let (whole, middle, options) =
        (format!("{events}{definitions}"), rng.i64(0..LAST_TICK), Options::default().threads(1));

    let mut live = World::from_text(&whole, &options).unwrap();
    live.step(LAST_TICK).unwrap();

    let mut late = World::from_text(&events, &options).unwrap();
    let defined_at = if rng.bool() { middle } else { LAST_TICK };
    late.step(defined_at).unwrap();
    late.define(&definitions).unwrap();
    late.step(LAST_TICK - defined_at).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.whdb");
    let mut first_half = World::from_text(&whole, &options.clone().out(&path)).unwrap();
    first_half.step(middle).unwrap();
    first_half.close().unwrap();
    let mut resumed = World::open(&path, &options).unwrap();
    resumed.step(LAST_TICK - middle).unwrap();

    let path = folder.path().join("plain.whdb");
    let mut plain = World::from_text(&events, &options.clone().out(&path)).unwrap();
    plain.step(LAST_TICK).unwrap();
    plain.close().unwrap();
    let mut saved = World::open(&path, &options.clone().read_only(true)).unwrap();
    if seed % 2 == 1 {
        saved.join(&Cluster::default().workers(3)).unwrap();
    }
    saved.define(&definitions).unwrap();

    let mut compared = [0; 2];
    for pattern in &patterns {
        let expected = brute::expect(pattern, &history);
        for (world, mode) in
            [(&mut live, "live"), (&mut late, "defined later"), (&mut resumed, "resumed"), (&mut saved, "saved")]
        {
            let context = format!("of seed {seed}, {mode}:\n{}{events}", pattern.source());
            check_matches(world, pattern, &expected, &context);
            check_open(world, pattern, &expected, middle, &context);
        }
        compared = [compared[0] + expected.matches.len(), compared[1] + expected.open.len()];
    }
    compared
}

/// `WHILOM_SEEDS` asks for a longer run.
#[test]
fn every_construct_agrees_with_brute_force() {
    let seeds = std::env::var("WHILOM_SEEDS").map_or(20, |count| count.parse().unwrap());
    let [matches, open] = (0..seeds).map(agree).fold([0; 2], |sum, each| [sum[0] + each[0], sum[1] + each[1]]);
    assert!(matches > 10 * seeds as usize && open > 100 * seeds as usize, "only {matches} and {open} were compared");
}
