//! Whatever happens in any case has an explanation, which agrees with a query and can be asked about again.

use std::path::{Path, PathBuf};

use whilom::{Options, Reason, TypeInfo, Value, World};

const MOST_TICKS: i64 = 40;

fn written(value: &Value) -> String {
    match value {
        Value::Ref { id, .. } => written(id),
        Value::Text(text) => format!("{text:?}").replace('{', "{{").replace('}', "}}"),
        other => other.to_string(),
    }
}

/// Each kind of a type's events, with how many columns identify one.
fn events(ty: &TypeInfo) -> Vec<(String, usize)> {
    let (suffixes, width): (&[&str], _) = match ty.kind {
        "event" | "pattern" => (&[""], ty.columns.len()),
        "existent" | "domain" => (&[".start", ".end", ".expire", ".change"], 1),
        "affinity" => (&[".start", ".end", ".expire", ".change"], ty.columns.len() - 1),
        _ => (&[".start", ".end", ".expire"], ty.columns.len()),
    };
    suffixes.iter().map(|suffix| (format!("{}{suffix}", ty.name), width)).collect()
}

/// The first and the last occurrence of each kind of event. A kind that cannot be queried has none.
fn samples(world: &mut World) -> Vec<(String, i64)> {
    let mut samples = vec![];
    for (event, width) in world.types().iter().flat_map(events) {
        let vars: Vec<String> = (0..width).map(|at| format!("v{at}")).collect();
        let Ok(answer) = world.query(format!("{event}({}) at t order by t", vars.join(", "))) else { continue };
        let mut rows: Vec<Vec<Value>> = answer.rows().collect();
        if rows.len() > 2 {
            rows.drain(1..rows.len() - 1);
        }
        for mut row in rows {
            let Some(Value::Int(tick)) = row.pop() else { panic!("{event} has no tick") };
            samples.push((format!("{event}({})", row.iter().map(written).collect::<Vec<_>>().join(", ")), tick));
        }
    }
    samples
}

/// Every fact that is opened has reasons, and every one that is not can be opened.
fn check_tree(world: &mut World, reason: &Reason) -> Result<(), String> {
    let has_reasons = match (reason.fact(), reason.holds()) {
        (Some((fact, tick)), None) => {
            !world.why(fact, Some(tick), 1).map_err(|error| error.to_string())?.because().is_empty()
        }
        (_, holds) => holds.is_none() || !reason.because().is_empty(),
    };
    if !has_reasons {
        return Err(format!("no reason for `{}`", reason.text()));
    }
    reason.because().iter().try_for_each(|it| check_tree(world, it))
}

fn check_fact(world: &mut World, fact: &str, tick: i64) -> Result<(), String> {
    let reason = world.why(fact, Some(tick), 1).map_err(|error| error.to_string())?;
    let holds = world.query_at(fact, tick).ok().map(|answer| answer.value(0, 0) == Value::Bool(true));
    if holds.is_some_and(|holds| reason.holds() != Some(holds)) {
        return Err(format!("a query disagrees with\n{reason}"));
    }
    check_tree(world, &reason).map_err(|problem| format!("{problem} in\n{reason}"))
}

/// The world of a case, unless the case is of an error.
fn world_of(path: &Path) -> Option<World> {
    let text = std::fs::read_to_string(path).ok().filter(|text| !text.contains("//! error"))?;
    let setting = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
    let mut options = Options::default().threads(1);
    if let Some((name, value)) = setting("//! set ").and_then(|it| it.split_once('=')) {
        options = options.set(name, value);
    }
    let mut world = World::from_file(path, &options).unwrap();
    let ticks =
        setting("//! ticks ").map_or(world.last_loaded_tick().unwrap_or(0), |it| world.parse_count(it).unwrap());
    world.step(ticks.min(MOST_TICKS)).unwrap();
    Some(world)
}

#[test]
fn what_happens_in_the_cases_is_explained() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "wh"));
    let (mut problems, mut asked) = (vec![], 0);
    for path in paths.collect::<Vec<PathBuf>>() {
        let Some(mut world) = world_of(&path) else { continue };
        for (fact, tick) in samples(&mut world) {
            // The tick after is most often one in which it did not happen.
            for tick in tick..=world.now().min(tick + 1) {
                asked += 1;
                let problem = check_fact(&mut world, &fact, tick).err();
                problems.extend(problem.map(|it| format!("{}: {fact} at {tick}: {it}", path.display())));
            }
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(asked > 500, "only {asked} facts were asked about");
}
