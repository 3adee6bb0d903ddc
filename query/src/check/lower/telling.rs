//! `tell` and `score`: formulas over the columns of an event or a match.

use super::{Checked, Lower, REPORTED, refuse};
use crate::program::{Arg, Column, Cond, EventColumns, Formula, Read, Score, Telling, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, CondKind, ExprKind, Infix, When};
use crate::value::scalar::Op;
use crate::value::{Base, Ty};

impl Lower<'_> {
    /// `tell Event(..) "sentence" when body`. A stage's also sees the columns of its pattern's `head`.
    pub fn telling(&mut self, written: &ast::Tell, head: &[Column]) -> Checked<Telling> {
        let span = written.event_span;
        if !matches!(written.event.when, When::Present) {
            return refuse(span, "`tell` takes an event without `at` or `during`", "every sentence is dated already");
        }
        if !self.is_event(&written.event)? {
            let help = format!("write `{0}.start(...)` or `{0}.end(...)`", written.event.name.text);
            return refuse(span, "`tell` needs an event", help);
        }
        self.stage(&[ast::Cond { kind: CondKind::Atom(written.event.clone()), span }]);
        let mut matched = self.take_body().into_iter();
        let Some(Cond::Atom(atom)) = matched.next() else { return Err(REPORTED) };
        let Read::Event(change) = atom.read else { return Err(REPORTED) };
        let columns = atom.args.into_iter().zip(&self.program.ty(atom.ty).columns);
        let mut inputs: Vec<VarId> = columns.map(|(arg, column)| self.given_column(arg, column.ty)).collect();
        matched.for_each(|cond| self.emit(cond));
        inputs.extend(self.given_head(head, span));
        self.conditions(&written.body);
        Ok(Telling { ty: atom.ty, change: change.kind(), sentence: self.sentence(inputs, &written.sentence)? })
    }

    /// The `tell` of a stage that begins with a `def`, for one of its events. It sees only the pattern's `head`.
    pub fn telling_by_head(&mut self, event: &EventColumns, written: &ast::Expr, head: &[Column]) -> Checked<Telling> {
        let mut inputs: Vec<VarId> =
            self.program.ty(event.ty).columns.iter().map(|it| self.new_var("", it.ty)).collect();
        inputs.extend(self.given_head(head, written.span));
        Ok(Telling { ty: event.ty, change: event.change, sentence: self.sentence(inputs, written)? })
    }

    /// A pattern's own `tell` line.
    pub fn headline(&mut self, written: &ast::Expr, head: &[Column]) -> Checked<Formula> {
        let inputs = self.given_head(head, written.span);
        self.sentence(inputs, written)
    }

    /// A pattern's `score` line, as the terms that it adds.
    pub fn score(&mut self, written: &ast::Expr, head: &[Column]) -> Checked<Score> {
        let (inputs, mut terms) = (self.given_head(head, written.span), vec![]);
        add_terms(written, false, &mut terms);
        self.at_most(terms.len(), "terms in one score")?;
        let outputs =
            self.each(&terms, |this, (term, _)| this.typed(term, Base::Float, "a score").map(|it| this.hold(it)))?;
        let terms = terms.into_iter().map(|(term, is_subtracted)| (term.span, is_subtracted)).collect();
        Ok(Score { formula: Formula { inputs, clause: self.clause(outputs, written.span) }, terms })
    }

    fn sentence(&mut self, inputs: Vec<VarId>, written: &ast::Expr) -> Checked<Formula> {
        let pieces =
            if let ExprKind::Template(pieces) = &written.kind { pieces } else { std::slice::from_ref(written) };
        let outputs = self.each(pieces, |this, piece| this.expr(piece, None).map(|value| this.hold(value)))?;
        Ok(Formula { inputs, clause: self.clause(outputs, written.span) })
    }

    /// The variable that is given a column of the event, which must meet its argument.
    fn given_column(&mut self, arg: Arg, ty: Ty) -> VarId {
        let var = if let Arg::Bind(var) = arg { var } else { self.new_var("", ty) };
        if let Arg::Is(value) = arg {
            let span = value.span;
            self.emit(Cond::Test(self.apply(Op::Eq, vec![self.read_var(var, span), value], Base::Bool, span)));
        }
        var
    }

    /// The variables that are given a match's columns. In a partial match any of them may be `none`.
    fn given_head(&mut self, head: &[Column], span: Span) -> Vec<VarId> {
        let given = |column: &Column| {
            let var = self.new_var(&column.name, column.ty.or_none());
            if self.scope.find(&column.name).is_none() {
                self.enter(var, span);
            }
            var
        };
        head.iter().map(given).collect()
    }
}

fn add_terms<'e>(sum: &'e ast::Expr, is_subtracted: bool, terms: &mut Vec<(&'e ast::Expr, bool)>) {
    match &sum.kind {
        ExprKind::Infix(Infix::Strict(op @ (Op::Add | Op::Sub)), sides) => {
            add_terms(&sides[0], is_subtracted, terms);
            add_terms(&sides[1], is_subtracted != (*op == Op::Sub), terms);
        }
        _ => terms.push((sum, is_subtracted)),
    }
}
