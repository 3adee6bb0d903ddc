//! Rewrites expressions as terms, taking their features and lookups out as goals.
//!
//! Those goals cannot fail and keep each solution exactly once, so they may run even where the read stands in a branch
//! that is not taken. Whatever can go wrong is left in the term.

use whilom_query::program::{Expr, Feature, Node, Var as Named};
use whilom_query::value::scalar::Op;
use whilom_query::value::{ESCHATON, NONE, Ty, TypeId};

use super::alive::is_alive;
use super::goal::{Goal, Operand, Rows, Scan};
use super::lower::{Lowering, reduce};
use crate::Field;
use crate::reducer::{Order, Reducer};
use crate::term::{Form, Missing, Term, Var};

/// One field of the row that has some keys.
#[derive(Clone, PartialEq)]
pub struct Fetch {
    ty: TypeId,
    rows: Rows,
    columns: Vec<usize>,
    keys: Vec<Term>,
    field: Field,
    missing: Missing,
}

impl Lowering<'_> {
    pub fn terms(&mut self, exprs: &[Expr]) -> Vec<Term> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    pub fn term(&mut self, expr: &Expr) -> Term {
        let types = || expr.children().iter().map(|child| child.ty).collect();
        let form = match &expr.node {
            Node::Const(word) => Form::Const(*word),
            Node::Var(var) => Form::Var(var.index()),
            Node::Now => Form::Now,
            Node::Apply(op, _) => Form::Apply(*op, types()),
            Node::If(_) => Form::If,
            Node::And(_) => Form::And,
            Node::Or(_) => Form::Or,
            Node::Otherwise(_) => Form::Otherwise,
            Node::Noise(_) => Form::Noise(types()),
            Node::Require(demand, _, message) => Form::Require(*demand, message.clone()),
            Node::Feature(ty, feature, reference) => return self.feature(*ty, *feature, reference),
            Node::Lookup { ty, keys, column } => return self.lookup(*ty, keys, *column),
            Node::Draw(..) | Node::Extern(..) => unreachable!("the checker gives a view no draws or calls to the host"),
        };
        Term { form, args: self.terms(expr.children()) }
    }

    fn lookup(&mut self, ty: TypeId, keys: &[Expr], column: usize) -> Term {
        let def = self.program.ty(ty);
        let columns = def.key().map_or_else(|| (0..keys.len()).collect(), <[usize]>::to_vec);
        let missing = Missing::Gives(def.columns[column].default.unwrap_or(NONE));
        let keys = self.terms(keys);
        self.fetch(Fetch { ty, rows: Rows::State, columns, keys, field: Field::Column(column), missing })
    }

    fn feature(&mut self, ty: TypeId, feature: Feature, reference: &Expr) -> Term {
        let field = match feature {
            Feature::Column(column) => Field::Column(column),
            Feature::Start => Field::Since,
            Feature::End => Field::Tick,
        };
        let alive = is_alive(reference, ty, &self.seen.alive);
        let id = self.term(reference);
        if alive && feature == Feature::End {
            let is_none = Term::binary(Op::Eq, id, Term::constant(NONE));
            return Term::new(Form::If, [is_none, Term::constant(NONE), Term::constant(ESCHATON)]);
        }
        if let Some(id) = id.as_var() {
            if alive && !self.tables.vars[id].ty.optional && !self.seen.rows.contains_key(&(id, ty)) {
                let args = vec![(Field::Column(0), Operand::Var(id))];
                self.add_scan(Scan { ty, rows: Rows::State, args, features: true });
            }
            if let Some(&scan) = self.seen.rows.get(&(id, ty)) {
                return self.field_of(scan, id, field);
            }
        }
        let rows = if alive { Rows::State } else { Rows::Lifetimes };
        self.fetch(Fetch { ty, rows, columns: vec![0], keys: vec![id], field, missing: Missing::Unstarted(ty) })
    }

    /// Has the scan of an existent give one more field.
    fn field_of(&mut self, scan: usize, id: Var, field: Field) -> Term {
        match self.tables.scans[scan].args.iter().find(|(known, _)| *known == field) {
            Some((_, Operand::Var(var))) => return Term::var(*var),
            Some((_, Operand::Const(word))) => return Term::constant(*word),
            None => {}
        }
        let var = self.tables.fresh();
        let owner = &self.tables.vars[id].name;
        if let Field::Column(column) = field
            && !owner.is_empty()
        {
            let column = &self.program.ty(self.tables.scans[scan].ty).columns[column];
            let name = format!("{owner}.{}", column.name);
            self.tables.vars[var] = Named { name, ty: column.ty };
        }
        self.tables.scans[scan].args.push((field, Operand::Var(var)));
        Term::var(var)
    }

    fn fetch(&mut self, fetch: Fetch) -> Term {
        let known = self.seen.fetched.iter().find(|(known, _)| *known == fetch).map(|(_, results)| *results);
        let results = known.unwrap_or_else(|| self.join_in(&fetch));
        self.seen.fetched.extend(known.is_none().then(|| (fetch.clone(), results)));
        Term::new(Form::Fetched(fetch.missing), results.map(Term::var).into_iter().chain(fetch.keys))
    }

    /// Adds the goal that binds whether the row is found, and its field.
    fn join_in(&mut self, fetch: &Fetch) -> [Var; 2] {
        let [field, found, value] = [(); 3].map(|()| self.tables.fresh());
        let keys = fetch.columns.iter().zip(&fetch.keys);
        let mut args: Vec<_> =
            keys.map(|(&at, key)| (Field::Column(at), self.operand(key.clone().or_none()))).collect();
        if fetch.rows == Rows::Lifetimes && self.program.tree.comes_back(fetch.ty) {
            let last = self.last_end(fetch, args.clone());
            if fetch.field == Field::Tick {
                let is_found = Term::binary(Op::Ne, Term::var(last), Term::constant(NONE));
                self.goals.push(Goal::bind(found, is_found));
                return [found, last];
            }
            args.push((Field::Tick, Operand::Var(last)));
        }
        args.push((fetch.field, Operand::Var(field)));
        self.tables.scans.push(Scan { ty: fetch.ty, rows: fetch.rows, args, features: false });
        let body = vec![Goal::Scan(self.tables.scans.len() - 1)];
        self.goals.push(reduce(Reducer::Only, body, vec![field], vec![found, value]));
        [found, value]
    }

    /// A child has a stretch for each time that it has had a row. This binds the end of its last.
    fn last_end(&mut self, fetch: &Fetch, mut args: Vec<(Field, Operand)>) -> Var {
        let [end, last] = [(); 2].map(|()| self.tables.fresh());
        args.push((Field::Tick, Operand::Var(end)));
        self.tables.scans.push(Scan { ty: fetch.ty, rows: fetch.rows, args, features: false });
        let latest = Reducer::Extreme(Order { types: vec![Ty::INT], greatest_first: true });
        self.goals.push(reduce(latest, vec![Goal::Scan(self.tables.scans.len() - 1)], vec![end], vec![last]));
        last
    }
}
