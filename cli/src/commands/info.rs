//! `whilom info`.

use std::path::PathBuf;

use serde_json::json;
use whilom::{Info, TypeSize, Value, World};

use crate::failure::Result;
use crate::flags::Global;
use crate::output::text::harmless;
use crate::output::{Format, Printer, Sheet};
use crate::worlds;

/// Describe a saved world: its seed, last tick and digest, and the size of each type
#[derive(clap::Args)]
pub struct Args {
    /// A world, as `whilom run --out` saves it
    world: PathBuf,
}

pub fn run(args: Args, global: &Global) -> Result {
    worlds::using(worlds::open(&args.world, &global.options())?, |world| {
        let (info, mut printer) = (world.info()?, global.printer());
        match global.format() {
            Format::Json => return printer.text(&format!("{}\n", object(&info, world))),
            Format::Csv => print_row(&info, &mut printer)?,
            Format::Table => printer.text(&list(&info, world))?,
        }
        let mut types = Sheet::new(&["type", "rows", "bytes"]);
        for TypeSize { name, rows, bytes, .. } in &info.types {
            types.push([Value::Text(name.as_str().into()), Value::Int(*rows as i64), Value::Int(*bytes as i64)]);
        }
        printer.rows(&types, None)
    })
}

/// Says that a check has passed, with the last tick and the digest that it found.
pub fn print_outcome(done: &str, world: &mut World, printer: &mut Printer) -> Result {
    let info = world.info()?;
    if printer.format == Format::Table {
        return printer.text(&format!(
            "{done} through {}, with digest {}\n",
            worlds::moment(world, info.now),
            digest(&info)
        ));
    }
    let mut sheet = Sheet::new(&["now", "digest"]);
    sheet.push([Value::Int(info.now), Value::Text(digest(&info).into())]);
    printer.rows(&sheet, None)
}

fn digest(info: &Info) -> String {
    format!("{:016x}", info.digest)
}

fn list(info: &Info, world: &World) -> String {
    let now = world.date(info.now).map_or(info.now.to_string(), |date| format!("{} ({date})", info.now));
    let facts = [
        ("format", Some(info.format.to_string())),
        ("semantics", Some(info.semantics.to_string())),
        ("seed", Some(info.seed.to_string())),
        ("now", Some(now)),
        ("digest", Some(digest(info))),
        ("parent", worlds::origin(info)),
        ("trimmed", info.trimmed_before.map(|tick| format!("before tick {tick}"))),
    ];
    let line = |(name, text): (&str, Option<String>)| Some(format!("{name:<10} {}\n", harmless(&text?)));
    facts.into_iter().filter_map(line).collect()
}

fn print_row(info: &Info, printer: &mut Printer) -> Result {
    let facts: [(_, Value); _] = [
        ("format", info.format.into()),
        ("semantics", info.semantics.into()),
        // A seed may not fit in an int.
        ("seed", info.seed.to_string().into()),
        ("now", info.now.into()),
        ("digest", digest(info).into()),
        ("parent", info.parent.clone().into()),
        ("forked_at", info.forked_at.into()),
        ("trimmed_before", info.trimmed_before.into()),
    ];
    let mut sheet = Sheet::new(&facts.each_ref().map(|(name, _)| *name));
    sheet.push(facts.map(|(_, value)| value));
    printer.rows(&sheet, None)
}

fn object(info: &Info, world: &World) -> serde_json::Value {
    let types = info.types.iter().map(|it| json!({ "name": it.name, "rows": it.rows, "bytes": it.bytes }));
    json!({
        "format": info.format,
        "semantics": info.semantics,
        "seed": info.seed,
        "now": info.now,
        "date": world.date(info.now),
        "digest": digest(info),
        "parent": info.parent,
        "forked_at": info.forked_at,
        "trimmed_before": info.trimmed_before,
        "types": types.collect::<Vec<_>>(),
    })
}
