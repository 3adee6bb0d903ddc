//! Replaces variables throughout a body.

use crate::program::{Arg, Body, Chooser, Cond, Expr, Node, Read, VarId};

pub(super) fn rename(body: &mut Body, new_name: &impl Fn(&mut VarId)) {
    for cond in body {
        match cond {
            Cond::Atom(atom) => {
                atom.args.iter_mut().for_each(|arg| in_arg(arg, new_name));
                match &mut atom.read {
                    Read::Past(_, tick) => in_arg(tick, new_name),
                    Read::AsOf(tick) => in_expr(tick, new_name),
                    Read::During(a, b) | Read::Inside(_, a, b) => {
                        [a, b].into_iter().for_each(|it| in_arg(it, new_name))
                    }
                    Read::State | Read::Event(_) | Read::Ever => {}
                }
            }
            Cond::Bind(var, value) => in_binding(var, std::slice::from_mut(value), new_name),
            Cond::Range { var, bounds, .. } => in_binding(var, &mut bounds[..], new_name),
            Cond::List(var, items) => in_binding(var, items, new_name),
            Cond::Test(test) => in_expr(test, new_name),
            Cond::Not(body) => rename(body, new_name),
            Cond::Any { branches, binds, .. } => {
                branches.iter_mut().for_each(|branch| rename(branch, new_name));
                binds.iter_mut().for_each(new_name);
            }
            Cond::Aggregate(aggregate) => {
                rename(&mut aggregate.body, new_name);
                new_name(&mut aggregate.out);
                aggregate.value.iter_mut().chain(&mut aggregate.guard).for_each(new_name);
            }
            Cond::Choice(choice) => {
                rename(&mut choice.body, new_name);
                choice.binds.iter_mut().for_each(new_name);
                in_chooser(&mut choice.rule, new_name);
            }
        }
    }
}

fn in_chooser(chooser: &mut Chooser, new_name: &impl Fn(&mut VarId)) {
    match chooser {
        Chooser::Best { score, keep, .. } => keep.iter_mut().chain([score]).for_each(new_name),
        Chooser::Pick { weight, draw } => weight.iter_mut().chain(&mut draw.vars).for_each(new_name),
        Chooser::Pair { sides, score } => sides.iter_mut().chain([score]).for_each(new_name),
        Chooser::Assign { guest, host, score, room, size } => {
            guest.iter_mut().chain(host).chain([score, room]).chain(size).for_each(new_name)
        }
    }
}

fn in_binding(var: &mut VarId, values: &mut [Expr], new_name: &impl Fn(&mut VarId)) {
    new_name(var);
    values.iter_mut().for_each(|value| in_expr(value, new_name));
}

fn in_arg(arg: &mut Arg, new_name: &impl Fn(&mut VarId)) {
    match arg {
        Arg::Any => {}
        Arg::Bind(var) => new_name(var),
        Arg::Is(value) => in_expr(value, new_name),
    }
}

fn in_expr(expr: &mut Expr, new_name: &impl Fn(&mut VarId)) {
    match &mut expr.node {
        Node::Var(var) => new_name(var),
        Node::Draw(_, draw, _) => draw.vars.iter_mut().for_each(new_name),
        _ => {}
    }
    expr.children_mut().iter_mut().for_each(|child| in_expr(child, new_name));
}
