//! Makes a nested body share less with its batch, since it runs once for each distinct binding of what it shares.

use super::goals::{Goal, Task};
use super::{Operation, Planner, Purpose};
use crate::program::{Chooser, Expr, Node, VarId};
use crate::value::scalar::Op;

/// The sides of a goal, if it is a comparison of this kind.
fn sides(goal: &mut Goal, kind: Op) -> &mut [Expr] {
    match &mut goal.task {
        Task::Argument(test) | Task::Plain(Operation::Test(test)) => match &mut test.node {
            Node::Apply(op, sides) if *op == kind => sides,
            _ => &mut [],
        },
        _ => &mut [],
    }
}

/// Takes `b != a` out of `pick { Person(b), b != a }` and gives `a`. Everybody can then pick from one list.
pub(super) fn take_exception(purpose: &Purpose, body: &mut Vec<Goal>, outer: &[VarId]) -> Option<VarId> {
    let Purpose::Choice { binds, rule: Chooser::Pick { .. } } = purpose else { return None };
    let picked = Some(*binds.first()?);
    // The test may be what keeps a later goal from failing.
    let first = body.iter().rposition(|goal| goal.risky).unwrap_or(0);
    let (at, exception) = (first..body.len()).find_map(|at| {
        let [a, b] = sides(&mut body[at], Op::Ne) else { return None };
        let other = if a.as_var() == picked { Some(&*b) } else { (b.as_var() == picked).then_some(&*a) };
        Some((at, other?.as_var().filter(|var| outer.contains(var))?))
    })?;
    body.remove(at);
    Some(exception)
}

impl Planner<'_> {
    /// Takes `a.town` out of `count { Person(b), b.town == a.town }`, which then runs for each town and not for each
    /// `a`. Gives what is to be computed before the body.
    pub(super) fn take_keys(&mut self, purpose: &Purpose, body: &mut [Goal], outer: &[VarId]) -> Vec<(VarId, Expr)> {
        let mut other_uses = purpose.inside();
        body.iter().for_each(|goal| goal.each_var(&mut |var| other_uses.push(var)));
        let safe = body.iter_mut().take_while(|goal| !goal.risky);
        let mut keys: Vec<&mut Expr> = safe.flat_map(|goal| sides(goal, Op::Eq)).collect();
        keys.retain(|key| key.as_var().is_none() && key.reads_only(outer) && !key.reads_only(&[]));
        for key in &keys {
            key.each_var(&mut |var| {
                let at = other_uses.iter().position(|&it| it == var).expect("each use was noted");
                other_uses.swap_remove(at);
            });
        }
        let freed: Vec<VarId> = outer.iter().copied().filter(|var| !other_uses.contains(var)).collect();
        let take = |key: &mut Expr| {
            let var = self.temporary(key.ty);
            (var, std::mem::replace(key, self.read(var, key.span)))
        };
        keys.into_iter().filter(|key| key.reads_only(&freed)).map(take).collect()
    }
}
