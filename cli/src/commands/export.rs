//! `whilom export`.

use std::path::PathBuf;

use whilom::{Export, ExportFormat};

use crate::failure::{Failure, Result};
use crate::flags::{Global, given};
use crate::output::messages;
use crate::output::text::counted;
use crate::progress::waiting;
use crate::worlds;

const FORMATS: [(&str, ExportFormat); 5] = [
    ("csv", ExportFormat::Csv),
    ("json", ExportFormat::JsonLines),
    ("parquet", ExportFormat::Parquet),
    ("dot", ExportFormat::Dot),
    ("graphml", ExportFormat::GraphMl),
];

/// Write a saved world's history as tables, or its relations as graphs
#[derive(clap::Args)]
pub struct Args {
    /// A world, as `whilom run --out` saves it
    world: PathBuf,
    /// The types to write [default: all that suit the format]
    #[arg(value_name = "TYPE")]
    types: Vec<String>,
    /// The folder, which is made if it is missing. Each type gets a file of its name
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The kind of file: the first three are tables, and the last two graphs
    #[arg(long, default_value = "csv", value_parser = FORMATS.map(|(name, _)| name))]
    format: String,
    /// Write the history as if this were the last tick: a number, a date or a duration
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    at: Option<String>,
    /// In a graph, also draw the rows that have ended
    #[arg(long)]
    ended: bool,
    /// A file of definitions, views and patterns, for this command only
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, global: &Global) -> Result {
    let Some(&(_, format)) = FORMATS.iter().find(|(name, _)| *name == args.format) else {
        return Err(Failure::Usage(format!("`export` writes files, and `{}` is not a format for them", args.format)));
    };
    let export = Export::new(format).ended(args.ended).raw(global.raw).replace(args.force);
    let export = args.types.iter().fold(export, Export::only);
    let is_graph = matches!(format, ExportFormat::Dot | ExportFormat::GraphMl);
    let [one, many] = if is_graph { ["edge", "edges"] } else { ["row", "rows"] };
    worlds::using(worlds::read(&args.world, &args.with, global.options())?, |world| {
        let export = given(export, worlds::tick_of(world, args.at.as_deref())?, Export::at);
        for (path, rows) in waiting("exporting", || world.export(&args.out, &export))? {
            messages::status(&format!("{}: {}", path.display(), counted(rows, one, many)));
        }
        Ok(())
    })
}
