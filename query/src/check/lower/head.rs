//! A rule's heads. Every value in them is computed into a variable by the rule's tail.

use super::convert::as_constant;
use super::reading::column_place;
use super::scope::Entry;
use super::{Checked, Lower, REPORTED, constant, refusal, refuse};
use crate::program::{Action, Assignment, Demand, Expr, Head, Kind, Phase, Rule, TypeDef, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, HeadKind, Name};
use crate::value::scalar::Op;
use crate::value::{Base, TypeId};

/// An id that `new` makes, and the delay of the head that makes it.
struct Fresh {
    var: VarId,
    ty: TypeId,
    after: Option<VarId>,
}

impl<'p> Lower<'p> {
    pub fn rule(&mut self, rule: &ast::Rule, phase: Phase, span: Span) -> Checked<Rule> {
        self.at_most(rule.heads.len(), "heads")?;
        self.conditions(rule.body.as_deref().unwrap_or_default());
        let (body, named) = (self.take_body(), self.scope.named());
        let mut fresh = vec![];
        let heads = self.each(&rule.heads, |this, head| this.head(head, phase, &mut fresh))?;
        let fresh = fresh.iter().map(|fresh| (fresh.var, fresh.ty)).collect();
        let (tail, vars) = (self.take_body(), std::mem::take(&mut self.vars));
        Ok(Rule { phase, vars, body, named, fresh, tail, carried: vec![], heads, depends_on: vec![], span })
    }

    fn head(&mut self, head: &ast::Head, phase: Phase, fresh: &mut Vec<Fresh>) -> Checked<Head> {
        let (earlier, first_cond) = (fresh.len(), self.out.len());
        let (ty, mut action) = match &head.kind {
            HeadKind::Bare(name, args) | HeadKind::Start(name, args) => {
                let is_start = matches!(head.kind, HeadKind::Start(..));
                let made = self.made(name, args, is_start, phase, fresh);
                made.inspect_err(|_| args.iter().filter_map(new_name).for_each(|name| self.scope.spoil(&name.text)))?
            }
            HeadKind::End(name, args) => self.ended(name, args)?,
            HeadKind::Set(target, how, value) => self.set(target, *how, value)?,
            _ => self.scheduler_head(head)?,
        };
        let name = &self.program.ty(ty).name;
        match (&mut action, &head.lasts) {
            (_, None) => {}
            (Action::Start { lasts, .. }, Some(length)) => *lasts = Some(self.delay(length, "for", name)?),
            (_, Some(length)) => return refuse(length.span, "only `start` takes `for`", "to wait, write `after`"),
        }
        let own = head.after.as_ref().map(|delay| self.delay(delay, "after", name)).transpose()?;
        let mut used = action.vars();
        self.out[first_cond..].iter().for_each(|cond| cond.each_var(&mut |var| used.push(var)));
        let waits = fresh[..earlier].iter().filter(|fresh| used.contains(&fresh.var)).filter_map(|fresh| fresh.after);
        let after = waits.chain(own).reduce(|a, b| {
            let both = vec![self.read_var(a, head.span), self.read_var(b, head.span)];
            self.hold(self.apply(Op::Max, both, Base::Int, head.span))
        });
        fresh[earlier..].iter_mut().for_each(|fresh| fresh.after = after);
        Ok(Head { ty, action, after, span: head.span })
    }

    fn delay(&mut self, length: &ast::Expr, word: &str, name: &str) -> Checked<VarId> {
        let value = self.typed(length, Base::Int, &format!("`{word}`"))?;
        let message = format!("the `{word}` of `{name}` must be at least 1 tick, and not `none` or `eschaton`");
        Ok(match as_constant(&value) {
            Some(ticks) if Demand::Delay.met_by(ticks) => self.hold(value),
            Some(_) => return refuse(length.span, message, format!("leave `{word}` out, or give it 1 or more")),
            None => self.hold(self.require(Demand::Delay, value, message)),
        })
    }

    /// A type to which rules and loads may add.
    pub fn changeable(&self, name: &Name) -> Checked<(TypeId, &'p TypeDef)> {
        let id = self.temporal(name)?;
        let ty = self.program.ty(id);
        let (what, help) = match ty.kind {
            Kind::Follower { affinity, .. } => {
                ("follows an affinity", format!("set `{}` instead", self.program.ty(affinity).name))
            }
            Kind::View(_) => ("is a view", "change what it reads, or declare it as a `relation`".into()),
            Kind::Pattern(_) => ("is a pattern", "raise the events of its stages, or declare it as an `event`".into()),
            _ => return Ok((id, ty)),
        };
        refuse(name.span, format!("`{}` {what}, so nothing can change it directly", ty.name), help)
    }

    /// An event, a fact or a `start`.
    fn made(
        &mut self,
        name: &Name,
        args: &[ast::Arg],
        is_start: bool,
        phase: Phase,
        fresh: &mut Vec<Fresh>,
    ) -> Checked<(TypeId, Action)> {
        let (id, ty) = self.changeable(name)?;
        let text = &name.text;
        match (ty.is_event(), is_start, phase) {
            (true, true, _) => {
                return refuse(
                    name.span,
                    format!("`{text}` is an event, which occurs and does not start"),
                    "leave `start` out",
                );
            }
            (true, _, Phase::Fact) => {
                return refuse(
                    name.span,
                    format!("`{text}` is an event, so it cannot be a fact"),
                    "put `initially` before it, or `when ...` after it",
                );
            }
            (false, false, phase) if phase != Phase::Fact => {
                return refuse(
                    name.span,
                    format!("`{text}` is not an event, so it does not occur"),
                    format!("write `start {text}(...)`"),
                );
            }
            _ => {}
        }
        let mut row = vec![None; ty.columns.len()];
        self.each(self.place_columns(ty, args)?, |this, (at, arg)| match new_name(arg) {
            Some(name) if at == 0 && is_start && matches!(ty.kind, Kind::Existent) => {
                this.fresh_id(name, id, fresh).map(|var| row[at] = Some(var))
            }
            _ => this.give_column(&mut row, id, at, &arg.value),
        })?;
        let row = self.with_defaults(row, ty, name)?;
        Ok((id, if ty.is_event() { Action::Occur(row) } else { Action::Start { row, lasts: None } }))
    }

    pub(super) fn with_defaults(&mut self, row: Vec<Option<VarId>>, ty: &TypeDef, name: &Name) -> Checked<Vec<VarId>> {
        let text = &name.text;
        self.each(row.into_iter().zip(&ty.columns), |this, (given, column)| match (given, column.default) {
            (Some(var), _) => Ok(var),
            (None, Some(word)) => Ok(this.hold(constant(word, column.ty.base, name.span))),
            (None, None) => {
                let message = format!("`{text}` needs a value for its column `{}`", column.name);
                refuse(name.span, message, "give one here, or a default in the declaration")
            }
        })
    }

    fn fresh_id(&mut self, Name { text, span }: &Name, id: TypeId, fresh: &mut Vec<Fresh>) -> Checked<VarId> {
        let ty = self.program.ty(id);
        if ty.columns[0].ty.is_interned() {
            return refuse(*span, format!("`new` makes an int, but the id of `{}` is a text", ty.name), "give the id");
        }
        if self.scope.find(text).is_some() {
            self.variable(text, None, *span)?;
            return refuse(*span, format!("`{text}` is already bound"), "`new` needs a new name");
        }
        let var = self.new_var(text, ty.columns[0].ty);
        self.scope.entries.push(Entry::new(text, Some(self.read_var(var, *span)), false));
        fresh.push(Fresh { var, ty: id, after: None });
        Ok(var)
    }

    /// A value that goes into a column.
    pub(super) fn stored(&mut self, value: Expr, ty: &TypeDef, at: usize) -> Checked<VarId> {
        let column = ty.columns[at].ty;
        let message = || format!("`none` cannot be stored in {}", column_place(ty, at));
        if value.ty.base == Base::Nothing && !column.optional {
            return refuse(value.span, message(), "put `?` after the column's type to allow it");
        }
        let value = self.coerce(value, column.base, || column_place(ty, at))?;
        let is_safe = column.optional || !value.ty.optional;
        Ok(self.hold(if is_safe { value } else { self.require(Demand::Some, value, message()) }))
    }

    fn ended(&mut self, name: &Name, args: &[ast::Arg]) -> Checked<(TypeId, Action)> {
        let (id, ty) = self.changeable(name)?;
        if ty.is_event() {
            let help = "an event lasts one tick; for something that lasts, declare a `relation`";
            return refuse(name.span, format!("`{}` is an event, which cannot be ended", ty.name), help);
        }
        let mut row = vec![None; ty.columns.len()];
        let given = self.place_columns(ty, args)?.into_iter().filter(|(_, arg)| !arg.value.is_wildcard());
        self.each(given, |this, (at, arg)| {
            let base = ty.columns[at].ty.base;
            let value = this.expr(&arg.value, Some(base))?;
            row[at] = Some(this.hold(this.coerce_key(value, base, || column_place(ty, at))?));
            Ok(())
        })?;
        Ok((id, Action::End(row)))
    }

    fn set(&mut self, target: &ast::Expr, how: Assignment, value: &ast::Expr) -> Checked<(TypeId, Action)> {
        if let Some(order) = self.set_summary(target, how, value)? {
            return Ok(order);
        }
        let target = self.attempt(|this| this.set_target(target));
        let hint = target.as_ref().map(|&(id, _, column)| self.program.ty(id).columns[column].ty.base);
        let value = self.expr(value, hint)?;
        let (id, identity, column) = target.ok_or(REPORTED)?;
        let ty = self.program.ty(id);
        let (base, place) = (ty.columns[column].ty.base, column_place(ty, column));
        let value = if how == Assignment::Replace {
            self.stored(value, ty, column)?
        } else if matches!(base, Base::Int | Base::Float) {
            let value = self.coerce(value, base, || place.clone())?;
            let message = format!("`none` cannot be added to {place}");
            self.hold(if value.ty.optional { self.require(Demand::Some, value, message) } else { value })
        } else {
            return refuse(
                value.span,
                format!("{place} is {}, so nothing can be added to it", self.describe(base)),
                "write `=`",
            );
        };
        Ok((id, Action::Set { identity, column, how, value }))
    }

    /// The type, the row and the column that a `set` names.
    fn set_target(&mut self, target: &ast::Expr) -> Checked<(TypeId, Vec<VarId>, usize)> {
        let unsettable =
            |help: &str| refusal(target.span, "`set` changes a feature or an affinity, and this is neither", help);
        match &target.kind {
            ExprKind::Field(owner, field) => {
                if let ExprKind::Lookup(name, _) = &owner.kind {
                    let ty = self.program.ty(self.temporal(name)?);
                    if ty.key().is_some_and(|key| ty.columns.len() > key.len() + 1) {
                        return Err(unsettable(&format!("`start {}(...)` replaces the row that holds a key", ty.name)));
                    }
                }
                let owner = self.owner(owner).map(|owner| self.stood_in(owner, field))?;
                let id = self.existent(&owner, field)?;
                if matches!(&*field.text, "id" | "start" | "end") {
                    return Err(unsettable("an id never changes, and a lifetime is made by `start` and `end`"));
                }
                Ok((id, vec![self.hold(owner)], self.column(self.program.ty(id), field)?))
            }
            ExprKind::Lookup(name, keys) => {
                let (id, ty) = self.changeable(name)?;
                match ty.kind {
                    Kind::Affinity(_) => {}
                    Kind::Existent => return Err(unsettable("write `set p.feature = value`")),
                    _ => {
                        return Err(unsettable(&format!(
                            "`start {}(...)` adds a row, or replaces the one that holds its key",
                            ty.name
                        )));
                    }
                }
                let columns: Vec<usize> = (0..ty.identity()).collect();
                let keys = self.lookup_keys(ty, &columns, keys, target.span)?;
                Ok((
                    id,
                    self.each(keys.into_iter().enumerate(), |this, (at, key)| this.stored(key, ty, at))?,
                    ty.identity(),
                ))
            }
            _ => Err(unsettable("write `set p.mood = 1`, `set Charge[a, b] += 1` or `set Food[] -= 1`")),
        }
    }
}

fn new_name(arg: &ast::Arg) -> Option<&Name> {
    if let ExprKind::New(name) = &arg.value.kind { Some(name) } else { None }
}
