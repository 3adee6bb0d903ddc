//! Where a scan's rows come from: a view of the group, or feeds that carry only the fields which are used.

use whilom_query::program::Change;
use whilom_query::value::scalar::Op;
use whilom_query::value::{ESCHATON, TypeId};

use super::Origin;
use super::flow::{Flow, Planner};
use super::goal::{Operand, Rows, Scan};
use crate::term::{Term, Var};
use crate::{Feed, Field, Shape};

/// Fields, each with the variable that holds it.
type Fields = [(Field, Var)];

impl Planner<'_> {
    /// The rows that match a scan's constants, with those of its variables that are live. For `at t` they are changes,
    /// and the variable that holds each one's tick is given too.
    pub fn read(&mut self, scan: usize, live: &[Var]) -> (Flow, Option<Var>) {
        let scan = self.tables.scans[scan].clone();
        let (mut fields, mut tests) = (vec![], vec![]);
        for &(field, operand) in &scan.args {
            let required = match operand {
                Operand::Const(word) => Term::constant(word),
                Operand::Var(var) if fields.iter().any(|&(_, known)| known == var) => Term::var(var),
                Operand::Var(var) => {
                    let repeats = scan.vars().filter(|&other| other == var).count() > 1;
                    fields.extend((live.contains(&var) || repeats || scan.rows == Rows::Ever).then_some((field, var)));
                    continue;
                }
            };
            let var = self.tables.fresh();
            fields.push((field, var));
            tests.push(Term::binary(Op::Eq, Term::var(var), required));
        }
        let changed = scan.needs().map(|_| self.tables.fresh());
        fields.extend(changed.map(|var| (Field::Tick, var)));
        let mut flow = match scan.rows {
            Rows::State => self.state(scan.ty, &fields),
            Rows::Log(change) => self.feed(scan.ty, Shape::Log(change), &fields),
            Rows::Lifetimes => self.lifetimes(scan.ty, &fields),
            Rows::Ever => self.ever(&scan, fields),
            Rows::AsOf(_) => self.feed(scan.ty, Shape::Changes, &fields),
        };
        tests.into_iter().for_each(|test| flow.test(test));
        (flow, changed)
    }

    fn feed(&mut self, ty: TypeId, shape: Shape, wanted: &Fields) -> Flow {
        // In one order, so that scans which use the same fields share a feed.
        let mut wanted = wanted.to_vec();
        wanted.sort_by_key(|&(field, _)| field);
        let (fields, vars) = wanted.into_iter().unzip();
        Flow::new(Origin::Feed(self.plan.feed(Feed { ty, shape, fields })), vars)
    }

    fn state(&mut self, ty: TypeId, fields: &Fields) -> Flow {
        let Some(&(_, node)) = self.plan.views.iter().find(|(view, _)| *view == ty) else {
            return self.feed(ty, Shape::State, fields);
        };
        let vars = self.columns(self.program.ty(ty).columns.len(), fields);
        Flow::rows(node, &vars, &[])
    }

    /// A variable for each of the leading columns.
    fn columns(&mut self, count: usize, fields: &Fields) -> Vec<Var> {
        let known = |at: usize| fields.iter().find(|(field, _)| *field == Field::Column(at)).map(|&(_, var)| var);
        (0..count).map(|at| known(at).unwrap_or_else(|| self.tables.fresh())).collect()
    }

    fn lifetimes(&mut self, ty: TypeId, fields: &Fields) -> Flow {
        let (ends, others): (Vec<_>, Vec<_>) = fields.iter().partition(|(field, _)| *field == Field::Tick);
        let mut lasting = self.feed(ty, Shape::State, &others);
        ends.iter().for_each(|&(_, end)| lasting.bind(end, Term::constant(ESCHATON)));
        let ended = self.feed(ty, Shape::Log(Change::End), fields);
        self.union(&[lasting, ended], &vars_of(fields))
    }

    fn ever(&mut self, scan: &Scan, mut fields: Vec<(Field, Var)>) -> Flow {
        let def = self.program.ty(scan.ty);
        // A row counts even where its identity is matched by `_`.
        for column in (0..def.identity()).map(Field::Column) {
            if fields.iter().all(|&(field, _)| field != column) {
                fields.push((column, self.tables.fresh()));
            }
        }
        let vars = vars_of(&fields);
        let held = if fields.iter().all(|&(field, _)| field < Field::Column(def.identity())) {
            self.feed(scan.ty, Shape::Log(Change::Start), &fields)
        } else {
            // With their ticks, comings are not cancelled by goings, and only comings are in demand.
            fields.push((Field::Tick, self.tables.fresh()));
            let changes = self.feed(scan.ty, Shape::Changes, &fields);
            self.distinct(&[changes], &vars_of(&fields))
        };
        self.distinct(&[held], &vars)
    }
}

fn vars_of(fields: &Fields) -> Vec<Var> {
    fields.iter().map(|&(_, var)| var).collect()
}
