//! Reads a feature from its atom's row, and not through the id, where that is faster: `Person(b), b.town == a.town` is
//! planned as `Person(b, town: x), x == a.town`.

use super::goals::{Goal, Task};
use super::{Operation, Planner, Source};
use crate::program::{Expr, Feature, Node, VarId};
use crate::value::scalar::Op;

impl Planner<'_> {
    /// Takes from the row a feature that gives a join a key. `goals` are those to the left of the test.
    pub(super) fn with_keys(&mut self, test: &Expr, goals: &mut [Goal]) -> Expr {
        let mut test = test.clone();
        if let (Node::Apply(Op::Eq, sides), true) = (&mut test.node, self.is_tuned()) {
            for (this, other) in [(0, 1), (1, 0)] {
                // For a constant, one pass over the rows is cheaper than keeping an index current.
                if let Some(at) = atom_of(&sides[this], goals)
                    && !sides[other].reads_only(&[])
                    && is_known_before(&sides[other], at, goals)
                {
                    self.read_from_row(&mut sides[this], &mut goals[at]);
                }
            }
        }
        test
    }

    /// Takes from the row the features of existents whose ids are found by hashing, unless a test may have left few rows.
    pub(super) fn with_columns(&mut self, expr: &Expr, goals: &mut [Goal]) -> Expr {
        let mut expr = expr.clone();
        if self.is_tuned() {
            let last_test = goals.iter().rposition(|goal| matches!(goal.task, Task::Plain(Operation::Test(_))));
            self.spare_hashing(&mut expr, last_test.map_or(0, |at| at + 1), goals);
        }
        expr
    }

    fn spare_hashing(&mut self, expr: &mut Expr, first: usize, goals: &mut [Goal]) {
        let is_hashed = |ty| self.program.tree.child(ty).is_some() || self.program.ty(ty).columns[0].ty.is_interned();
        match (atom_of(expr, goals), &expr.node) {
            (Some(at), &Node::Feature(ty, ..)) if at >= first && is_hashed(ty) => {
                self.read_from_row(expr, &mut goals[at])
            }
            _ => expr.children_mut().iter_mut().for_each(|child| self.spare_hashing(child, first, goals)),
        }
    }

    fn read_from_row(&mut self, feature: &mut Expr, atom: &mut Goal) {
        let (&Node::Feature(_, Feature::Column(column), _), Task::Match(found)) = (&feature.node, &mut atom.task)
        else {
            unreachable!("`atom_of` gave this goal for this feature")
        };
        let place = found.columns.partition_point(|&(at, _)| at < column);
        if found.columns.get(place).is_none_or(|&(at, _)| at != column) {
            found.columns.insert(place, (column, self.temporary(feature.ty)));
        }
        feature.node = Node::Var(found.columns[place].1);
    }
}

/// The place of the atom whose row holds a feature, if that atom is what binds the id.
fn atom_of(feature: &Expr, goals: &[Goal]) -> Option<usize> {
    let Node::Feature(ty, Feature::Column(_), of) = &feature.node else { return None };
    let id = of.as_var()?;
    let at = goals.iter().position(|goal| goal.binds().contains(&id))?;
    let Task::Match(found) = &goals[at].task else { return None };
    (found.source == Source::State(*ty) && found.columns.contains(&(0, id))).then_some(at)
}

fn is_known_before(expr: &Expr, at: usize, goals: &[Goal]) -> bool {
    let [earlier, later]: [Vec<VarId>; 2] =
        [&goals[..at], &goals[at..]].map(|goals| goals.iter().flat_map(Goal::binds).collect());
    let mut is_known = true;
    expr.each_var(&mut |var| is_known &= earlier.contains(&var) || !later.contains(&var));
    is_known
}
