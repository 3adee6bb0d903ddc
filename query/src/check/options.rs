//! The options of a declaration: `symmetric`, `exclusive`, `key`, `range` and decay.

use super::lower::{Checked, Lower, refuse};
use super::names::repeated;
use crate::program::{Clause, Constraint, Decay, Demand, Kind, Node, Rate, TypeDef};
use crate::source::Span;
use crate::syntax::ast::{self, Declaration, Name, TypeOption};
use crate::value::{Base, word};

impl Lower<'_> {
    pub(super) fn options(&mut self, ty: &mut TypeDef, declaration: &Declaration) -> Checked<()> {
        if let Some(twice) = repeated(declaration.options.iter().map(|option| &option.0)) {
            return refuse(twice.span, format!("`{}` has `{}` twice", ty.name, twice.text), "keep one");
        }
        let is_child = declaration.options.iter().any(|option| matches!(option.1, TypeOption::In(_)));
        self.each(&declaration.options, |this, (word, option)| match (option, &ty.kind) {
            (TypeOption::In(_) | TypeOption::Remember(_), Kind::Existent) if is_child => Ok(()),
            (TypeOption::Cadence(_) | TypeOption::Thresholds(..), _) if declaration.is_domain => Ok(()),
            _ => this.option(ty, word, option),
        })?;
        let decays = declaration.options.iter().find(|option| matches!(option.1, TypeOption::Decay { .. }));
        decays.map_or(Ok(()), |(word, _)| self.check_resting_value(ty, word.span))
    }

    fn option(&mut self, ty: &mut TypeDef, word: &Name, option: &TypeOption) -> Checked<()> {
        let span = word.span;
        match (option, &ty.kind) {
            (TypeOption::Symmetric, Kind::Relation(_) | Kind::Table(_) | Kind::Affinity(_)) => make_symmetric(ty, word),
            (TypeOption::Exclusive, Kind::Relation(Constraint::Free)) => {
                ty.kind = Kind::Relation(Constraint::Exclusive);
                make_symmetric(ty, word)
            }
            (TypeOption::Key(names), Kind::Relation(Constraint::Free) | Kind::Table(Constraint::Free)) => {
                if let Some(twice) = repeated(names) {
                    return refuse(
                        twice.span,
                        format!("the key of `{}` has `{}` twice", ty.name, twice.text),
                        "keep one",
                    );
                }
                let key = Constraint::Key(self.each(names, |this, name| this.column(ty, name))?);
                ty.kind = if matches!(ty.kind, Kind::Table(_)) { Kind::Table(key) } else { Kind::Relation(key) };
                Ok(())
            }
            (TypeOption::Exclusive | TypeOption::Key(_), Kind::Relation(_)) => {
                refuse(span, format!("`{}` cannot both be exclusive and have a key", ty.name), "keep one of the two")
            }
            (TypeOption::Range(bounds), Kind::Affinity(_)) => {
                let (at, place) = (ty.identity(), format!("the value of `{}`", ty.name));
                let range = self.range(bounds, ty.columns[at].ty.base, &place)?;
                match ty.columns[at].range.replace(range) {
                    Some(_) => refuse(span, format!("{place} has two ranges"), "keep one"),
                    None => Ok(()),
                }
            }
            (TypeOption::Decay { rate, period, toward }, Kind::Affinity(None)) => {
                let base = decaying_base(ty, word, rate.is_some())?;
                let toward = toward.as_ref().map(|level| self.definite(level, base, "`toward`")).transpose()?;
                let period = if rate.is_some() { self.period(period)? } else { self.rounded_period(period)? };
                // The rate may read views, so it is filled in when they have their types.
                let rate = rate.as_ref().map(|_| Rate::Fixed(0.0));
                ty.kind = Kind::Affinity(Some(Box::new(Decay { rate, period, toward })));
                Ok(())
            }
            (TypeOption::Decay { .. }, Kind::Affinity(_)) => {
                refuse(span, format!("`{}` has both `decay` and `half_life`", ty.name), "keep one of the two")
            }
            _ => {
                let help = match option {
                    TypeOption::Symmetric => "it is for relations, tables and affinities",
                    TypeOption::Exclusive => "it is for relations",
                    TypeOption::Key(_) => "it is for relations and tables",
                    TypeOption::Range(_) => "it is for affinities, and stands after a feature: `mood: int range 0..=9`",
                    TypeOption::Decay { .. } => "it is for affinities",
                    TypeOption::In(_) => "it is for existents and domains",
                    TypeOption::Remember(_) => "it is for the children of a domain, which are declared with `in`",
                    TypeOption::Cadence(_) | TypeOption::Thresholds(..) => "it is for domains",
                };
                refuse(span, format!("`{}` cannot have the option `{}`", ty.name, word.text), help)
            }
        }
    }

    /// Checks the value toward which an affinity decays against its default and range.
    fn check_resting_value(&self, ty: &TypeDef, span: Span) -> Checked<()> {
        let (value, toward) = (&ty.columns[ty.identity()], ty.decay().and_then(|decay| decay.toward));
        if toward.is_none() && value.default != Some(0) {
            let message = format!("a row of `{}` ends when it decays to 0, so its default must be 0", ty.name);
            return refuse(span, message, "add `toward 0` to keep its rows, or remove the default");
        }
        let rest = toward.unwrap_or(0);
        if value.range.is_some_and(|(low, high)| !(low..=high).contains(&rest)) {
            let rest = self.program.vocabulary.show(value.ty, rest);
            let message = format!("`{}` decays toward {rest}, which is outside its range", ty.name);
            return refuse(span, message, "widen the range, or decay `toward` a value inside it");
        }
        Ok(())
    }

    /// The `N` of `decay N per D`.
    pub(super) fn rate(&mut self, ty: &TypeDef, rate: &ast::Expr, span: Span) -> Checked<Rate> {
        let keys = self.each(&ty.columns[..ty.identity()], |this, key| this.declare(&key.name, key.ty, span))?;
        let value = self.typed(rate, Base::Float, "a rate of decay")?;
        let message = format!("the rate of decay of `{}` cannot be negative or `none`", ty.name);
        match value.node {
            Node::Const(rate) if Demand::Rate.met_by(rate) => Ok(Rate::Fixed(word::to_float(rate))),
            Node::Const(_) => refuse(rate.span, message, "to make a value grow, decay `toward` a higher one"),
            _ => {
                let outputs = vec![self.hold(self.require(Demand::Rate, value, message))];
                let body = self.take_body();
                Ok(Rate::Keyed { keys, clause: Clause { vars: std::mem::take(&mut self.vars), body, outputs, span } })
            }
        }
    }
}

fn make_symmetric(ty: &mut TypeDef, word: &Name) -> Checked<()> {
    ty.symmetric = true;
    match &ty.columns[..ty.identity()] {
        [first, second, ..] if first.ty == second.ty => Ok(()),
        _ => {
            let message = format!("`{}` is {}, so it must begin with two columns of one type", ty.name, word.text);
            refuse(word.span, message, "begin with a pair such as `a: Person, b: Person`")
        }
    }
}

fn decaying_base(ty: &TypeDef, word: &Name, is_linear: bool) -> Checked<Base> {
    match ty.columns[ty.identity()].ty.base {
        Base::Float => Ok(Base::Float),
        Base::Int if is_linear => Ok(Base::Int),
        _ => {
            let needed = if is_linear { "an `int` or a `float`" } else { "a `float`" };
            refuse(
                word.span,
                format!("`{}` does not suit the value of `{}`", word.text, ty.name),
                format!("make it {needed}"),
            )
        }
    }
}
