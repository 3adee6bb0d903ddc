//! `whilom sift` over several worlds: how often each story occurs.

use std::path::{Path, PathBuf};

use whilom::Value;

use super::Args;
use crate::failure::{Failure, Result};
use crate::flags::Global;
use crate::output::text::harmless;
use crate::output::{Format, Sheet};
use crate::progress::waiting;
use crate::worlds;

/// A pattern, and its number of stories in each world that has it.
struct Frequency<'a> {
    pattern: String,
    counts: Vec<(usize, &'a Path)>,
}

pub fn run(paths: &[PathBuf], args: &Args, global: &Global) -> Result {
    let (wanted, mut printer, mut frequencies) = (&args.wanted, global.printer(), Vec::<Frequency>::new());
    let lists = wanted.rank || wanted.limit.is_some();
    if lists && printer.format != Format::Table {
        let message =
            "with several worlds, CSV and JSON hold only the counts: leave out --rank and --limit, or sift each alone";
        return Err(Failure::Usage(message.into()));
    }
    for path in paths {
        worlds::using(worlds::read(path, &args.with, global.options())?, |world| {
            let options = wanted.options(worlds::tick_of(world, args.at.as_deref())?);
            let options = if lists { options } else { options.limit(0) };
            if lists {
                printer.text(&format!("== {}\n", harmless(&path.to_string_lossy())))?;
            }
            for pattern in wanted.patterns_of(world)? {
                let stories = waiting("sifting", || world.sift(&pattern, &options))?;
                if lists {
                    printer.stories(&stories, world)?;
                }
                match frequencies.iter_mut().find(|known| known.pattern == pattern) {
                    Some(known) => known.counts.push((stories.total(), path)),
                    None => frequencies.push(Frequency { pattern, counts: vec![(stories.total(), path)] }),
                }
            }
            Ok(())
        })?;
    }
    let mut sheet = Sheet::new(&["pattern", "worlds", "with_any", "stories", "least", "mean", "most", "most_in"]);
    frequencies.iter().for_each(|frequency| sheet.push(frequency.row()));
    printer.rows(&sheet, None)
}

impl Frequency<'_> {
    fn row(&self) -> [Value; 8] {
        let (counts, int) = (self.counts.iter().map(|&(count, _)| count), |count: usize| Value::Int(count as i64));
        let (total, most) = (counts.clone().sum::<usize>(), counts.clone().max().unwrap_or(0));
        let richest = self.counts.iter().find(|&&(count, _)| count == most && most > 0);
        [
            Value::Text(self.pattern.as_str().into()),
            int(self.counts.len()),
            int(counts.clone().filter(|&count| count > 0).count()),
            int(total),
            int(counts.min().unwrap_or(0)),
            Value::Float(total as f64 / self.counts.len() as f64),
            int(most),
            richest.map_or(Value::None, |(_, path)| Value::Text(path.to_string_lossy().into())),
        ]
    }
}
