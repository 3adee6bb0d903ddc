//! Puts late views and patterns in groups, each of which needs only the recorded history of those before it.

use whilom_query::program::{Derivation, Kind, Node, Program};
use whilom_query::value::TypeId;

use crate::crew::Crew;
use crate::machine::{derivation_reads, products};

/// How a group is worked out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    /// As one dataflow over the crew's workers.
    SpreadViews,
    /// As one dataflow in this process.
    Views,
    Patterns,
}

/// The groups of the derivations that fill only fresh types, in order.
pub(super) fn stages<'p>(program: &'p Program, fresh: &[TypeId], crew: &Crew) -> Vec<(Work, Vec<&'p Derivation>)> {
    let mut placed: Vec<(usize, Work, &Derivation)> = vec![];
    for late in program.derivations.iter().filter(|it| products(program, it).iter().all(|ty| fresh.contains(ty))) {
        let work = match late {
            Derivation::Pattern(_) => Work::Patterns,
            Derivation::Views { views, .. } if crew.has_peers() && makes_texts(program, views) => Work::Views,
            Derivation::Views { .. } if crew.0.is_some() => Work::SpreadViews,
            Derivation::Views { .. } => Work::Views,
        };
        let reads = derivation_reads(program, late);
        let after = |&(level, its_work, earlier): &(usize, Work, &Derivation)| {
            let made = products(program, earlier);
            let shares_dataflow =
                its_work == work && work != Work::Patterns && !reads.history.iter().any(|ty| made.contains(ty));
            reads.types().any(|ty| made.contains(&ty)).then_some(level + usize::from(!shares_dataflow))
        };
        placed.push((placed.iter().filter_map(after).max().unwrap_or(0), work, late));
    }
    placed.sort_by_key(|&(level, work, _)| (level, work));
    let groups = placed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
    groups.map(|group| (group[0].1, group.iter().map(|it| it.2).collect())).collect()
}

/// Whether a view may compute a text that it was not given. Processes could not agree on the word for one.
fn makes_texts(program: &Program, views: &[TypeId]) -> bool {
    let mut makes = false;
    for &view in views {
        let Kind::View(clauses) = &program.ty(view).kind else { continue };
        for cond in clauses.iter().flat_map(|clause| &clause.body) {
            cond.walk(&mut |cond| {
                for expr in cond.exprs() {
                    expr.walk(&mut |it| makes |= it.ty.is_interned() && matches!(it.node, Node::Apply(..)));
                }
            });
        }
    }
    makes
}
