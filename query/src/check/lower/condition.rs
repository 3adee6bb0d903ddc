//! Bodies, and the conditions that need no file of their own.

use super::calls::balanced;
use super::expression::hint_from;
use super::lazy::join;
use super::scope::Ended;
use super::{Checked, Lower, Mode, constant, count_now, refuse};
use crate::check::names::Item;
use crate::program::{Atom, Body, Change, Cond, Expr, Read};
use crate::source::Span;
use crate::syntax::ast::{self, CondKind, Domain, Infix, Name, When};
use crate::value::scalar::Op;
use crate::value::{Base, Ty};

impl Lower<'_> {
    /// Adds conditions to the body being built. An error in one does not stop the rest from being checked.
    pub fn conditions(&mut self, body: &[ast::Cond]) {
        for cond in body {
            self.recovering(cond, |this| this.condition(cond));
        }
    }

    pub(super) fn recovering(&mut self, cond: &ast::Cond, lower: impl FnOnce(&mut Self) -> Checked<()>) {
        if self.attempt(|this| this.charge(1).and_then(|()| lower(this))).is_none() {
            self.spoil(cond);
        }
    }

    /// Brings into scope what a condition with an error might have bound.
    fn spoil(&mut self, cond: &ast::Cond) {
        let mut spoil = |expr: &ast::Expr| expr.as_variable().into_iter().for_each(|name| self.scope.spoil(name));
        match &cond.kind {
            CondKind::Atom(atom) => {
                atom.args.iter().for_each(|arg| spoil(&arg.value));
                match &atom.when {
                    When::Present => {}
                    When::At(tick) => spoil(tick),
                    When::During(ticks) => ticks.iter().for_each(spoil),
                }
            }
            CondKind::In(left, _) => spoil(left),
            CondKind::Bind(name, _) => self.scope.spoil(&name.text),
            CondKind::Any { branches, .. } => branches.iter().flatten().for_each(|cond| self.spoil(cond)),
            CondKind::Choice(_, _, body) | CondKind::Inside(_, body) => body.iter().for_each(|cond| self.spoil(cond)),
            CondKind::Test(_) | CondKind::Not(_) | CondKind::Every(_) => {}
        }
    }

    /// A body whose variables are local.
    pub fn local_body(&mut self, body: &[ast::Cond]) -> Checked<Body> {
        let ((), body) = self.closed(|this| {
            this.conditions(body);
            Ok(())
        })?;
        Ok(body)
    }

    fn condition(&mut self, cond: &ast::Cond) -> Checked<()> {
        let span = cond.span;
        let lowered = match &cond.kind {
            CondKind::Atom(atom) => return self.atom(atom, span),
            CondKind::Bind(name, value) => return self.bind(name, value, span),
            CondKind::In(left, domain) => return self.membership(left, domain, span),
            CondKind::Any { branches, first } => return self.alternatives(branches, *first, span, Self::conditions),
            CondKind::Choice(name, args, body) => return self.choice(name, args, body, span),
            CondKind::Inside(domain, body) => return self.inside(domain, body, span),
            CondKind::Test(test) => Cond::Test(self.typed(test, Base::Bool, "a condition")?),
            CondKind::Not(body) => Cond::Not(self.local_body(body)?),
            CondKind::Every(period) => self.every(period, span)?,
        };
        self.emit(lowered);
        Ok(())
    }

    fn every(&self, period: &ast::Expr, span: Span) -> Checked<Cond> {
        match self.program.names.clocks.get(&period.span) {
            Some(&ty) if self.mode == Mode::Rule => {
                Ok(Cond::Atom(Atom { ty, read: Read::Event(Change::Occur), args: vec![], span }))
            }
            _ if self.is_uncalled => Err(super::REPORTED),
            _ => {
                let help = "raise an event in a rule, as in `Monthly() when every 1 month;`, and read that";
                refuse(span, format!("{} cannot use `every`", self.mode.noun()), help)
            }
        }
    }

    fn bind(&mut self, name: &Name, value: &ast::Expr, span: Span) -> Checked<()> {
        let Name { text, span: at } = name;
        if self.scope.find(text).is_some() {
            if !self.scope.parameters.iter().any(|parameter| parameter.text == *text) {
                self.variable(text, None, *at)?;
                return refuse(*at, format!("`{text}` is already bound"), "compare with `==`, or choose a new name");
            }
            let parameter = ast::Expr { kind: ast::ExprKind::Variable(text.clone()), span: *at };
            let sides = self.siblings(&[parameter, value.clone()], None)?;
            self.emit(Cond::Test(self.compare(Op::Eq, sides, span)?));
            return Ok(());
        }
        self.may_bind(text, *at)?;
        let before = self.out.len();
        let value = self.expr(value, self.scope.clue(text))?;
        let ended = self.scope.ended.iter().rfind(|ended| value.as_var() == Some(ended.var)).copied();
        let var = match self.out[before..].last() {
            Some(Cond::Aggregate(last))
                if value.as_var() == Some(last.out) && value.ty == self.vars[last.out.index()].ty =>
            {
                last.out
            }
            _ => {
                let var = self.new_var("", value.ty);
                self.emit(Cond::Bind(var, value));
                var
            }
        };
        self.scope.ended.extend(ended.map(|ended| Ended { var, ..ended }));
        self.vars[var.index()].name = text.clone();
        self.enter(var, *at);
        Ok(())
    }

    fn membership(&mut self, left: &ast::Expr, domain: &Domain, span: Span) -> Checked<()> {
        let name = if left.is_wildcard() { Some("") } else { self.scope.unbound(left) };
        let Some(name) = name else {
            let hint = if self.is_ambiguous(left) { self.hint_of(domain)? } else { None };
            let value = self.expr(left, hint)?;
            return self.membership_test(value, domain, span);
        };
        self.may_bind(name, left.span)?;
        let var = self.new_var(name, Ty::INT);
        let cond = match domain {
            Domain::Range { bounds, inclusive, step } => {
                let [low, high] = &**bounds;
                let bound = |this: &mut Self, bound| this.typed(bound, Base::Int, "a range that binds a variable");
                let bounds = Box::new([bound(self, low)?, bound(self, high)?, self.step(step.as_deref(), span)?]);
                Cond::Range { var, bounds, inclusive: *inclusive }
            }
            _ => {
                let items = self.items(domain, self.scope.clue(name))?;
                let (items, base) = self.alike(items, "the items of a list")?;
                self.vars[var.index()].ty = Ty { base, optional: items.iter().any(|item| item.ty.optional) };
                Cond::List(var, items)
            }
        };
        self.emit(cond);
        if !name.is_empty() {
            self.enter(var, left.span);
        }
        Ok(())
    }

    fn step(&mut self, step: Option<&ast::Expr>, span: Span) -> Checked<Expr> {
        step.map_or(Ok(constant(1, Base::Int, span)), |step| self.typed(step, Base::Int, "`step`"))
    }

    /// The enum whose variants a domain holds.
    fn hint_of(&mut self, domain: &Domain) -> Checked<Option<Base>> {
        let (items, _) = self.capture(|this| this.items(domain, None));
        Ok(items?.iter().find_map(hint_from))
    }

    /// The values of a list or enum.
    fn items(&mut self, domain: &Domain, hint: Option<Base>) -> Checked<Vec<Expr>> {
        match domain {
            Domain::List(items) => self.siblings(items, hint),
            Domain::Range { bounds, .. } => self.siblings(&bounds[..], hint),
            Domain::Enum(name) => {
                let is_constant = self.program.names.constants.contains_key(&name.text);
                let of = match self.item(name) {
                    Ok(Item::Enum(of)) => of,
                    Err(unknown) if !is_constant => return Err(unknown),
                    _ => {
                        let help = format!("write a range or list; a type's rows are matched with `{}(x)`", name.text);
                        return refuse(name.span, format!("`{}` is not an enum", name.text), help);
                    }
                };
                let count = self.program.vocabulary.enums[of.0 as usize].variants.len();
                self.charge(count)?;
                Ok((0..count as i64).map(|word| constant(word, Base::Enum(of), name.span)).collect())
            }
        }
    }

    fn membership_test(&mut self, value: Expr, domain: &Domain, span: Span) -> Checked<()> {
        let is_range = matches!(domain, Domain::Range { .. });
        let value = if is_range { value } else { self.share(value) };
        let mut operands = self.items(domain, hint_from(&value))?;
        operands.insert(0, value);
        let (mut operands, base) = self.alike(operands, "the sides of `in`")?;
        let test = match domain {
            Domain::Range { inclusive, step: Some(step), .. } => {
                let as_int = |operand| self.coerce_key(operand, Base::Int, || "a range with a `step`".into());
                operands = operands.into_iter().map(as_int).collect::<Checked<_>>()?;
                operands.push(self.step(Some(step), span)?);
                self.apply(Op::Within { inclusive: *inclusive }, operands, Base::Bool, span)
            }
            // Words of texts are not in order, and a view needs each test of `now` alone.
            Domain::Range { inclusive, .. } if Ty::of(base).is_interned() || self.mode == Mode::View => {
                return self.between(operands, *inclusive, span);
            }
            Domain::Range { inclusive, .. } => {
                self.apply(Op::Within { inclusive: *inclusive }, operands, Base::Bool, span)
            }
            _ if operands.len() == 1 => constant(0, Base::Bool, span),
            _ => {
                let value = operands.remove(0);
                let equal = |item| self.apply(Op::Eq, vec![value.clone(), item], Base::Bool, span);
                balanced(operands.into_iter().map(equal).collect(), &|left, right| join(Infix::Or, left, right, span))
            }
        };
        self.emit(Cond::Test(test));
        Ok(())
    }

    /// A range test as two comparisons.
    fn between(&mut self, mut operands: Vec<Expr>, inclusive: bool, span: Span) -> Checked<()> {
        let value = operands.remove(0);
        let value = if self.mode == Mode::View && count_now(&value) > 0 { value } else { self.share(value) };
        for (op, bound) in [Op::Ge, if inclusive { Op::Le } else { Op::Lt }].into_iter().zip(operands) {
            self.emit(Cond::Test(self.compare(op, vec![value.clone(), bound], span)?));
        }
        Ok(())
    }
}
