//! Groups of views, compiled from text and fed as the engine would feed them.

mod history;
mod oracle;
mod random;
mod scripted;

use std::sync::Arc;

use whilom_dataflow::{Limits, Output, Time};
use whilom_query::program::{Kind, Program};
use whilom_query::source::Source;
use whilom_query::value::{Tick, TypeId};

use history::Tables;

const LIMITS: Limits = Limits { rounds: 1_000, rows: 1_000_000 };

fn compile(text: &str) -> Arc<Program> {
    let source = Source { name: "test.wh".into(), text: text.into() };
    let program = whilom_query::compile(&[source], &[], &|name| Err(format!("no {name}")), Arc::default());
    Arc::new(program.unwrap_or_else(|errors| panic!("{errors}")))
}

fn views_of(program: &Program) -> Vec<TypeId> {
    program.type_ids().filter(|&ty| matches!(program.ty(ty).kind, Kind::View(_))).collect()
}

fn at(tick: Tick) -> Time {
    Time { tick, step: 0 }
}

/// Applies an output, each row of which must make a difference.
fn apply(tables: &mut Tables, output: &Output) {
    let rows = tables.entry(output.ty).or_default();
    for row in output.rows.chunks(output.rows.len() / output.len) {
        assert!(if output.added { rows.insert(row.to_vec()) } else { rows.remove(row) }, "{output:?}");
    }
}
