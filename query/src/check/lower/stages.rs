//! The bodies of a pattern's stages: alternatives, and parts that come in any order.

use hashbrown::HashMap;

use super::rename::rename;
use super::scope::Inner;
use super::{Checked, Lower, REPORTED};
use crate::program::{Body, Cond, Expr, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, CondKind};
use crate::value::Ty;

impl Lower<'_> {
    /// Lowers a stage's body, which begins with an event or with an `or` of such bodies.
    pub(super) fn stage_body(&mut self, body: &[ast::Cond]) {
        match body {
            [cond @ ast::Cond { kind: CondKind::Any { branches, first: false }, .. }, rest @ ..] => {
                self.recovering(cond, |this| this.alternatives(branches, false, cond.span, Self::stage_body));
                self.conditions(rest);
            }
            _ => self.stage(body),
        }
    }

    /// Lowers a stage's parts apart, and then gives one variable to each name that several of them bind.
    pub fn stage_parts(&mut self, written: &[ast::Body], span: Span) -> Checked<Vec<Body>> {
        if let [only] = written {
            self.stage_body(only);
            return Ok(vec![self.take_body()]);
        }
        let mut parts: Vec<Inner> = self.each(written, |this, body| {
            let ((), part) = this.inner(|this| {
                this.stage_body(body);
                Ok(())
            })?;
            Ok(part)
        })?;
        let mut renames = vec![HashMap::new(); parts.len()];
        let names: Vec<String> = parts.iter().flat_map(|part| &part.entries).map(|entry| entry.name.clone()).collect();
        for name in names {
            if self.scope.find(&name).is_none() {
                let shared = self.attempt(|this| this.share_among(&name, &mut parts, &mut renames));
                match shared {
                    Some(var) => self.enter(var, span),
                    None => self.scope.spoil(&name),
                }
            }
        }
        for (part, renames) in parts.iter_mut().zip(&renames) {
            rename(&mut part.body, &|var: &mut VarId| *var = renames.get(var).copied().unwrap_or(*var));
        }
        Ok(parts.into_iter().map(|part| part.body).collect())
    }

    fn share_among(
        &mut self,
        name: &str,
        parts: &mut [Inner],
        renames: &mut [HashMap<VarId, VarId>],
    ) -> Checked<VarId> {
        let binder = |(at, part): (usize, &Inner)| {
            part.entries.iter().find(|entry| entry.name == name).map(|entry| Some((at, entry.value.clone()?)))
        };
        let binders: Option<Vec<(usize, Expr)>> = parts.iter().enumerate().filter_map(binder).collect();
        let (places, values): (Vec<usize>, Vec<Expr>) = binders.ok_or(REPORTED)?.into_iter().unzip();
        let base = self.common_base(&values, &format!("`{name}` in every part"))?;
        let shared = self.new_var(name, Ty { base, optional: values.iter().any(|value| value.ty.optional) });
        for (at, value) in places.into_iter().zip(values) {
            match value.as_var() {
                Some(var) if value.ty.base == base => drop(renames[at].insert(var, shared)),
                _ => parts[at].body.push(Cond::Bind(shared, self.convert(value, base))),
            }
        }
        Ok(shared)
    }
}
