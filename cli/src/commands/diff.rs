//! `whilom diff`.

use std::path::PathBuf;

use whilom::{Difference, Mismatch, Value, World};

use crate::failure::{Failure, Result};
use crate::flags::Global;
use crate::output::text::harmless;
use crate::output::{Format, Printer, Sheet};
use crate::progress::waiting;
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
        let kind = |it: &Mismatch| (it.tick, it.is_ours, it.verb, it.type_name.clone());
        for alike in difference.rows.chunk_by(|a, b| kind(a) == kind(b)) {
            for row in alike.iter().take(limit) {
                let world = is_table.then(|| &mut *worlds[usize::from(!row.is_ours)]);
                push(row.tick, row.is_ours, &fact(row, world), row.verb);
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
        printer.rows(&sheet, Some(worlds[0]))
    }
}

/// `Married(1, 2)`. Given its world, it has names beside ids.
fn fact(row: &Mismatch, mut world: Option<&mut World>) -> String {
    let show = |value: &Value| {
        let plain = match if let Value::Ref { id, .. } = value { id } else { value } {
            Value::Text(text) => format!("{text:?}"),
            other => other.to_string(),
        };
        match world.as_mut().and_then(|world| world.label(value)) {
            Some(label) => format!("{plain} {label}"),
            None => plain,
        }
    };
    format!("{}({})", row.type_name, row.values.iter().map(show).collect::<Vec<_>>().join(", "))
}
