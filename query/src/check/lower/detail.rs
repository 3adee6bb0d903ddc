//! What domains add to atoms and heads: sleepers that scans pass over, `.update`, `inside`, and the scheduler's heads.

use super::arguments::place;
use super::expression::now;
use super::{Checked, Lower, Mode, REPORTED, constant, refuse};
use crate::program::{Action, Arg, Assignment, Change, Child, Cond, Demand, Expr, Kin, Mark, Read, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, HeadKind, Name};
use crate::value::scalar::Op;
use crate::value::{Base, NONE, Ty, TypeId, Word};

const TERMS: [&str; 4] = ["visibility", "gameplay", "narrative", "importance"];

/// What lowering one statement keeps about domains.
#[derive(Default)]
pub(in crate::check) struct Detail {
    /// The domain whose `.update` the rule reads, and the child domain for which this copy of it is made.
    pub heir: Option<(TypeId, TypeId)>,
    /// Whether atoms also match the sleepers that are kept.
    pub sees_kept: bool,
    /// In such a copy, the variable of the rule's domain and that of the child which stands in for it.
    pub(super) stand_in: Option<(VarId, VarId)>,
    /// The domains whose `.update` has been read.
    pub(super) updated: Vec<VarId>,
    /// Within `inside`, the domain's type and value.
    pub(super) inside: Option<(TypeId, Expr)>,
    /// In `refine`, a variable for each of the owner's columns.
    pub(super) owner_row: Vec<VarId>,
    /// Those that have been read for something other than a size or a value that is fitted.
    pub(super) owner_reads: Vec<(usize, Span)>,
    pub(super) is_fitted: bool,
}

impl<'p> Lower<'p> {
    pub(super) fn int(&self, word: Word, span: Span) -> Expr {
        constant(word, Base::Int, span)
    }

    /// The type behind `.status`, `.update`, `.wake` or `.sleep`.
    pub(super) fn suffixed(&self, ty: TypeId, suffix: &Name) -> Option<TypeId> {
        let kin = self.program.tree.get(ty)?;
        match &*suffix.text {
            "wake" => Some(kin.wake),
            "sleep" => Some(kin.sleep),
            "status" => Some(kin.domain.as_ref()?.status),
            "update" => Some(kin.domain.as_ref()?.update),
            _ => None,
        }
    }

    /// A rule's `.wake` or `.sleep` with `at now - 1`, since they come when the rules of their tick are done.
    pub(super) fn in_the_tick_after(&self, atom: &ast::Atom, ty: TypeId, span: Span) -> Option<ast::Atom> {
        let (Mode::Rule, ast::When::Present) = (self.mode, &atom.when) else { return None };
        let expr = |kind| ast::Expr { kind, span };
        if self.program.tree.kin.iter().any(|kin| kin.wake == ty || kin.sleep == ty) {
            let sides = Box::new([expr(ExprKind::Now), expr(ExprKind::Number("1".into()))]);
            let last = expr(ExprKind::Infix(ast::Infix::Strict(Op::Sub), sides));
            return Some(ast::Atom { when: ast::When::At(Box::new(last)), ..atom.clone() });
        }
        None
    }

    /// In the copy of a coarse rule for a child domain, lowers the `.update` as the child's. It says if it did.
    pub(super) fn inherited_update(&mut self, atom: &ast::Atom, ty: TypeId, span: Span) -> Checked<bool> {
        let is_own = |&(from, _): &(TypeId, TypeId)| self.program.tree.domain(from).is_some_and(|it| it.update == ty);
        let is_leading = self.body_depth == 0 && matches!(atom.when, ast::When::Present);
        let Some((from, heir)) = self.detail.heir.filter(|it| is_own(it) && is_leading) else { return Ok(false) };
        self.detail.heir = None;
        let (mut args, name) = (atom.args.clone(), &self.program.ty(heir).name);
        let own = ast::Expr { kind: ExprKind::Variable(format!("the {name}")), span };
        let written = match self.place_columns(self.program.ty(ty), &atom.args)?.iter().position(|it| it.0 == 0) {
            Some(at) => Some(std::mem::replace(&mut args[at].value, own.clone())),
            None => {
                args.push(ast::Arg { name: Some(Name { text: "d".into(), span }), value: own.clone() });
                None
            }
        };
        self.atom(&ast::Atom { name: Name { text: name.clone(), span }, args, ..atom.clone() }, span)?;
        let Some(written) = written.filter(|it| !it.is_wildcard()) else { return Ok(true) };
        let child = self.expr(&own, None)?;
        let (mut above, mut at) = (child.clone(), heir);
        while let Some(link) = self.program.tree.child(at).filter(|_| at != from) {
            (above, at) = (self.column_of(at, link.column, above, span), link.owner);
        }
        let owner = if let Some(name) = self.scope.unbound(&written) {
            self.emit(Cond::Test(self.apply(
                Op::Ne,
                vec![above.clone(), constant(NONE, above.ty.base, span)],
                Base::Bool,
                span,
            )));
            let var = self.declare(name, Ty::of(above.ty.base), written.span)?;
            self.emit(Cond::Bind(var, Expr { ty: Ty::of(above.ty.base), ..above }));
            Some(var)
        } else {
            let value = self.expr(&written, None)?;
            self.emit(Cond::Test(self.compare(Op::Eq, vec![above, value.clone()], span)?));
            value.as_var()
        };
        self.detail.stand_in = owner.zip(child.as_var());
        Ok(true)
    }

    /// The type and value of the domain that atoms of a type are `inside`, if they are.
    pub(super) fn domain_around(&self, ty: TypeId) -> Option<(TypeId, Expr)> {
        self.detail.inside.clone().filter(|(of, _)| self.program.tree.above(ty).contains(of))
    }

    /// Makes an atom pass over sleepers, and over the comings and goings of sleep. It gives the test that must follow.
    pub(super) fn pass_over_sleep(
        &mut self,
        ty: TypeId,
        read: &mut Read,
        args: &mut [Arg],
        span: Span,
    ) -> Option<Cond> {
        if self.program.tree.kin.iter().any(|kin| kin.domain.as_ref().is_some_and(|it| it.update == ty)) {
            self.detail.updated.extend(match (&read, &args[0]) {
                (Read::Event(_), Arg::Bind(var)) => Some(*var),
                (Read::Event(_), Arg::Is(id)) => id.as_var(),
                _ => None,
            });
        }
        let &Child { awake, mark, .. } = self.program.tree.child(ty)?;
        let (op, wanted) = match (&*read, self.domain_around(ty)) {
            (Read::State | Read::AsOf(_), Some((of, domain))) => {
                let tick = if let Read::AsOf(tick) = read { tick.clone() } else { self.state_tick(span) };
                // A variable that no atom binds cannot be left for the scan to bind.
                let [domain, tick] = [domain, tick].map(|value| {
                    let var = self.new_var("", value.ty);
                    self.emit(Cond::Bind(var, value));
                    Arg::Is(self.read_var(var, span))
                });
                *read = Read::Inside(of, domain, tick);
                return None;
            }
            (Read::State | Read::AsOf(_), None) if !self.detail.sees_kept => {
                args[awake] = Arg::Is(constant(1, Base::Bool, span));
                return None;
            }
            (Read::Event(Change::Start) | Read::Past(Change::Start, _), _) => (Op::Eq, Mark::Born),
            (Read::Event(Change::End) | Read::Past(Change::End, _), _) => (Op::Ne, Mark::Stored),
            _ => return None,
        };
        let var = self.new_var("", Ty::INT);
        args[mark] = Arg::Bind(var);
        Some(Cond::Test(self.has_mark(self.read_var(var, span), op, wanted)))
    }

    pub(super) fn has_mark(&self, word: Expr, op: Op, mark: Mark) -> Expr {
        let span = word.span;
        let bits = self.apply(Op::BitAnd, vec![word, self.int(Mark::MASK, span)], Base::Int, span);
        self.apply(op, vec![bits, self.int(mark as Word, span)], Base::Bool, span)
    }

    /// The tick as of which the statement sees the state.
    pub(super) fn state_tick(&self, span: Span) -> Expr {
        if self.mode == Mode::Query {
            return now(span);
        }
        let before = self.apply(Op::Sub, vec![now(span), self.int(1, span)], Base::Int, span);
        self.apply(Op::Max, vec![before, self.int(0, span)], Base::Int, span)
    }

    pub(super) fn inside(&mut self, domain: &ast::Expr, body: &[ast::Cond], span: Span) -> Checked<()> {
        if !matches!(self.mode, Mode::Query | Mode::Input) {
            let help = "it is for queries, `never` and inputs; a rule can `wake` the domain";
            return refuse(span, format!("{} cannot use `inside`", self.mode.noun()), help);
        }
        let (kin, value) = self.kin_named(domain, "inside")?;
        if kin.domain.is_none() {
            let message = format!("`{}` is a member, and has nothing inside it", self.program.ty(kin.ty).name);
            return refuse(domain.span, message, "name its owner");
        }
        let value = self.share(value);
        let around = self.detail.inside.replace((kin.ty, value));
        self.conditions(body);
        self.detail.inside = around;
        Ok(())
    }

    /// The domain or member that follows a keyword. A bare id is a root's, if there is only one kind of those.
    pub fn kin_named(&mut self, written: &ast::Expr, word: &str) -> Checked<(&'p Kin, Expr)> {
        let (value, tree) = (self.owner(written)?, &self.program.tree);
        let roots: Vec<&Kin> = tree.kin.iter().filter(|kin| kin.root == kin.ty).collect();
        match (value.ty.base, &roots[..]) {
            (Base::Ref { of, .. }, _) if self.program.names.unsettled.contains(&of) => Err(REPORTED),
            (Base::Ref { of, .. }, _) if let Some(kin) = tree.get(of) => Ok((kin, value)),
            (Base::Int | Base::Text, &[only]) => {
                Ok((only, self.coerce(value, self.program.ty(only.ty).columns[0].ty.base, || format!("`{word}`"))?))
            }
            (other, _) => {
                let message =
                    format!("`{word}` needs a domain or a member of one, but this is {}", self.describe(other));
                refuse(written.span, message, "bind it with the domain's atom, as in `Herd(h)`")
            }
        }
    }

    pub fn budget_type(&self, span: Span) -> Checked<TypeId> {
        match self.program.tree.budget_type {
            Some(ty) => Ok(ty),
            None if !self.program.names.broken.is_empty() => Err(REPORTED),
            None => {
                refuse(span, "a budget limits the work of domains, and there are none", "declare one with `domain`")
            }
        }
    }

    /// `attend`, `wake` and `keep` start a row that names their target, and `budget` sets a global.
    pub(super) fn scheduler_head(&mut self, head: &ast::Head) -> Checked<(TypeId, Action)> {
        let span = head.span;
        let (ty, mut row) = match &head.kind {
            HeadKind::Attend(target, terms) => {
                let (kin, target) = self.kin_named(target, "attend")?;
                let mut row = vec![constant(NONE, Base::Float, span); TERMS.len()];
                for (at, arg) in place("attend", &TERMS, terms)? {
                    row[at] = self.typed(&arg.value, Base::Float, &format!("`{}`", TERMS[at]))?;
                }
                row.insert(0, target);
                (kin.attended, row)
            }
            HeadKind::Wake(target, count) => {
                let (kin, target) = self.kin_named(target, "wake")?;
                if let Some(count) = count.as_ref().filter(|_| kin.domain.is_none()) {
                    return refuse(count.span, "a member has no children to count", "leave `count` out");
                }
                let count = count.as_ref().map(|it| self.typed(it, Base::Int, "`count`")).transpose()?;
                let count = count.map(|it| self.require(Demand::Some, it, "`count` cannot be `none`".into()));
                (kin.wanted, vec![target, count.unwrap_or(constant(NONE, Base::Int, span))])
            }
            HeadKind::Keep(target) => {
                let (kin, target) = self.kin_named(target, "keep")?;
                return Ok((kin.kept, Action::Start { row: vec![self.hold(target)], lasts: None }));
            }
            HeadKind::Budget(units) => {
                let (ty, units) = (self.budget_type(span)?, self.typed(units, Base::Int, "`budget`")?);
                let value =
                    self.hold(self.require(Demand::Rate, units, "a budget cannot be negative or `none`".into()));
                return Ok((ty, Action::Set { identity: vec![], column: 0, how: Assignment::Replace, value }));
            }
            _ => unreachable!("the other heads change declared types"),
        };
        // A row that is started again keeps its first deadline, so each `for` has a row of its own.
        let asked = if head.lasts.is_some() { now(span) } else { self.int(0, span) };
        let rule = match self.mode {
            Mode::Input => "an input".into(),
            _ => format!("the rule at {}", self.program.sources.place(self.statement)),
        };
        row.extend([asked, constant(self.program.vocabulary.texts.intern_pinned(&rule), Base::Text, span)]);
        let row = row.into_iter().map(|value| self.hold(value)).collect();
        Ok((ty, Action::Start { row, lasts: Some(self.hold(self.int(1, span))) }))
    }
}
