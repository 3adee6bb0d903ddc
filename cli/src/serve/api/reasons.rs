//! `why` and `rules`: what caused a fact, and how the program's statements feed one another.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Call, Nothing};
use crate::failure::{Failure, Result};
use crate::output::reasons;
use crate::survey::facts;

const MAX_DEPTH: usize = 10;

/// About how long ticks are run again, to measure their rules.
const MEASURING: Duration = Duration::from_millis(500);

pub fn why(Call { lens, mut fields, .. }: Call) -> Result<Json> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        fact: String,
        depth: Option<usize>,
    }
    let Request { fact, depth } = fields.read()?;
    let depth = Some(depth.unwrap_or(1)).filter(|depth| (1..=MAX_DEPTH).contains(depth));
    let depth = depth.ok_or(Failure::Usage(format!("`depth` is from 1 to {MAX_DEPTH}")))?;
    // As in the shell, an event is taken at its latest occurrence.
    let fact = facts::spelled_out(lens.world, Some(lens.tick), &fact, "_")?;
    let reason = lens.world.why(&fact, Some(lens.tick), depth)?;
    serde_json::from_str(&reasons::object(&reason)).map_err(|error| Failure::Refused(error.to_string()))
}

pub fn rules(Call { lens, mut fields, .. }: Call) -> Result<Json> {
    let Nothing {} = fields.read()?;
    let outline = lens.world.outline(lens.tick, MEASURING)?;
    let statements = outline.statements.iter().map(|it| {
        json!({
            "kind": it.kind, "text": it.text, "place": it.place, "reads": it.reads, "changes": it.changes,
            "ms": it.time.as_secs_f64() * 1000.0, "read": it.read, "made": it.made,
        })
    });
    Ok(
        json!({ "from": outline.ticks.start(), "through": outline.ticks.end(), "statements": statements.collect::<Json>() }),
    )
}
