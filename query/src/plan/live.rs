//! Decides which variables each step carries, so that no column is copied after its last use.

use std::collections::BTreeSet;

use super::{Gives, Operation, Purpose, Step};
use crate::program::{Fold, Var, VarId};

pub(super) struct Liveness<'a> {
    pub vars: &'a [Var],
    /// Whether every variable with a name is carried, for errors to show.
    pub keep_all: bool,
}

impl Liveness<'_> {
    pub fn mark(&self, steps: &mut [Step], inputs: &[VarId], outputs: &[VarId], counted: bool) {
        let mut needed: BTreeSet<VarId> = outputs.iter().copied().collect();
        if self.keep_all {
            let bound = steps.iter().flat_map(|step| step.operation.binds()).chain(inputs.iter().copied());
            needed.extend(bound.filter(|var| !self.vars[var.index()].name.is_empty()));
        }
        for step in steps.iter_mut().rev() {
            let binds = step.operation.binds();
            match &mut step.operation {
                Operation::Scan(scan) => {
                    scan.binds.retain(|(_, var)| needed.contains(var));
                    if scan.gives == Gives::Each && scan.binds.is_empty() && !counted && !self.keep_all {
                        scan.gives = Gives::Present;
                    }
                }
                Operation::Nested(nested) => {
                    let mut outputs = nested.purpose.inside();
                    outputs.push(nested.origin);
                    let counted = matches!(nested.purpose, Purpose::Aggregate { fold, .. }
                        if matches!(fold, Fold::Count | Fold::Sum | Fold::Avg | Fold::Median));
                    nested.bodies.iter_mut().for_each(|body| self.mark(body, &nested.shared, &outputs, counted));
                }
                _ => {}
            }
            needed.retain(|var| !binds.contains(var));
            step.keep = needed.iter().copied().collect();
            needed.extend(step.operation.reads());
            step.live = needed.iter().copied().collect();
        }
    }
}
