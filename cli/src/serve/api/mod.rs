//! The JSON API. Each call is a function from a request's fields to an object, and a line in [`ROUTES`].

mod cells;
mod change;
mod compare;
mod domains;
mod family;
mod life;
mod map;
mod network;
mod population;
mod reasons;
mod rows;
mod stories;
mod world;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};
use whilom::{Canceller, World};

use crate::failure::{Failure, Result};
use crate::survey::Lens;

pub struct Route(&'static str, Handler);

enum Handler {
    /// Is given the world that the request names, as of the tick that it names.
    One(fn(Call) -> Result<Json>),
    /// Needs both worlds, and labels its own references.
    Both(fn(&mut Desk, i64, Fields) -> Result<Json>),
}

const ROUTES: &[Route] = &[
    Route("world", Handler::Both(world::describe)),
    Route("tick", Handler::One(world::tick)),
    Route("rows", Handler::One(rows::page)),
    Route("summary", Handler::One(rows::summary)),
    Route("population", Handler::One(population::curve)),
    Route("ages", Handler::One(population::ages)),
    Route("search", Handler::One(life::search)),
    Route("life", Handler::One(life::life)),
    Route("episodes", Handler::One(life::episodes)),
    Route("told", Handler::One(life::told)),
    Route("ties", Handler::One(life::ties)),
    Route("family", Handler::One(family::tree)),
    Route("network", Handler::One(network::network)),
    Route("map", Handler::One(map::map)),
    Route("domains", Handler::One(domains::domains)),
    Route("stories", Handler::One(stories::stories)),
    Route("why", Handler::One(reasons::why)),
    Route("rules", Handler::One(reasons::rules)),
    Route("step", Handler::One(change::step)),
    Route("do", Handler::One(change::input)),
    Route("observe", Handler::One(domains::observe)),
    Route("fork", Handler::Both(compare::fork)),
    Route("diff", Handler::Both(compare::diff)),
];

pub fn route(name: &str) -> Option<&'static Route> {
    ROUTES.iter().find(|route| route.0 == name)
}

/// The worlds that are served.
pub struct Desk {
    pub main: Exhibit,
    pub beside: Option<Exhibit>,
}

pub struct Exhibit {
    name: String,
    pub world: World,
    may_change: bool,
    tables: rows::Cache,
}

impl Exhibit {
    pub fn new(name: String, world: World, may_change: bool) -> Self {
        Self { name, world, may_change, tables: rows::Cache::default() }
    }
}

/// A request to one world.
struct Call<'d> {
    lens: Lens<'d>,
    fields: Fields,
    may_change: bool,
    tables: &'d mut rows::Cache,
}

/// The fields of a request, other than `world` and `at`.
struct Fields(Map<String, Json>);

impl Fields {
    fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_value(std::mem::take(&mut self.0).into()).map_err(|error| Failure::Usage(error.to_string()))
    }

    fn take<T: DeserializeOwned>(&mut self, name: &str, what: &str) -> Result<Option<T>> {
        let value = self.0.remove(name).unwrap_or_default();
        serde_json::from_value(value).map_err(|_| Failure::Usage(format!("`{name}` is {what}")))
    }
}

/// For a call that has no fields of its own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Which {
    Main,
    Beside,
}

/// A tick or a count of them: a number, or a text with a date or a duration.
#[derive(Deserialize)]
#[serde(untagged)]
enum Time {
    Ticks(i64),
    Written(String),
}

impl Time {
    fn text(self) -> String {
        match self {
            Self::Ticks(ticks) => ticks.to_string(),
            Self::Written(text) => text,
        }
    }
}

/// A request's `limit`, which may not pass a call's own.
fn limited(limit: Option<usize>, usual: usize, most: usize) -> Result<usize> {
    Some(limit.unwrap_or(usual)).filter(|&it| it <= most).ok_or(Failure::Usage(format!("`limit` is at most {most}")))
}

fn nothing_beside() -> Failure {
    Failure::Refused("there is no world beside this one\nhelp: make a fork, or serve with --beside".into())
}

impl Desk {
    pub(super) fn cancellers(&self) -> Vec<Canceller> {
        self.beside.iter().chain([&self.main]).map(|it| it.world.canceller()).collect()
    }

    pub(super) fn answer(&mut self, route: &Route, fields: Map<String, Json>) -> Result<Json> {
        let mut fields = Fields(fields);
        let Exhibit { world, may_change, tables, .. } = match fields.take("world", "\"main\" or \"beside\"")? {
            Some(Which::Beside) => self.beside.as_mut().ok_or_else(nothing_beside)?,
            _ => &mut self.main,
        };
        let at = fields.take::<Time>("at", "a tick, or a text with a date or a duration")?;
        if at.is_none() {
            world.follow_writer()?;
        }
        let tick = at.map_or(Ok(world.now()), |at| world.parse_tick(&at.text()))?;
        if !(0..=world.now()).contains(&tick) {
            return Err(Failure::Refused(format!("tick {tick} is not in this history, which ends at {}", world.now())));
        }
        match route.1 {
            Handler::Both(handle) => handle(self, tick, fields),
            Handler::One(handle) => {
                let mut answer = handle(Call { lens: Lens { world, tick }, fields, may_change: *may_change, tables })?;
                cells::add_labels(world, tick, &mut answer);
                Ok(answer)
            }
        }
    }
}
