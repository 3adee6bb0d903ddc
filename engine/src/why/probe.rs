//! Solves pieces of one statement in one scene of the past.

use std::collections::BTreeMap;

use whilom_query::plan::Problem;
use whilom_query::program::{Arg, Body, Cond, Expr, Node, Read, Var, VarId};
use whilom_query::source::{Sources, Span};
use whilom_query::value::scalar::Op;
use whilom_query::value::{Ty, Word};

use super::Inquiry;
use crate::error::{Error, ErrorKind};
use crate::exec::Solver;
use crate::table::{Rows, sorted_rows};
use crate::world::Vantage;

/// The values of some variables.
pub(super) type Binding = BTreeMap<VarId, Word>;

/// Bindings of the same variables.
#[derive(Clone)]
pub(super) struct Solutions {
    pub vars: Vec<VarId>,
    pub rows: Rows,
}

impl Solutions {
    pub fn one(binding: &Binding) -> Solutions {
        let rows = Rows::from_columns(binding.values().map(|&word| vec![word]).collect(), 1);
        Solutions { vars: binding.keys().copied().collect(), rows }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Binding> + '_ {
        (0..self.len()).map(|row| self.vars.iter().copied().zip(self.rows.row(row)).collect())
    }

    pub fn first(&self) -> Option<Binding> {
        self.iter().next()
    }

    pub fn column(&self, var: VarId) -> &[Word] {
        self.rows.column(self.vars.iter().position(|&it| it == var).expect("the variable is bound"))
    }

    /// Drops each that is the same as the one before.
    pub fn distinct(mut self) -> Solutions {
        self.rows =
            self.rows.gather(&self.rows.positions(|row| row == 0 || self.rows.row(row) != self.rows.row(row - 1)));
        self
    }
}

pub(super) struct Probe<'a, 'w> {
    pub inquiry: &'a mut Inquiry<'w>,
    pub vantage: Vantage,
    pub sources: &'a Sources,
    /// The statement's, and then those that have been added.
    pub vars: Vec<Var>,
    pub span: Span,
}

pub(super) fn bound_by(body: &[Cond]) -> Vec<VarId> {
    let mut seen = hashbrown::HashSet::new();
    body.iter().flat_map(Cond::binds).filter(|&var| seen.insert(var)).collect()
}

/// A binding without what these conditions bind.
pub(super) fn before(body: &[Cond], binding: &Binding) -> Binding {
    let bound = bound_by(body);
    binding.iter().filter(|(var, _)| !bound.contains(var)).map(|(&var, &word)| (var, word)).collect()
}

impl Probe<'_, '_> {
    pub fn temporary(&mut self, ty: Ty) -> VarId {
        self.vars.push(Var { name: String::new(), ty });
        VarId(self.vars.len() as u32 - 1)
    }

    fn expr(&self, node: Node, ty: Ty) -> Expr {
        Expr { node, ty, span: self.span }
    }

    /// The solutions that extend `from` and agree with `pins`, smallest first, each as often as it comes.
    pub fn solve(&mut self, body: &[Cond], from: &Solutions, pins: &Binding) -> Result<Solutions, Error> {
        let Solutions { vars: mut inputs, mut rows } = from.clone();
        let agrees = |row| {
            from.vars
                .iter()
                .enumerate()
                .all(|(at, var)| pins.get(var).is_none_or(|&it| from.rows.column(at)[row] == it))
        };
        rows.retain(agrees);
        let (pinned, keys) = self.pinned(body, pins);
        for var in keys {
            inputs.push(var);
            rows = rows.with_constant(pins[&var]);
        }
        let mut outputs = [&from.vars[..], &bound_by(body)].concat();
        outputs.sort_unstable();
        outputs.dedup();
        let problem = Problem {
            vars: self.vars.clone(),
            inputs,
            body: pinned,
            outputs: outputs.clone(),
            counted: true,
            span: self.span,
            ..Problem::default()
        };
        let mut solver = Solver::new(&self.inquiry.program, problem);
        let found = self.inquiry.archive.look(self.vantage, &solver.reads.clone(), |scene| {
            solver.solve_from(scene, &rows.columns(..), rows.len())
        })?;
        let rows = found.map_err(|trouble| trouble.within(self.sources, self.span, Some(self.vantage.tick)))?;
        Ok(self.sorted_by(Solutions { vars: outputs.clone(), rows }, &outputs))
    }

    /// The solutions that agree with all that is known, which may include what the body binds.
    pub fn solve_knowing(&mut self, body: &[Cond], known: &Binding) -> Result<Solutions, Error> {
        self.solve(body, &Solutions::one(&before(body, known)), known)
    }

    pub fn sorted_by(&self, solutions: Solutions, vars: &[VarId]) -> Solutions {
        if vars.is_empty() || solutions.len() < 2 {
            return solutions;
        }
        let types: Vec<Ty> = vars.iter().map(|var| self.vars[var.index()].ty).collect();
        let columns: Vec<&[Word]> = vars.iter().map(|&var| solutions.column(var)).collect();
        let order = sorted_rows(&columns, &types, solutions.len(), &self.inquiry.program.vocabulary);
        Solutions { rows: solutions.rows.gather(&order), ..solutions }
    }

    /// A body in which each pinned variable is tested where it is bound. One that an atom binds becomes a key, and is
    /// listed, since it must then be an input.
    fn pinned(&self, body: &[Cond], pins: &Binding) -> (Body, Vec<VarId>) {
        let (mut pinned, mut keys) = (vec![], vec![]);
        let read = |var: VarId| self.expr(Node::Var(var), self.vars[var.index()].ty);
        for mut cond in body.iter().cloned() {
            if let Cond::Atom(atom) = &mut cond {
                let ticks = match &mut atom.read {
                    Read::Past(_, tick) => vec![tick],
                    Read::During(start, end) => vec![start, end],
                    _ => vec![],
                };
                for arg in atom.args.iter_mut().chain(ticks) {
                    if let Arg::Bind(var) = *arg
                        && pins.contains_key(&var)
                    {
                        keys.push(var);
                        *arg = Arg::Is(read(var));
                    }
                }
            }
            let tests = cond.binds().into_iter().filter_map(|var| {
                let wanted = self.expr(Node::Const(*pins.get(&var)?), self.vars[var.index()].ty.or_none());
                Some(Cond::Test(self.expr(Node::Apply(Op::Eq, vec![read(var), wanted]), Ty::BOOL)))
            });
            pinned.push(cond);
            pinned.extend(tests);
        }
        (pinned, keys)
    }

    /// An expression's value, unless it needs what is not known or is an error there.
    pub fn value(&mut self, expr: &Expr, known: &Binding) -> Result<Option<Word>, Error> {
        let (mut given, mut is_known) = (Binding::new(), true);
        expr.each_var(&mut |var| match known.get(&var) {
            Some(&word) => _ = given.insert(var, word),
            None => is_known = false,
        });
        match expr.node {
            _ if !is_known => return Ok(None),
            Node::Const(word) => return Ok(Some(word)),
            Node::Var(var) => return Ok(Some(given[&var])),
            _ => {}
        }
        let out = self.temporary(expr.ty);
        let found = self.solve_knowing(&[Cond::Bind(out, expr.clone())], &given);
        self.vars.pop();
        match found {
            Err(error) if error.kind() == ErrorKind::Run => Ok(None),
            found => Ok(found?.column(out).first().copied()),
        }
    }

    /// `a = Ada (3)`, for these variables.
    pub fn show(&mut self, vars: &[VarId], binding: &Binding) -> String {
        let some = vars.iter().filter_map(|&var| Some((var, *binding.get(&var)?))).collect();
        self.inquiry.bindings(&self.vars, &some)
    }
}
