//! Aggregates, which are lifted out of their expressions into conditions.

use super::{Checked, Lower, refuse};
use crate::program::{Aggregate, Cond, Expr, Fold, VarId};
use crate::source::Span;
use crate::suggest::nearest_or_all;
use crate::syntax::ast::{self, CHOICES, Name};
use crate::value::Ty;

pub(super) const NAMES: [&str; 6] = ["count", "sum", "min", "max", "avg", "median"];

impl Lower<'_> {
    pub(super) fn aggregate(
        &mut self,
        name: &Name,
        args: &[ast::Expr],
        body: &[ast::Cond],
        span: Span,
    ) -> Checked<Expr> {
        self.needs_world("an aggregate", span)?;
        let fold = fold_of(name, args.len())?;
        let unrounded = std::mem::take(&mut self.unrounded);
        let lowered = self.closed(|this| {
            this.conditions(body);
            args.first().map(|value| this.folded_value(fold, name, value)).transpose()
        });
        self.unrounded = unrounded;
        let (value, body) = lowered?;
        let folded = value.map_or(Ty::INT, |var| Ty::of(self.vars[var.index()].ty.base));
        let ty = match fold {
            Fold::Count | Fold::CountDistinct => Ty::INT,
            Fold::Sum => folded,
            Fold::Min | Fold::Max => folded.or_none(),
            Fold::Avg | Fold::Median => Ty::FLOAT.or_none(),
        };
        let out = self.new_var("", ty);
        self.emit(Cond::Aggregate(Box::new(Aggregate { out, fold, body, value, guard: None, span })));
        Ok(self.read_var(out, span))
    }

    fn folded_value(&mut self, fold: Fold, name: &Name, value: &ast::Expr) -> Checked<VarId> {
        let mut value = self.expr(value, None)?;
        if matches!(fold, Fold::Sum | Fold::Avg | Fold::Median) {
            value = self.numbers(vec![value], &format!("`{}`", name.text))?.0.remove(0);
        }
        Ok(self.hold(value))
    }
}

fn fold_of(Name { text, span }: &Name, arguments: usize) -> Checked<Fold> {
    Ok(match (&**text, arguments) {
        ("count", 0) => Fold::Count,
        ("count", 1) => Fold::CountDistinct,
        ("sum", 1) => Fold::Sum,
        ("min", 1) => Fold::Min,
        ("max", 1) => Fold::Max,
        ("avg", 1) => Fold::Avg,
        ("median", 1) => Fold::Median,
        (name, _) if NAMES.contains(&name) => {
            let message = format!("the aggregate `{name}` takes one value, but here it has {arguments}");
            return refuse(*span, message, format!("write `{name}(x) {{ conditions }}`"));
        }
        (name, _) if CHOICES.contains(&name) => {
            let help = "let it stand alone between commas, and use the variables of its body to its right";
            return refuse(*span, format!("`{name}` is a condition, and has no value"), help);
        }
        (name, _) => {
            let help = nearest_or_all(name, "they", NAMES.iter().chain(CHOICES).copied());
            return refuse(*span, format!("there is no aggregate or choice `{name}`"), help);
        }
    })
}
