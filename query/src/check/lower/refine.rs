//! Lowers a `refine` statement to a clause that makes one child from its owner's row, its slot and its id.

use super::convert::as_constant;
use super::{Checked, Lower, constant, refuse};
use crate::program::{Cond, Expr, Kin, Refinement, Size, TypeDef, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, CondKind, Refine};
use crate::value::scalar::Op;
use crate::value::{Base, NONE, Ty, TypeId};

impl Lower<'_> {
    /// It also gives the owner's columns that decide what the child is, each with where it is read.
    pub fn refinement(&mut self, refine: &Refine, span: Span) -> Checked<(Refinement, Vec<(usize, Span)>)> {
        let (owner, kind) = (self.temporal(&refine.owner)?, self.temporal(&refine.kind)?);
        let kin = self.refined_kin(refine, owner, kind)?;
        let mut inputs = self.owner_row(self.program.ty(owner), &refine.owner_args)?;
        let slot = if self.scope.find("slot").is_some() { "its slot" } else { "slot" };
        let id = self.program.ty(kind).columns[0].ty;
        let [slot, id] = [self.declare(slot, Ty::INT, span)?, self.declare("its id", id, span)?];
        self.conditions(&refine.body);
        let (mut outputs, of) = self.child_row(refine, kin, [id, inputs[0]])?;
        self.detail.is_fitted = true;
        let (size, members) = self.size_of_child(refine, of, kin)?;
        outputs.push(self.hold(members));
        inputs.extend([slot, id]);
        let is_test = |cond: &ast::Cond| matches!(cond.kind, CondKind::Test(_) | CondKind::Not(_));
        let (is_choosy, clause) = (refine.body.iter().any(is_test), self.clause(outputs, span));
        let refinement = Refinement { owner, kind, size, is_choosy, inputs, clause, reads: vec![], span };
        Ok((refinement, std::mem::take(&mut self.detail.owner_reads)))
    }

    fn refined_kin<'k>(&self, refine: &Refine, owner: TypeId, kind: TypeId) -> Checked<&'k Kin>
    where
        Self: 'k,
    {
        let (tree, Refine { owner: above, kind: below, .. }) = (&self.program.tree, refine);
        if tree.domain(owner).is_none() {
            return refuse(above.span, format!("`{}` is not a domain", above.text), "declare it with `domain`");
        }
        match tree.get(kind).filter(|kin| kin.child.as_ref().is_some_and(|it| it.owner == owner)) {
            Some(kin) => Ok(kin),
            None => {
                let help = format!(
                    "give `{}` a column such as `owner: {}`, and `in owner` after its columns",
                    below.text, above.text
                );
                refuse(below.span, format!("`{}` is not a child of `{}`", below.text, above.text), help)
            }
        }
    }

    /// A variable for each of the owner's columns, which its arguments bind or test.
    fn owner_row(&mut self, def: &TypeDef, args: &[ast::Arg]) -> Checked<Vec<VarId>> {
        let row: Vec<VarId> = def.columns.iter().map(|column| self.new_var("", column.ty)).collect();
        for (at, arg) in self.place_columns(def, args)?.into_iter().filter(|it| !it.1.value.is_wildcard()) {
            let span = arg.value.span;
            self.detail.owner_reads.push((at, span));
            if let Some(name) = self.scope.unbound(&arg.value) {
                self.vars[row[at].index()].name = name.into();
                self.enter(row[at], span);
            } else {
                let sides = vec![self.read_var(row[at], span), self.expr(&arg.value, Some(def.columns[at].ty.base))?];
                self.emit(Cond::Test(self.compare(Op::Eq, sides, span)?));
            }
        }
        self.detail.owner_row = row.clone();
        Ok(row)
    }

    /// A variable for each of the child's columns, and the argument for its population if it has one.
    fn child_row<'r>(
        &mut self,
        refine: &'r Refine,
        kin: &Kin,
        [id, owner]: [VarId; 2],
    ) -> Checked<(Vec<VarId>, Option<&'r ast::Expr>)> {
        let (def, child) = (self.program.ty(kin.ty), kin.child.as_ref().expect("it is a child"));
        let inherited = self.program.tree.domain(child.owner).map_or(0, |it| it.fields.len());
        let fitted: Vec<usize> = match &kin.domain {
            Some(domain) => domain.fields[..inherited].iter().map(|field| field.column).collect(),
            None => child.seats.iter().flatten().copied().collect(),
        };
        let (mut row, mut of) = (vec![None; def.columns.len()], None);
        for (at, arg) in self.place_columns(def, &refine.args)?.into_iter().filter(|it| !it.1.value.is_wildcard()) {
            if at == 0 || at == child.column {
                let message = format!("the engine gives each child its `{}`", def.columns[at].name);
                return refuse(arg.value.span, message, "give only the other columns, by name: `name: n`");
            }
            self.detail.is_fitted = fitted.contains(&at);
            if kin.domain.as_ref().is_some_and(|it| it.population == at) {
                of = Some(&arg.value);
            } else {
                self.give_column(&mut row, kin.ty, at, &arg.value)?;
            }
        }
        (row[0], row[child.column]) = (Some(id), Some(owner));
        for at in fitted {
            row[at] = row[at].or_else(|| Some(self.hold(constant(NONE, def.columns[at].ty.base, refine.kind.span))));
        }
        Ok((self.with_defaults(row, def, &refine.kind)?, of))
    }

    fn size_of_child(&mut self, refine: &Refine, argument: Option<&ast::Expr>, kin: &Kin) -> Checked<(Size, Expr)> {
        let (name, one) = (&refine.kind, constant(1, Base::Int, refine.kind.span));
        let at_least_one = |word, span| match word {
            Some(..=0) => refuse(span, "this must be at least 1", "write a number such as 50"),
            _ => Ok(word),
        };
        match (refine.size.as_ref().or(argument), &refine.count, kin.domain.is_some()) {
            (None, None, false) => Ok((Size::One, one)),
            (Some(size), _, false) | (_, Some(size), false) => {
                let message = format!("`{}` is a member, so there is one for each of the population", name.text);
                refuse(size.span, message, "leave this out, or declare the child with `domain`")
            }
            (Some(size), None, true) => {
                let members = self.typed(size, Base::Int, "`of`")?;
                Ok((Size::Of(at_least_one(as_constant(&members), size.span)?), members))
            }
            (None, Some(count), true) => {
                let children = self.definite(count, Base::Int, "the number of children")?;
                at_least_one(Some(children), count.span).map(|_| (Size::Split(children), one))
            }
            (Some(size), Some(_), true) => refuse(size.span, "the children have both a number and a size", "keep one"),
            (None, None, true) => {
                let help = format!("write `{0}(...) of 50`, or `into 4 {0}(...)`", name.text);
                refuse(name.span, format!("`{}` is a domain, so `refine` must say how large each is", name.text), help)
            }
        }
    }
}
