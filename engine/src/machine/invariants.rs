//! Tests each `never` at the end of a tick.

use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::Invariant;

use crate::error::{Error, Trouble, show_bindings};
use crate::exec::Scene;
use crate::table::{Rows, sorted_rows};
use crate::tick::Standing;

pub(super) fn check(bodies: &mut [Standing], scene: &Scene) -> Result<(), Error> {
    for (invariant, body) in scene.program.invariants.iter().zip(bodies) {
        let trouble = match body.solve(scene) {
            Ok(None) => continue,
            Ok(Some(solutions)) => broken(invariant, &solutions, scene),
            Err(trouble) => trouble,
        };
        return Err(trouble.within(&scene.program.sources, invariant.clause.span, Some(scene.now)));
    }
    Ok(())
}

/// The message, with the smallest solution.
fn broken(Invariant { clause }: &Invariant, solutions: &Rows, scene: &Scene) -> Trouble {
    let types: Vec<_> = clause.outputs.iter().map(|var| clause.vars[var.index()].ty).collect();
    let smallest = sorted_rows(&solutions.columns(..), &types, solutions.len(), &scene.program.vocabulary)[0];
    let mut row = solutions.row(smallest as usize);
    let message = scene.program.vocabulary.texts.get(row.pop().expect("the message is the last output"));
    let bindings = show_bindings(scene.program, &clause.vars, clause.outputs.iter().copied().zip(row));
    let diagnostic = Diagnostic::error(clause.span, format!("an invariant is broken: {message}"));
    Trouble::from(if bindings.is_empty() { diagnostic } else { diagnostic.note(format!("where {bindings}")) })
}
