//! Reads a feature from its atom's row where that gives a join a key: `Person(b), b.town == a.town` is planned as
//! `Person(b, town: x), x == a.town`.

use super::goals::{Goal, Task};
use super::{Planner, Source};
use crate::program::{Expr, Feature, Node, VarId};
use crate::value::scalar::Op;

impl Planner<'_> {
    /// The test as it is to be planned. `goals` are those to its left.
    pub(super) fn with_columns(&mut self, test: &Expr, goals: &mut [Goal]) -> Expr {
        let mut test = test.clone();
        if let (Node::Apply(Op::Eq, sides), true) = (&mut test.node, self.is_tuned()) {
            for (this, other) in [(0, 1), (1, 0)] {
                if let Some(var) = self.column_for(&sides[this], &sides[other], goals) {
                    sides[this].node = Node::Var(var);
                }
            }
        }
        test
    }

    /// The variable that holds a feature, if it is of an existent that is scanned after `other` is known.
    fn column_for(&mut self, feature: &Expr, other: &Expr, goals: &mut [Goal]) -> Option<VarId> {
        let Node::Feature(ty, Feature::Column(column), of) = &feature.node else { return None };
        let id = of.as_var()?;
        let at = goals.iter().position(|goal| goal.binds().contains(&id))?;
        let later: Vec<VarId> = goals[at..].iter().flat_map(Goal::binds).collect();
        let earlier: Vec<VarId> = goals[..at].iter().flat_map(Goal::binds).collect();
        let mut is_known = true;
        other.each_var(&mut |var| is_known &= earlier.contains(&var) || !later.contains(&var));
        // For a constant, one pass over the rows is cheaper than keeping an index current.
        let Task::Match(found) = &mut goals[at].task else { return None };
        if found.source != Source::State(*ty) || !found.columns.contains(&(0, id)) || !is_known || other.reads_only(&[])
        {
            return None;
        }
        let place = found.columns.partition_point(|&(at, _)| at < *column);
        if found.columns.get(place).is_none_or(|&(at, _)| at != *column) {
            found.columns.insert(place, (*column, self.temporary(feature.ty)));
        }
        Some(found.columns[place].1)
    }
}
