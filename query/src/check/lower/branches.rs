//! `or`, `else` and `def`: branches that are lowered apart, and then made to bind the same variables.

use hashbrown::HashMap;

use super::arguments::place;
use super::rename::rename;
use super::scope::{Ended, Entry, Given, Inner};
use super::{Checked, Lower, REPORTED, refuse};
use crate::program::{Cond, Expr, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, When};
use crate::value::Ty;
use crate::value::scalar::Op;

/// A variable that every branch binds: its name there, and outside.
type Export<'a> = (&'a str, &'a str);

/// What a call does with one parameter of a `def`.
enum Passed<'a> {
    Value(Given),
    /// The `def` binds this new variable.
    Binds(&'a str),
    /// The `def` binds it, and it must equal this, which uses what the same call binds.
    Tests(&'a ast::Expr),
    Anything,
}

fn entry<'b>(branch: &'b Inner, name: &str) -> Option<&'b Entry> {
    branch.entries.iter().find(|entry| entry.name == name)
}

impl Lower<'_> {
    pub(super) fn alternatives(
        &mut self,
        bodies: &[ast::Body],
        first: bool,
        span: Span,
        lower: fn(&mut Self, &[ast::Cond]),
    ) -> Checked<()> {
        self.at_most(bodies.len(), "branches in one chain")?;
        let mut branches = self.each(bodies, |this, body| {
            let ((), branch) = this.inner(|this| {
                lower(this, body);
                Ok(())
            })?;
            Ok(branch)
        })?;
        let is_shared = |name: &&String| branches.iter().all(|branch| entry(branch, name).is_some());
        let shared: Vec<String> =
            branches[0].entries.iter().map(|entry| &entry.name).filter(is_shared).cloned().collect();
        let exports: Vec<Export> = shared.iter().map(|name| (&**name, &**name)).collect();
        for (var, name) in self.merge(&mut branches, &exports, first)?.into_iter().zip(&shared) {
            self.may_bind(name, span)?;
            self.enter(var, span);
        }
        for mut branch in branches {
            branch.entries.retain(|entry| !shared.contains(&entry.name));
            self.scope.retire(branch.entries, branch.locals);
        }
        Ok(())
    }

    /// Adds the condition, and gives its variable for each export.
    fn merge(&mut self, branches: &mut [Inner], exports: &[Export], first: bool) -> Checked<Vec<VarId>> {
        let mut renames = vec![HashMap::new(); branches.len()];
        let mut binds = vec![];
        for (inside, outside) in exports {
            let values = branches.iter().map(|branch| entry(branch, inside)?.value.clone());
            let values: Vec<Expr> = values.collect::<Option<_>>().ok_or(REPORTED)?;
            let base = self.common_base(&values, &format!("`{inside}` in every branch"))?;
            let out = self.new_var(outside, Ty { base, optional: values.iter().any(|value| value.ty.optional) });
            for ((branch, renames), value) in branches.iter_mut().zip(&mut renames).zip(values) {
                match value.as_var() {
                    Some(var) if value.ty.base == base => drop(renames.insert(var, out)),
                    _ => branch.body.push(Cond::Bind(out, self.convert(value, base))),
                }
            }
            binds.push(out);
        }
        for (branch, renames) in branches.iter_mut().zip(&renames) {
            let new_name = |var: &mut VarId| *var = renames.get(var).copied().unwrap_or(*var);
            rename(&mut branch.body, &new_name);
            branch.ended.iter_mut().for_each(|ended| new_name(&mut ended.var));
        }
        let in_all = |ended: &&Ended| branches.iter().all(|branch| branch.ended.contains(ended));
        self.scope.ended.extend(branches[0].ended.iter().filter(in_all));
        let branches = branches.iter_mut().map(|branch| std::mem::take(&mut branch.body)).collect();
        self.emit(Cond::Any { branches, binds: binds.clone(), first });
        Ok(binds)
    }

    /// If it `leads` a stage, each clause is lowered as a stage's body.
    pub(super) fn expand_def(&mut self, def: usize, atom: &ast::Atom, leads: bool, span: Span) -> Checked<()> {
        let (clauses, name) = (&self.program.names.defs[def], &atom.name.text);
        if !atom.suffixes.is_empty() || !matches!(atom.when, When::Present) {
            let message = format!("`{name}` is a `def`, so it has no events and no history");
            return refuse(span, message, format!("make it a `view {name}`"));
        }
        self.at_most(clauses.len(), "clauses of one `def`")?;
        let parameters: Vec<&str> = clauses[0].parameters.iter().map(|parameter| &*parameter.text).collect();
        let (before, passed) = (self.out.len(), self.pass_arguments(name, &parameters, &atom.args)?);
        if leads && self.out.len() > before {
            let message = format!("a stage that begins with `{name}` can give it only variables and constants");
            return refuse(span, message, "give it a new variable, and compare that afterwards");
        }
        let lower = if leads { Self::stage_body } else { Self::conditions };
        let mut branches = self.each(clauses, |this, clause| this.def_clause(clause, &passed, lower))?;
        let keys: Vec<String> = (0..parameters.len()).map(|at| format!("parameter {}", at + 1)).collect();
        let (mut exports, mut uses) = (vec![], vec![]);
        for (at, passed) in &passed {
            let is_bound = branches.iter().all(|branch| entry(branch, &keys[*at]).is_some());
            match passed {
                Passed::Value(_) => continue,
                Passed::Anything if !is_bound => continue,
                _ if !is_bound => {
                    let message = format!("`{name}` does not bind its parameter `{}` in every clause", parameters[*at]);
                    return refuse(span, message, "bind that argument to the left of the call");
                }
                Passed::Binds(outside) => exports.push((&*keys[*at], *outside)),
                _ => exports.push((&*keys[*at], "")),
            }
            uses.push(passed);
        }
        for (var, passed) in self.merge(&mut branches, &exports, false)?.into_iter().zip(uses) {
            match passed {
                Passed::Binds(outside) => self.may_bind(outside, span).map(|()| self.enter(var, span))?,
                Passed::Tests(arg) => {
                    let sides =
                        vec![self.read_var(var, arg.span), self.expr(arg, Some(self.vars[var.index()].ty.base))?];
                    self.emit(Cond::Test(self.compare(Op::Eq, sides, arg.span)?));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// One for each parameter, in the order written and then those that are left out.
    fn pass_arguments<'a>(
        &mut self,
        def: &str,
        parameters: &[&str],
        args: &'a [ast::Arg],
    ) -> Checked<Vec<(usize, Passed<'a>)>> {
        let mut fresh: Vec<&str> = vec![];
        let mut passed = self.each(place(def, parameters, args)?, |this, (at, ast::Arg { value, .. })| {
            let passed = match this.scope.unbound(value) {
                _ if value.is_wildcard() => Passed::Anything,
                _ if value.uses(&|name| fresh.contains(&name)) => Passed::Tests(value),
                Some(name) => {
                    fresh.push(name);
                    Passed::Binds(name)
                }
                None => Passed::Value(this.pass(value)?),
            };
            Ok((at, passed))
        })?;
        let missing: Vec<usize> =
            (0..parameters.len()).filter(|at| passed.iter().all(|given| given.0 != *at)).collect();
        passed.extend(missing.into_iter().map(|at| (at, Passed::Anything)));
        Ok(passed)
    }
}

impl<'p> Lower<'p> {
    /// A clause as a branch, whose entries are the parameters that it binds, named by their positions.
    fn def_clause(
        &mut self,
        clause: &'p ast::Definition<ast::Body>,
        passed: &[(usize, Passed)],
        lower: fn(&mut Self, &[ast::Cond]),
    ) -> Checked<Inner> {
        let given = passed.iter().filter_map(|(at, passed)| match passed {
            Passed::Value(value) => Some((&clause.parameters[*at], value.clone())),
            _ => None,
        });
        let (((), bound), branch) =
            self.inner(|this| Ok(this.expand(given.collect(), &clause.parameters, |this| lower(this, &clause.body))))?;
        let entries = clause.parameters.iter().enumerate().filter_map(|(at, parameter)| {
            let entry = bound.iter().find(|entry| entry.named && entry.name == parameter.text)?;
            Some(Entry { name: format!("parameter {}", at + 1), ..entry.clone() })
        });
        Ok(Inner { entries: entries.collect(), ..branch })
    }
}
