//! Reads and sets of summary fields, and the features of children that sleep makes special.

use super::reading::column_place;
use super::{Checked, Lower, Mode, constant, refuse};
use crate::program::{Action, Assignment, Child, Demand, Expr, Feature, Field, Mark, Node, Order, Shape, VarId, Verb};
use crate::source::Span;
use crate::suggest::nearest_or_all;
use crate::syntax::ast::{self, ExprKind, Name};
use crate::value::scalar::Op;
use crate::value::word::from_float;
use crate::value::{Base, ESCHATON, NONE, Ty, TypeId, Word};

const PARTS: [&str; 3] = ["lo", "hi", "mean"];

/// A summary field of one domain.
struct Named<'p> {
    ty: TypeId,
    owner: Expr,
    column: usize,
    /// Nothing for the population.
    field: Option<(usize, &'p Field)>,
}

fn choose(parts: [Expr; 3]) -> Expr {
    let ty = Ty { optional: parts[1].ty.optional || parts[2].ty.optional, ..parts[1].ty };
    Expr { span: parts[0].span, node: Node::If(Box::new(parts)), ty }
}

impl<'p> Lower<'p> {
    /// In the copy of a coarse rule for a child domain, the features that the child has are its own.
    pub(super) fn stood_in(&self, owner: Expr, field: &Name) -> Expr {
        let Some((_, child)) = self.detail.stand_in.filter(|it| owner.as_var() == Some(it.0)) else { return owner };
        let child = self.read_var(child, owner.span);
        let Base::Ref { of, .. } = child.ty.base else { return owner };
        if self.program.ty(of).columns[1..].iter().any(|it| it.name == field.text) { child } else { owner }
    }

    /// A column read through a reference. In `refine` the owner's are given, since it may not be awake.
    pub(super) fn column_of(&mut self, of: TypeId, at: usize, owner: Expr, span: Span) -> Expr {
        if self.detail.owner_row.first().is_some_and(|&id| owner.as_var() == Some(id)) {
            self.detail.owner_reads.extend((!self.detail.is_fitted).then_some((at, span)));
            return self.read_var(self.detail.owner_row[at], span);
        }
        let gives = self.program.ty(of).columns[at].ty;
        let ty = Ty { optional: gives.optional || owner.ty.optional, ..gives };
        Expr { node: Node::Feature(of, Feature::Column(at), Box::new(owner)), ty, span }
    }

    /// `.start` or `.end` of a child, whose lifetime runs on while its row comes and goes.
    pub(super) fn lifetime_of_child(&mut self, of: TypeId, child: &Child, feature: Feature, owner: Expr) -> Expr {
        let (span, ty) = (owner.span, Ty { optional: owner.ty.optional, ..Ty::INT });
        let mark = self.column_of(of, child.mark, owner.clone(), span);
        if feature == Feature::Start {
            return self.apply(Op::Shr, vec![mark, self.int(Mark::BITS, span)], Base::Int, span);
        }
        let end = Expr { node: Node::Feature(of, Feature::End, Box::new(owner)), ty, span };
        choose([self.has_mark(mark, Op::Eq, Mark::Stored), self.int(ESCHATON, span), end])
    }

    /// The summary field that an expression names, if it names one.
    fn summary_named(&mut self, written: &ast::Expr) -> Checked<Option<Named<'p>>> {
        let ExprKind::Field(owner, name) = &written.kind else { return Ok(None) };
        let has_it = |ty: TypeId| self.program.ty(ty).columns.iter().position(|it| it.name == name.text);
        let is_summary = |ty: TypeId| has_it(ty).filter(|&at| self.program.summarised(ty) >> at & 1 == 1);
        let domains = self.program.tree.kin.iter().filter(|kin| kin.domain.is_some());
        let candidates: Vec<_> = domains.filter_map(|kin| Some((kin, is_summary(kin.ty)?))).collect();
        if candidates.is_empty() {
            return Ok(None);
        }
        // What stands before the field is lowered again by whoever finds that it is no domain.
        let draws = self.draws;
        let (owner, lifted) = self.capture(|this| this.owner(owner));
        let owner = self.stood_in(owner?, name);
        let found =
            candidates.into_iter().find(|(kin, _)| matches!(owner.ty.base, Base::Ref { of, .. } if of == kin.ty));
        let Some((kin, column)) = found else {
            self.draws = draws;
            return Ok(None);
        };
        self.out.extend(lifted);
        let field = kin.domain.iter().flat_map(|it| &it.fields).enumerate().find(|(_, it)| it.column == column);
        Ok(Some(Named { ty: kin.ty, owner, column, field }))
    }

    /// `h.trust.lo`, `.hi` or `.mean`, if the owner is a field with bounds.
    pub(super) fn part_of_bounds(&mut self, owner: &ast::Expr, part: &Name, span: Span) -> Checked<Option<Expr>> {
        let Some(named) = self.summary_named(owner)? else { return Ok(None) };
        self.read_part(&named, part, span).map(Some)
    }

    fn read_part(&mut self, named: &Named, part: &Name, span: Span) -> Checked<Expr> {
        let Some((_, field @ &Field { shape: Shape::Bounds { first, drift, .. }, .. })) = named.field else {
            let place = column_place(self.program.ty(named.ty), named.column);
            return refuse(
                part.span,
                format!("{place} has no `.{}`", part.text),
                "only `bounds` have `.lo`, `.hi` and `.mean`",
            );
        };
        let mut read = |at: usize| {
            let value = self.column_of(named.ty, at, named.owner.clone(), span);
            Expr { ty: Ty { optional: named.owner.ty.optional || at == first + 2, ..value.ty }, ..value }
        };
        let (mut end, [outward, inward, whole]) = match &*part.text {
            "mean" => return Ok(read(named.column)),
            "lo" => (read(first), [Op::Sub, Op::Max, Op::Floor]),
            "hi" => (read(first + 1), [Op::Add, Op::Min, Op::Ceil]),
            other => {
                return refuse(
                    part.span,
                    format!("bounds have no `.{other}`"),
                    nearest_or_all(other, "they", PARTS.into_iter()),
                );
            }
        };
        let (since, float) = (read(first + 2), |value: f64| constant(from_float(value), Base::Float, span));
        if drift > 0.0 && self.mode == Mode::View {
            let message = format!("a view cannot read `{}.{}`, which widens with time", field.name, part.text);
            return refuse(span, message, "read `.mean`, or leave the bounds to a query or rule");
        }
        if drift > 0.0 && self.mode != Mode::Refine {
            let age = self.apply(Op::Sub, vec![self.state_tick(span), since], Base::Int, span);
            let age = Expr { node: Node::Otherwise(Box::new([age, self.int(0, span)])), ty: Ty::INT, span };
            let moved = self.apply(Op::Mul, vec![self.convert(age, Base::Float), float(drift)], Base::Float, span);
            end = self.apply(outward, vec![end, moved], Base::Float, span);
            if let Some((low, high)) = field.range {
                end =
                    self.apply(inward, vec![end, float(if inward == Op::Max { low } else { high })], Base::Float, span);
            }
        }
        Ok(if field.is_float { end } else { self.apply(whole, vec![end], Base::Int, span) })
    }

    /// `h.motive[Flee]`.
    pub(super) fn share_count(&mut self, [shares, variant]: &[ast::Expr; 2], span: Span) -> Checked<Expr> {
        let (named, variant) = self.share_named(shares, variant)?;
        Ok(self.read_share(&named, variant, span))
    }

    fn share_named(&mut self, shares: &ast::Expr, variant: &ast::Expr) -> Checked<(Named<'p>, Expr)> {
        match self.summary_named(shares)? {
            Some(named @ Named { field: Some((_, Field { shape: Shape::Shares { .. }, .. })), .. }) => {
                let base = self.program.ty(named.ty).columns[named.column].ty.base;
                let variant = self.typed(variant, base, "a share")?;
                Ok((named, self.share(variant)))
            }
            _ => {
                self.expr(shares, None)?;
                refuse(shares.span, "only a domain's `shares` take `[variant]`", "compare a member's feature with `==`")
            }
        }
    }

    fn read_share(&mut self, named: &Named, variant: Expr, span: Span) -> Expr {
        let Some((_, &Field { shape: Shape::Shares { first, variants }, .. })) = named.field else {
            unreachable!("the field is shares")
        };
        let count = |this: &mut Self, at: usize| this.column_of(named.ty, first + at, named.owner.clone(), span);
        if let Node::Const(word @ 0..) = variant.node {
            return count(self, word as usize);
        }
        let otherwise = if variant.ty.optional { self.int(NONE, span) } else { self.int(0, span) };
        (0..variants).fold(otherwise, |others, at| {
            let sides = vec![variant.clone(), constant(at as Word, variant.ty.base, span)];
            choose([self.apply(Op::Eq, sides, Base::Bool, span), count(self, at), others])
        })
    }

    /// A `set` as an order to a summary, if its target is one.
    pub(super) fn set_summary(
        &mut self,
        target: &ast::Expr,
        how: Assignment,
        value: &ast::Expr,
    ) -> Checked<Option<(TypeId, Action)>> {
        let (span, none) = (target.span, self.int(NONE, target.span));
        if let ExprKind::Index(both) = &target.kind {
            let (named, variant) = self.share_named(&both[0], &both[1])?;
            let mut amount = self.amount(value, Base::Int, how)?;
            if how == Assignment::Replace {
                let old = self.read_share(&named, variant.clone(), span);
                amount = self.apply(Op::Sub, vec![amount, old], Base::Int, span);
            }
            let variant = self.require(Demand::Some, variant, "a share cannot be of `none`".into());
            return Ok(Some(self.order(named, Verb::Add, [variant, amount])));
        }
        let (named, part) = match (self.summary_named(target)?, &target.kind) {
            (Some(named), _) => (named, None),
            (None, ExprKind::Field(field, part)) if let Some(named) = self.summary_named(field)? => (named, Some(part)),
            _ => return Ok(None),
        };
        let old = part.map(|part| self.read_part(&named, part, span)).transpose()?;
        let (base, is_replaced) = (self.program.ty(named.ty).columns[named.column].ty.base, how == Assignment::Replace);
        let verb = if is_replaced { Verb::Replace } else { Verb::Add };
        let (verb, values) = match (named.field.map(|it| it.1), part.map(|it| &*it.text), old) {
            (Some(Field { shape: Shape::Shares { .. }, name, .. }), ..) if !is_replaced => {
                let help = format!("move members with `set d.{name}[A] += k, set d.{name}[B] -= k`");
                return refuse(span, format!("nothing can be added to the shares `{name}` as a whole"), help);
            }
            (_, Some(side @ ("lo" | "hi")), Some(old)) => {
                let mut end = self.amount(value, base, how)?;
                if !is_replaced {
                    end = self.apply(Op::Add, vec![self.convert(old, base), end], base, span);
                }
                (Verb::Restate, if side == "lo" { [end, none] } else { [none, end] })
            }
            (Some(Field { shape: Shape::Bounds { .. }, .. }), None, _) if is_replaced => {
                (Verb::Restate, self.ends(value)?)
            }
            (Some(Field { shape: Shape::Bounds { .. }, is_float: false, .. }), ..) if !is_replaced => {
                let amount = self.amount(value, Base::Int, how)?;
                (verb, [none, self.convert(amount, base)])
            }
            _ => (verb, [none, self.amount(value, base, how)?]),
        };
        Ok(Some(self.order(named, verb, values)))
    }

    /// The right side of a `set`, negated for `-=`.
    fn amount(&mut self, value: &ast::Expr, base: Base, how: Assignment) -> Checked<Expr> {
        let mut amount = self.typed(value, base, "this summary field")?;
        if amount.ty.optional {
            amount = self.require(Demand::Some, amount, "a summary field cannot take `none`".into());
        }
        Ok(if how == Assignment::Subtract { self.apply(Op::Neg, vec![amount], base, value.span) } else { amount })
    }

    /// Both ends of `lo..=hi`, or of one value.
    fn ends(&mut self, value: &ast::Expr) -> Checked<[Expr; 2]> {
        let mut end = |written| self.amount(written, Base::Float, Assignment::Replace).map(|it| self.share(it));
        if let ExprKind::Bounds(both) = &value.kind {
            return Ok([end(&both[0])?, end(&both[1])?]);
        }
        end(value).map(|one| [one.clone(), one])
    }

    fn order(&mut self, named: Named, verb: Verb, [argument, value]: [Expr; 2]) -> (TypeId, Action) {
        let is_coarse = named.owner.as_var().is_some_and(|var| self.detail.updated.contains(&var));
        let order = Order { field: named.field.map(|it| it.0), verb, is_coarse };
        let order = self.int(order.word(), named.owner.span);
        let [id, order, argument, value] = [named.owner, order, argument, value].map(|it| self.hold(it));
        let orders = self.program.tree.domain(named.ty).expect("it is a domain").orders;
        (orders, Action::Set { identity: vec![id, order, argument], column: 3, how: Assignment::Add, value })
    }

    /// Lowers the argument for one column of a new row. A domain's bounds take `lo..=hi`, with the mean halfway.
    pub(super) fn give_column(
        &mut self,
        row: &mut [Option<VarId>],
        ty: TypeId,
        at: usize,
        value: &ast::Expr,
    ) -> Checked<()> {
        let (def, span) = (self.program.ty(ty), value.span);
        let field = self.program.tree.domain(ty).and_then(|domain| Some(&domain.fields[domain.field_at(at)?]));
        if let (ExprKind::Bounds(_), Some(&Field { shape: Shape::Bounds { first, .. }, .. })) = (&value.kind, field) {
            let half = constant(from_float(0.5), Base::Float, span);
            let ends = self.ends(value)?;
            let halves = ends.clone().map(|end| self.apply(Op::Mul, vec![end, half.clone()], Base::Float, span));
            row[at] = Some(self.hold(self.apply(Op::Add, halves.into(), Base::Float, span)));
            [row[first], row[first + 1]] = ends.map(|end| Some(self.hold(end)));
        } else {
            let value = self.expr(value, Some(def.columns[at].ty.base))?;
            row[at] = Some(self.stored(value, def, at)?);
        }
        Ok(())
    }
}
