//! Expressions that read state: features and lookups.

use super::expression::now;
use super::{Checked, Lower, Mode, REPORTED, constant, counted, refusal, refuse, unify};
use crate::check::names::Item;
use crate::program::{Expr, Feature, Kind, Node, TypeDef};
use crate::source::Span;
use crate::suggest::{did_you_mean, listed, nearest_or_all};
use crate::syntax::ast::{self, ExprKind, Name};
use crate::value::scalar::Op;
use crate::value::{Base, NONE, Ty, TypeId};

impl Lower<'_> {
    /// What the name of a type, enum or `def` stands for.
    pub fn item(&self, Name { text, span }: &Name) -> Checked<Item> {
        let names = &self.program.names;
        if names.broken.contains(text) {
            return Err(REPORTED);
        }
        names.items.get(text).copied().ok_or_else(|| {
            let help = did_you_mean(text, names.items.keys().map(String::as_str));
            let usual = || format!("declare it, as in `event {text}(...);` or `relation {text}(...);`");
            refusal(*span, format!("there is no type `{text}`"), help.unwrap_or_else(usual))
        })
    }

    /// A temporal type whose columns are known.
    pub fn temporal(&self, name: &Name) -> Checked<TypeId> {
        let (what, help) = match self.item(name)? {
            Item::Type(id) if self.program.names.unsettled.contains(&id) => return Err(REPORTED),
            Item::Type(id) => return Ok(id),
            Item::Enum(_) => ("an enum", format!("`x in {}` gives each of its variants", name.text)),
            Item::Def(_) => ("a `def`", "it is only a condition; a `view` has rows and a history".into()),
        };
        refuse(name.span, format!("`{}` is {what}, and not a temporal type", name.text), help)
    }

    pub fn column(&self, ty: &TypeDef, name: &Name) -> Checked<usize> {
        ty.columns.iter().position(|column| column.name == name.text).ok_or_else(|| {
            let help =
                nearest_or_all(&name.text, "its columns", ty.columns[..ty.shown()].iter().map(|column| &*column.name));
            refusal(name.span, format!("`{}` has no column `{}`", ty.name, name.text), help)
        })
    }

    pub(super) fn field(&mut self, owner: &ast::Expr, field: &Name, span: Span) -> Checked<Expr> {
        let names = &self.program.names;
        match &owner.kind {
            ExprKind::Lookup(name, keys) => return self.lookup(name, keys, Some(field), span),
            ExprKind::Capital(name) if let Some(&Item::Enum(of)) = names.items.get(name) => {
                let variants = &self.program.vocabulary.enums[of.0 as usize].variants;
                let Some(at) = variants.iter().position(|variant| *variant == field.text) else {
                    let help = nearest_or_all(&field.text, "its variants", variants.iter().map(String::as_str));
                    return refuse(field.span, format!("`{name}` has no variant `{}`", field.text), help);
                };
                return Ok(constant(at as i64, Base::Enum(of), span));
            }
            _ => {}
        }
        if let Some(part) = self.part_of_bounds(owner, field, span)? {
            return Ok(part);
        }
        let owner = self.owner(owner)?;
        self.feature(owner, field, span)
    }

    /// What stands before a `.`. A parameter that was given an id is the reference with which an atom has matched it.
    pub(super) fn owner(&mut self, written: &ast::Expr) -> Checked<Expr> {
        let owner = self.expr(written, None)?;
        let is_parameter = |name: &&str| self.scope.find(name).is_some_and(|entry| !entry.named);
        Ok(match written.as_variable().filter(is_parameter).and_then(|name| self.scope.clue(name)) {
            Some(base) if unify(owner.ty.base, base) == Some(base) => self.convert(owner, base),
            _ => owner,
        })
    }

    /// The existent to which a value refers.
    pub(super) fn existent(&self, owner: &Expr, field: &Name) -> Checked<TypeId> {
        match owner.ty.base {
            Base::Ref { of, .. } if self.program.names.unsettled.contains(&of) => Err(REPORTED),
            Base::Ref { of, .. } => Ok(of),
            other => {
                let message = format!("`.{}` needs a reference, but this is {}", field.text, self.describe(other));
                let help = "a variable keeps the type with which it was bound: bind it with an existent's atom first";
                refuse(owner.span, message, help)
            }
        }
    }

    fn feature(&mut self, owner: Expr, field: &Name, span: Span) -> Checked<Expr> {
        let owner = self.stood_in(owner, field);
        let of = self.existent(&owner, field)?;
        self.needs_world("a feature", span)?;
        let ty = self.program.ty(of);
        let feature = match &*field.text {
            "id" => {
                let base = if owner.ty.is_interned() { Base::Text } else { Base::Int };
                return Ok(Expr { span, ..self.convert(owner, base) });
            }
            "start" => Feature::Start,
            "end" => Feature::End,
            _ => return self.column(ty, field).map(|at| self.column_of(of, at, owner, span)),
        };
        let ended = self.scope.ended.iter().copied().rfind(|ended| {
            let same = owner.as_var() == Some(ended.var) && self.vars[ended.var.index()].ty.base == owner.ty.base;
            feature == Feature::End && same
        });
        let ty = Ty { optional: owner.ty.optional, ..Ty::INT };
        let read = match self.program.tree.child(of) {
            Some(child) => self.lifetime_of_child(of, child, feature, owner),
            None => Expr { node: Node::Feature(of, feature, Box::new(owner)), ty, span },
        };
        Ok(match ended {
            Some(ended) if ended.now => now(span),
            // An earlier stage saw it end, and the state shows that unless it was in this very tick.
            Some(_) => self.apply(Op::Min, vec![read, now(span)], Base::Int, span),
            None => read,
        })
    }

    /// The values in `T[...]`, for these columns.
    pub(super) fn lookup_keys(
        &mut self,
        ty: &TypeDef,
        columns: &[usize],
        keys: &[ast::Expr],
        span: Span,
    ) -> Checked<Vec<Expr>> {
        if keys.len() != columns.len() {
            let message =
                format!("`{}` has {}, but here it is given {}", ty.name, counted(columns.len(), "key"), keys.len());
            let names: Vec<&str> = columns.iter().map(|&at| &*ty.columns[at].name).collect();
            return refuse(span, message, format!("write `{}[{}]`", ty.name, names.join(", ")));
        }
        self.each(keys.iter().zip(columns), |this, (key, &at)| {
            let base = ty.columns[at].ty.base;
            let key = this.expr(key, Some(base))?;
            this.coerce_key(key, base, || column_place(ty, at))
        })
    }

    pub(super) fn lookup(
        &mut self,
        name: &Name,
        keys: &[ast::Expr],
        field: Option<&Name>,
        span: Span,
    ) -> Checked<Expr> {
        self.needs_world("a lookup", span)?;
        let id = self.temporal(name)?;
        let ty = self.program.ty(id);
        let key_columns: Vec<usize> = match (&ty.kind, ty.key()) {
            (Kind::Affinity(_), _) => (0..ty.identity()).collect(),
            (_, Some(columns)) => columns.to_vec(),
            _ => {
                let help = format!(
                    "match it with an atom, `{}(...)`; only an affinity or a type with `key` has lookups",
                    ty.name
                );
                return refuse(span, format!("`{}` has no key to look up", ty.name), help);
            }
        };
        self.steady_value(ty, span)?;
        let keys = self.lookup_keys(ty, &key_columns, keys, span)?;
        let (column, feature) = self.looked_up_column(ty, &key_columns, field, span)?;
        let found = &ty.columns[column];
        let optional = found.ty.optional || found.default.is_none_or(|word| word == NONE);
        let gives = Ty { optional: optional || keys.iter().any(|key| key.ty.optional), ..found.ty };
        let value = Expr { node: Node::Lookup { ty: id, keys, column }, ty: gives, span };
        match feature {
            Some(field) => self.feature(value, field, span),
            None => Ok(value),
        }
    }

    /// The column that a lookup reads, and the field that is then still to be read from it.
    fn looked_up_column<'f>(
        &self,
        ty: &TypeDef,
        keys: &[usize],
        field: Option<&'f Name>,
        span: Span,
    ) -> Checked<(usize, Option<&'f Name>)> {
        let others: Vec<usize> = (0..ty.columns.len()).filter(|at| !keys.contains(at)).collect();
        let names = others.iter().map(|&at| &*ty.columns[at].name);
        let named = field.and_then(|field| others.iter().find(|&&at| ty.columns[at].name == field.text));
        let is_feature = |at: usize, field: &Name| match ty.columns[at].ty.base {
            Base::Ref { of, .. } => self.program.ty(of).columns.iter().any(|column| column.name == field.text),
            _ => false,
        };
        match (&others[..], field, named) {
            (&[only], Some(field), _) if named.is_none() || is_feature(only, field) => Ok((only, Some(field))),
            (_, _, Some(&at)) | (&[at], ..) => Ok((at, None)),
            ([], ..) => refuse(span, format!("`{}` has no column beside its key", ty.name), "match it with an atom"),
            (_, Some(field), None) => {
                let message = format!("`{}` has no column `{}` beside its key", ty.name, field.text);
                refuse(field.span, message, nearest_or_all(&field.text, "its other columns", names))
            }
            ([first, ..], None, None) => {
                let message = format!("`{}` has several columns beside its key: {}", ty.name, listed(names));
                refuse(span, message, format!("name one, as in `{}[...].{}`", ty.name, ty.columns[*first].name))
            }
        }
    }

    /// Refuses in a view a value that moves without being changed.
    pub(super) fn steady_value(&self, ty: &TypeDef, span: Span) -> Checked<()> {
        if self.mode == Mode::View && ty.decay().is_some() {
            let help = format!("read a relation that follows it: `relation High = {} start >= 50 end < 40;`", ty.name);
            return refuse(span, format!("a view cannot read the value of `{}`, which decays", ty.name), help);
        }
        Ok(())
    }
}

/// Names a column in a message.
pub(super) fn column_place(ty: &TypeDef, at: usize) -> String {
    format!("the column `{}` of `{}`", ty.columns[at].name, ty.name)
}
