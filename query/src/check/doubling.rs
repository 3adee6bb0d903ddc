//! Warns of a rule that meets each pair of a symmetric type in both orders, and so does something twice.

use crate::diagnostic::Diagnostic;
use crate::program::{Action, Arg, Assignment, Chooser, Cond, Expr, Feature, Head, Node, Program, Rule, VarId};
use crate::source::Span;
use crate::value::Word;
use crate::value::scalar::Op;

type Pair = [VarId; 2];

pub(super) fn doubled(program: &Program, rule: &Rule) -> Option<Diagnostic> {
    rule.body.iter().find_map(|cond| {
        let Cond::Atom(atom) = cond else { return None };
        let (ty, &[Arg::Bind(a), Arg::Bind(b), ..]) = (program.ty(atom.ty), &atom.args[..]) else { return None };
        if !ty.symmetric
            || rule.body.iter().any(|cond| picks_one_order(cond, [a, b]))
            || traits(rule, a) != traits(rule, b)
        {
            return None;
        }
        let (what, span) = doubled_part(program, rule, [a, b])?;
        let [a, b] = [a, b].map(|var| &rule.vars[var.index()].name);
        let message = format!("{what} happens twice for each pair, because `{}` is symmetric", ty.name);
        Some(Diagnostic::warning(span, message).help(format!("to meet each pair once, add `{a} < {b}`")))
    })
}

/// The features of one side that the body tests for a constant, as `a.sex == Man` does.
fn traits(rule: &Rule, var: VarId) -> Vec<(Feature, Word)> {
    let tested = |cond: &Cond| match cond {
        Cond::Test(Expr { node: Node::Apply(Op::Eq, sides), .. }) => match (&sides[0].node, &sides[1].node) {
            (Node::Feature(_, feature, of), &Node::Const(word)) if of.as_var() == Some(var) => Some((*feature, word)),
            _ => None,
        },
        _ => None,
    };
    rule.body.iter().filter_map(tested).collect()
}

/// Whether a condition compares the two, or something of each, by size.
fn picks_one_order(cond: &Cond, pair: Pair) -> bool {
    let (mut compares, mut used) = (false, vec![]);
    cond.walk(&mut |inner| {
        inner.exprs().iter().for_each(|expr| {
            expr.walk(&mut |part| {
                if let Node::Apply(Op::Lt | Op::Le | Op::Gt | Op::Ge, sides) = &part.node {
                    let mentions = sides.iter().map(|side| {
                        used.clear();
                        side.each_var(&mut |var| used.push(var));
                        pair.map(|var| used.contains(&var))
                    });
                    compares |= matches!(
                        mentions.collect::<Vec<_>>()[..],
                        [[true, false], [false, true]] | [[false, true], [true, false]]
                    );
                }
            })
        })
    });
    compares
}

fn doubled_part(program: &Program, rule: &Rule, pair: Pair) -> Option<(&'static str, Span)> {
    let has_both = |vars: &[VarId]| pair.iter().all(|var| vars.contains(var));
    let mut draw = None;
    for cond in rule.body.iter().chain(&rule.tail) {
        cond.walk(&mut |inner| {
            if let Cond::Choice(choice) = inner
                && matches!(&choice.rule, Chooser::Pick { draw, .. } if has_both(&draw.vars))
            {
                draw.get_or_insert(choice.span);
            }
            inner.exprs().iter().for_each(|expr| {
                expr.walk(&mut |part| {
                    if matches!(&part.node, Node::Draw(_, made, _) if has_both(&made.vars)) {
                        draw.get_or_insert(part.span);
                    }
                })
            });
        });
    }
    let in_head = |head: &Head| match &head.action {
        Action::Start { row, .. } if rule.fresh.iter().any(|fresh| row.first() == Some(&fresh.0)) => Some("this `new`"),
        Action::Set { identity, how: Assignment::Add | Assignment::Subtract, .. } => {
            let is_shared = program.ty(head.ty).symmetric && has_both(&identity[..2]);
            let same_row = is_shared || identity.iter().all(|var| !depends_on_pair(rule, *var, pair));
            same_row.then_some("this addition")
        }
        _ => None,
    };
    draw.map(|span| ("this draw", span))
        .or_else(|| rule.heads.iter().find_map(|head| Some((in_head(head)?, head.span))))
}

/// Whether a head's variable may differ between the two orders.
fn depends_on_pair(rule: &Rule, var: VarId, pair: Pair) -> bool {
    let is_constant =
        |cond: &Cond| matches!(cond, Cond::Bind(bound, value) if *bound == var && matches!(value.node, Node::Const(_)));
    let bound_before = rule.named.iter().take_while(|named| !pair.contains(named)).any(|named| *named == var);
    !bound_before && !rule.tail.iter().any(is_constant)
}
