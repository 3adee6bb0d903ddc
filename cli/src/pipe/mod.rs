//! A world served over stdin and stdout. Each request gets exactly one reply, and no request ends the stream.

mod lines;
mod request;

use serde::Serialize;
use serde_json::Value as Json;
use whilom::{Answer, Change, ErrorKind, Options, Reason, SiftOptions, Stories, Subscription, TypeInfo, Value, World};

use self::request::Request;
use crate::failure::{Failure, Result};
use crate::flags::given;
use crate::interrupt;

/// What a request gives. Each variant's fields are keys of the reply.
#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Done {},
    Rows { columns: Vec<String>, rows: Answer },
    Stories { total: usize, stories: Stories },
    Reason { reason: Reason },
    Types { types: Vec<TypeInfo> },
    Failed { kind: &'static str, error: String },
}

#[derive(Serialize)]
struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Json>,
    ok: bool,
    now: i64,
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Change>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

struct Server<'w> {
    world: &'w mut World,
    /// By type, in the order in which they were asked for.
    subscriptions: Vec<(String, Subscription)>,
}

/// Answers requests until the input ends. A host that answers calls is greeted, since tick 0 may make some.
pub fn serve(world: &mut World, greets: bool) -> Result {
    let mut server = Server { world, subscriptions: vec![] };
    if greets {
        server.reply(None, Outcome::Done {})?;
    }
    while let Some(mut line) =
        lines::read().map_err(|cause| Failure::Refused(format!("cannot read a request: {cause}")))?
    {
        let id = line.as_mut().ok().and_then(|object| object.remove("id"));
        let outcome = match line.and_then(Request::parse) {
            Ok(request) => server
                .answer(request)
                .unwrap_or_else(|error| Outcome::Failed { kind: error.kind().name(), error: error.message() }),
            Err(error) => Outcome::Failed { kind: ErrorKind::Request.name(), error },
        };
        server.reply(id, outcome)?;
        interrupt::check()?;
    }
    Ok(())
}

impl Server<'_> {
    fn reply(&mut self, id: Option<Json>, outcome: Outcome) -> Result {
        let mut changes: Vec<Change> = self.subscriptions.iter().flat_map(|(_, it)| it.take()).collect();
        changes.sort_by_key(Change::tick);
        let warnings = self.world.take_warnings().iter().map(whilom::Warning::message).collect();
        let ok = !matches!(outcome, Outcome::Failed { .. });
        Ok(lines::write(&Reply { id, ok, now: self.world.now(), outcome, changes, warnings })?)
    }

    fn answer(&mut self, request: Request) -> std::result::Result<Outcome, whilom::Error> {
        let world = &mut *self.world;
        let tick_of = |world: &mut World, at: Option<String>| at.map(|text| world.parse_tick(&text)).transpose();
        match request {
            Request::Step(count) => world.parse_count(&count).and_then(|ticks| world.step(ticks))?,
            Request::Do(input) => world.input(input)?,
            Request::Define(statements) => world.define(&statements)?,
            Request::Save { path, force } => world.save(path, force)?,
            Request::Subscribe(names) => self.subscribe(names)?,
            Request::Unsubscribe(names) => self.subscriptions.retain(|(name, _)| !names.contains(name)),
            Request::Types => return Ok(Outcome::Types { types: world.types() }),
            Request::Query { query, at } => {
                let tick = tick_of(world, at)?.unwrap_or(world.now());
                let rows = world.query_at(query, tick)?;
                return Ok(Outcome::Rows { columns: rows.columns().iter().map(|it| it.name().into()).collect(), rows });
            }
            Request::Sift { pattern, options, at } => {
                let options = given(options, tick_of(world, at)?, SiftOptions::at);
                let stories = world.sift(&pattern, &options)?;
                return Ok(Outcome::Stories { total: stories.total(), stories });
            }
            Request::Why { fact, at, depth } => {
                let tick = tick_of(world, at)?;
                return Ok(Outcome::Reason { reason: world.why(fact, tick, depth)? });
            }
        }
        Ok(Outcome::Done {})
    }

    /// Subscribes to all of them or to none. One that is named again begins afresh.
    fn subscribe(&mut self, names: Vec<String>) -> std::result::Result<(), whilom::Error> {
        let each = names.into_iter().map(|name| self.world.subscribe([&name]).map(|it| (name, it)));
        for (name, subscription) in each.collect::<std::result::Result<Vec<_>, _>>()? {
            self.subscriptions.retain(|(known, _)| *known != name);
            self.subscriptions.push((name, subscription));
        }
        Ok(())
    }
}

/// Passes each call of an `extern fn` on to the host, whose next line is its answer.
pub fn supply(options: Options, name: &str) -> Options {
    let function = name.to_string();
    options.function(name, move |arguments: Vec<Value>| {
        lines::write(&Call { call: &function, with: arguments })?;
        let mut answer = lines::read()?.ok_or("the input has ended")??;
        match (answer.remove("return"), answer.remove("error")) {
            (Some(value), None) => Ok(serde_json::from_value::<Value>(value)?),
            (None, Some(Json::String(message))) => Err(message.into()),
            _ => Err(r#"the line after a call must be {"return": VALUE} or {"error": "MESSAGE"}"#.into()),
        }
    })
}

#[derive(Serialize)]
struct Call<'f> {
    call: &'f str,
    with: Vec<Value>,
}
