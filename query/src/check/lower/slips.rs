//! Warns of what is valid, and almost surely not what was meant.

use super::Lower;
use crate::diagnostic::Diagnostic;
use crate::program::{Cond, Expr, Node, Phase, Rule, TypeDef};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Infix};
use crate::value::Base;
use crate::value::scalar::Op;

/// Shorter names, such as `a` and `b`, are swapped on purpose.
const SHORTEST_TELLING_NAME: usize = 3;

fn digits(expr: &ast::Expr) -> Option<&str> {
    if let ExprKind::Number(digits) = &expr.kind { Some(digits) } else { None }
}

impl Lower<'_> {
    /// `1950-06-01` is a subtraction.
    pub(super) fn mind_bare_date(&mut self, op: Op, [left, day]: &[ast::Expr; 2], span: Span) {
        if let (Op::Sub, ExprKind::Infix(Infix::Strict(Op::Sub), front)) = (op, &left.kind)
            && let [Some(year), Some(month), Some(day)] = [&front[0], &front[1], day].map(digits)
            && [year.len(), month.len(), day.len(), span.range().len()] == [4, 2, 2, 10]
        {
            let help = format!("for the date, write `tick(\"{year}-{month}-{day}\")`");
            self.report(Diagnostic::warning(span, "this is a subtraction, and not a date").help(help));
        }
    }

    /// `chance(1 / 10)` never holds, and `chance(30)` always does.
    pub(super) fn mind_odds(&mut self, written: &ast::Expr, odds: &Expr) {
        let is_over_one = digits(written).is_some_and(|digits| digits.parse().is_ok_and(|odds: f64| odds > 1.0));
        let (message, help) = match written.kind {
            ExprKind::Infix(Infix::Strict(Op::Div), _) if odds.ty.base == Base::Int => {
                ("this division of ints gives a whole number", "make one side a float, as in `1.0 / 10`")
            }
            _ if is_over_one => ("a chance of more than 1 always holds", "odds run from 0 to 1, so 30% is `0.3`"),
            _ => return,
        };
        self.report(Diagnostic::warning(written.span, message).help(help));
    }

    /// `Person(p, mood)` binds `mood` to the second column, whatever that is.
    pub(super) fn mind_positions(&mut self, ty: &TypeDef, placed: &[(usize, &ast::Arg)]) {
        for &(at, arg) in placed.iter().filter(|(at, arg)| arg.name.is_none() && *at > 0) {
            if let ExprKind::Variable(name) = &arg.value.kind
                && name.len() >= SHORTEST_TELLING_NAME
                && let Some(meant) = ty.columns.iter().position(|column| column.name == *name)
                && meant > at
                && placed.iter().all(|&(at, _)| at != meant)
            {
                let message = format!("`{name}` stands in the place of `{}`", ty.columns[at].name);
                let help = format!("for the column `{name}` of `{}`, write `{name}: {name}`", ty.name);
                self.report(Diagnostic::warning(arg.value.span, message).help(help));
            }
        }
    }

    /// A rule without an event first runs in tick 1.
    pub fn mind_tick_zero(&mut self, rule: &Rule) {
        for cond in rule.body.iter().filter(|_| rule.phase == Phase::Always) {
            if let Cond::Test(Expr { node: Node::Apply(Op::Eq, sides), span, .. }) = cond
                && let [Expr { node: Node::Now, .. }, zero] = &sides[..]
                // A constant may be 0 to turn the rule off.
                && self.program.sources.text(zero.span) == "0"
            {
                let warning = Diagnostic::warning(*span, "this rule never holds, since it first runs in tick 1");
                self.report(warning.help("to set the world up, put `initially` before it and leave this test out"));
            }
        }
    }
}
