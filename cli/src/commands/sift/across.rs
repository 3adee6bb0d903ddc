//! `whilom sift` over several worlds: how often each story occurs.

use std::path::PathBuf;

use whilom::Value;

use super::{Args, Frequencies};
use crate::failure::{Failure, Result};
use crate::flags::Global;
use crate::output::text::harmless;
use crate::output::{Format, Legend, Sheet};
use crate::progress::waiting;
use crate::worlds;

pub fn run(paths: &[PathBuf], args: &Args, global: &Global) -> Result {
    let (wanted, mut printer, mut frequencies) = (&args.wanted, args.sharing.printer(global), Frequencies::default());
    let lists = wanted.rank || wanted.limit.is_some();
    if lists && printer.format != Format::Table {
        let message =
            "with several worlds, CSV and JSON hold only the counts: leave out --rank and --limit, or sift each alone";
        return Err(Failure::Usage(message.into()));
    }
    for path in paths {
        worlds::using(args.sharing.read(path, &args.with, global.options())?, |world| {
            let at = worlds::tick_of(world, args.at.as_deref())?;
            let options = if lists { wanted.options(at) } else { wanted.options(at).limit(0) };
            if lists {
                printer.text(&format!("== {}\n", harmless(&path.to_string_lossy())))?;
            }
            for pattern in wanted.patterns_of(world)? {
                let stories = waiting("sifting", || world.sift(&pattern, &options))?;
                if lists {
                    printer.stories(&stories, &Legend::of(world, at))?;
                }
                frequencies.add(&pattern, stories.total(), Value::Text(path.to_string_lossy().into()));
            }
            Ok(())
        })?;
    }
    let mut sheet = Sheet::new(&Frequencies::COLUMNS);
    frequencies.rows().for_each(|row| sheet.push(row));
    printer.rows(&sheet, None)
}
