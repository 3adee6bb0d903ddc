//! `step` and `do`: the calls that change a world.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Call, Time};
use crate::failure::{Failure, Result};
use crate::worlds;

/// About how long one call runs, so that other calls get their turn and the caller can show progress.
const SLICE: Duration = Duration::from_millis(400);

impl Call<'_> {
    pub fn require_the_present(&self) -> Result {
        match (self.may_change, self.lens.tick == self.lens.world.now()) {
            (false, _) => Err(Failure::Refused("this world is served read-only".into())),
            (_, false) => Err(Failure::Refused("the past cannot be changed\nhelp: a fork can branch from it".into())),
            _ => Ok(()),
        }
    }
}

pub fn step(mut call: Call) -> Result<Json> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        ticks: Option<Time>,
    }
    let Request { ticks } = call.fields.read()?;
    call.require_the_present()?;
    let world = call.lens.world;
    let last = worlds::tick_after(world, &ticks.map_or("1".into(), Time::text), "`ticks`")?;
    let (began, mut stride) = (Instant::now(), 1);
    while world.now() < last && began.elapsed() < SLICE {
        let outcome = world.step(stride.min(last - world.now()));
        worlds::show_warnings(world);
        outcome?;
        stride = stride.saturating_mul(2);
    }
    Ok(json!({ "now": world.now(), "left": last - world.now() }))
}

pub fn input(mut call: Call) -> Result<Json> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        input: String,
    }
    let Request { input } = call.fields.read()?;
    call.require_the_present()?;
    call.lens.world.input(&input)?;
    Ok(json!({ "tick": call.lens.tick + 1 }))
}
