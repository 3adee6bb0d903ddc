//! `fork` and `diff`: a second world, and how it differs.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{Fork, Mismatch};

use super::cells::{add_labels, cells};
use super::{Desk, Exhibit, Fields, limited, nothing_beside};
use crate::failure::Result;
use crate::flags::given;
use crate::worlds;

/// The fork is kept in no file, and takes the place of the world that was beside.
pub fn fork(desk: &mut Desk, tick: i64, mut fields: Fields) -> Result<Json> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        seed: Option<u64>,
        #[serde(default)]
        set: BTreeMap<String, String>,
        #[serde(default, rename = "do")]
        inputs: Vec<String>,
    }
    let Request { seed, set, inputs } = fields.read()?;
    let fork = given(Fork::at(tick), seed, Fork::seed);
    let fork = set.iter().fold(fork, |fork, (name, value)| fork.set(name, value));
    let world = desk.main.world.fork(&inputs.iter().fold(fork, |fork, input| fork.input(input)))?;
    let changes = seed.map(|seed| format!("seed {seed}")).into_iter();
    let changes: Vec<_> =
        changes.chain(set.iter().map(|(name, value)| format!("{name} = {value}"))).chain(inputs).collect();
    let name = if changes.is_empty() { "a fork".into() } else { format!("with {}", changes.join("; ")) };
    desk.beside = Some(Exhibit::new(name, worlds::adopt(world), true));
    Ok(json!({ "now": tick }))
}

pub fn diff(desk: &mut Desk, tick: i64, mut fields: Fields) -> Result<Json> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        limit: Option<usize>,
    }
    let limit = limited(fields.read::<Request>()?.limit, 8, 1000)?;
    let (main, beside) = (&mut desk.main.world, &mut desk.beside.as_mut().ok_or_else(nothing_beside)?.world);
    let through = tick.min(main.now()).min(beside.now());
    let difference = main.diff(beside, Some(through))?;
    let mut groups = BTreeMap::<_, [Vec<&Mismatch>; 2]>::new();
    for row in difference.iter().flat_map(|it| &it.rows) {
        groups.entry((row.tick, &row.type_name, row.verb)).or_default()[usize::from(!row.is_ours)].push(row);
    }
    let side = |rows: &[&Mismatch]| json!({ "total": rows.len(), "rows": rows.iter().take(limit).map(|row| cells(&row.values)).collect::<Json>() });
    let [mut ours, mut theirs] = [0, 1].map(|at| groups.values().map(|sides| side(&sides[at])).collect::<Json>());
    add_labels(main, through, &mut ours);
    add_labels(beside, through, &mut theirs);
    let group = |(at, (tick, ty, verb))| json!({ "tick": tick, "type": ty, "verb": verb, "main": ours[at], "beside": theirs[at] });
    let groups: Json = (0usize..).zip(groups.into_keys()).map(group).collect();
    Ok(json!({ "through": through, "first": difference.map(|it| it.first), "groups": groups }))
}
