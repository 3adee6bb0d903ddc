//! `whilom diff`.

use std::collections::HashMap;
use std::path::PathBuf;

use whilom::{Difference, Mismatch, TypeInfo, Value, World};

use crate::failure::{Failure, Result};
use crate::flags::Global;
use crate::output::text::harmless;
use crate::output::{Format, Legend, Printer, Sheet};
use crate::progress::waiting;
use crate::survey::phrases::is_existent;
use crate::worlds;

/// How many rows of one kind a table shows, unless it is told.
const SHOWN: usize = 10;

/// Show the first tick in which two worlds differ, and what differs. Exit with 1 if anything does
#[derive(clap::Args)]
pub struct Args {
    /// The two worlds
    #[arg(value_name = "WORLD", num_args = 2, required = true, action = clap::ArgAction::Set)]
    worlds: Vec<PathBuf>,
    /// Compare through this tick: a number, a date or a duration [default: the last that both have]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    at: Option<String>,
    /// The most rows to show for each tick, type, world and verb [default: 10 in a table, otherwise all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args, global: &Global) -> Result {
    let mut ours = worlds::open(&args.worlds[0], &global.options())?;
    let mut theirs = worlds::open(&args.worlds[1], &global.options())?;
    let (at, mut printer) = (worlds::tick_of(&mut ours, args.at.as_deref())?, global.printer());
    let difference = waiting("comparing", || ours.diff(&mut theirs, at))?;
    if printer.format == Format::Table {
        printer.text(&args.headline(difference.as_ref(), at, [&ours, &theirs]))?;
    }
    let Some(difference) = difference else { return Ok(()) };
    args.print(&difference, [&mut ours, &mut theirs], &mut printer)?;
    Err(Failure::Differs)
}

impl Args {
    fn name(&self, is_ours: bool) -> String {
        self.worlds[usize::from(!is_ours)].display().to_string()
    }

    fn headline(&self, difference: Option<&Difference>, at: Option<i64>, [ours, theirs]: [&World; 2]) -> String {
        let (shared, moment) = (at.unwrap_or(ours.now().min(theirs.now())), |tick| worlds::moment(ours, tick));
        match difference {
            None => format!("the worlds are the same through {}\n", moment(shared)),
            Some(it) if it.first <= shared => format!("the worlds first differ in {}\n", moment(it.first)),
            Some(_) => {
                let (longer, last) = (self.name(ours.now() > shared), moment(ours.now().max(theirs.now())));
                format!(
                    "the worlds are the same through {}, and {} goes on to {last}\n",
                    moment(shared),
                    harmless(&longer)
                )
            }
        }
    }

    fn print(&self, difference: &Difference, worlds: [&mut World; 2], printer: &mut Printer) -> Result {
        let is_table = printer.format == Format::Table;
        let limit = self.limit.unwrap_or(if is_table { SHOWN } else { usize::MAX });
        let mut sheet = Sheet::new(&["tick", "world", "fact", "change"]);
        let mut push = |tick, is_ours, fact: &str, verb: &str| {
            sheet.push(
                [Value::Int(tick)]
                    .into_iter()
                    .chain([&self.name(is_ours), fact, verb].map(|it| Value::Text(it.into()))),
            );
        };
        let brevity = Brevity::new(difference, [worlds[0], worlds[1]]);
        let kind = |it: &Mismatch| (it.tick, it.is_ours, it.verb, it.type_name.clone());
        for alike in difference.rows.chunk_by(|a, b| kind(a) == kind(b)) {
            for row in alike.iter().take(limit) {
                let fact = match is_table {
                    true => brevity.fact(row, worlds[usize::from(!row.is_ours)]),
                    false => written(row, row.values.iter().map(plain).collect()),
                };
                push(row.tick, row.is_ours, &fact, row.verb);
            }
            if let Some(row) = alike.get(limit).filter(|_| is_table) {
                push(row.tick, row.is_ours, &format!("{} more of {}", alike.len() - limit, row.type_name), row.verb);
            }
        }
        if difference.rows.is_empty() {
            if is_table {
                return Ok(());
            }
            push(difference.first, worlds[0].now() >= difference.first, "", "goes on");
        }
        printer.rows(&sheet, Some(Legend::of(worlds[0], None)))
    }
}

fn plain(value: &Value) -> String {
    match if let Value::Ref { id, .. } = value { id } else { value } {
        Value::Text(text) => format!("{text:?}"),
        other => other.to_string(),
    }
}

fn written(row: &Mismatch, arguments: Vec<String>) -> String {
    format!("{}({})", row.type_name, arguments.join(", "))
}

/// Writes facts for a table: with names beside ids, and of an existent's features only those that differ.
struct Brevity<'d> {
    /// Those of our world, and then of theirs.
    existents: [Vec<TypeInfo>; 2],
    rows: HashMap<(bool, Identity<'d>), &'d Mismatch>,
}

type Identity<'d> = (i64, &'d str, &'d str, Option<String>);

fn identity(row: &Mismatch) -> Identity<'_> {
    (row.tick, &row.type_name, row.verb, row.values.first().map(plain))
}

impl<'d> Brevity<'d> {
    fn new(difference: &'d Difference, worlds: [&World; 2]) -> Self {
        let existents = worlds.map(|world| world.types().into_iter().filter(is_existent).collect::<Vec<_>>());
        let lives = difference.rows.iter().filter(|row| existents[0].iter().any(|ty| ty.name == row.type_name));
        Self { rows: lives.map(|row| ((row.is_ours, identity(row)), row)).collect(), existents }
    }

    fn fact(&self, row: &'d Mismatch, world: &mut World) -> String {
        let mut show = |value: &Value| world.label(value).map_or(plain(value), |it| format!("{} {it}", plain(value)));
        let Some(ty) = self.existents[usize::from(!row.is_ours)].iter().find(|ty| ty.name == row.type_name) else {
            return written(row, row.values.iter().map(show).collect());
        };
        let (id, other) = (show(&row.values[0]), self.rows.get(&(!row.is_ours, identity(row))));
        let differing =
            (1..row.values.len()).filter(|&at| other.is_some_and(|it| it.values.get(at) != row.values.get(at)));
        let features = differing.map(|at| format!("{}: {}", ty.columns[at].0, show(&row.values[at])));
        written(row, [id].into_iter().chain(features).collect())
    }
}
