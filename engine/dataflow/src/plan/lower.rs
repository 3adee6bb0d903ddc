//! Rewrites a clause's conditions as goals.

use hashbrown::HashMap;
use whilom_query::program::{
    Aggregate, Arg, Atom, Change, Choice, Chooser, Clause, Cond, Expr, Fold, Kind, Program, Read, VarId,
};
use whilom_query::value::scalar::Op;
use whilom_query::value::{Base, TypeId};

use super::alive::{Alive, Known};
use super::goal::{Goal, Operand, Reduce, Rows, Scan, Tables};
use super::reads::Fetch;
use crate::Field;
use crate::pipeline::{Action, Step};
use crate::reducer::{Order, Reducer};
use crate::term::{Form, Term, Var};

/// A clause's goals, in the order written.
pub fn lower(program: &Program, alive: &Alive, clause: &Clause) -> (Tables, Vec<Goal>) {
    let tables = Tables { vars: clause.vars.clone(), scans: vec![] };
    let mut lowering = Lowering { program, alive, tables, goals: vec![], seen: Seen::default() };
    let goals = lowering.body(&clause.body);
    (lowering.tables, goals)
}

pub struct Lowering<'a> {
    pub program: &'a Program,
    alive: &'a Alive<'a>,
    pub tables: Tables,
    /// Of the body in hand.
    pub goals: Vec<Goal>,
    pub seen: Seen,
}

/// What the conditions to the left have established.
#[derive(Clone, Default)]
pub struct Seen {
    pub alive: Known,
    /// The scan that has the row of the existent in a variable, and so can give its features with no join.
    pub rows: HashMap<(Var, TypeId), usize>,
    /// Reads that have been joined in, with the variables that say whether a row was found and what it holds.
    pub fetched: Vec<(Fetch, [Var; 2])>,
}

impl Lowering<'_> {
    fn body(&mut self, body: &[Cond]) -> Vec<Goal> {
        let outside = (std::mem::take(&mut self.goals), self.seen.clone());
        for cond in body {
            self.cond(cond);
            self.alive.learn(cond, &mut self.seen.alive);
        }
        self.seen = outside.1;
        std::mem::replace(&mut self.goals, outside.0)
    }

    fn cond(&mut self, cond: &Cond) {
        let goal = match cond {
            Cond::Atom(atom) => return self.atom(atom),
            Cond::Aggregate(aggregate) => return self.aggregate(aggregate),
            Cond::Choice(choice) => self.choice(choice),
            Cond::Bind(var, expr) => Goal::bind(var.index(), self.term(expr)),
            Cond::Test(expr) => return self.test(expr),
            Cond::Range { var, bounds, inclusive } => {
                self.step(*var, Action::Range { inclusive: *inclusive }, &**bounds)
            }
            Cond::List(var, items) => self.step(*var, Action::List, items),
            Cond::Not(body) => reduce(Reducer::Absent, self.body(body), vec![], vec![]),
            Cond::Any { branches, binds, first } => Goal::Any {
                branches: branches.iter().map(|branch| self.body(branch)).collect(),
                binds: binds.iter().map(|var| var.index()).collect(),
                first: *first,
            },
        };
        self.goals.push(goal);
    }

    fn step(&mut self, var: VarId, action: Action, exprs: &[Expr]) -> Goal {
        Goal::Step(Some(var.index()), Step { action, terms: self.terms(exprs) })
    }

    fn test(&mut self, expr: &Expr) {
        // Split, the sides of `&&` can each become a join key.
        if let whilom_query::program::Node::And(both) = &expr.node {
            return both.iter().for_each(|side| self.test(side));
        }
        let term = self.term(expr);
        self.goals.push(if term.reads_now() { Goal::Now(term) } else { Goal::test(term) });
    }

    fn atom(&mut self, atom: &Atom) {
        let mut args: Vec<_> = atom.args.iter().enumerate().map(|(at, arg)| (Field::Column(at), arg)).collect();
        let mut mask = 0;
        let rows = match &atom.read {
            Read::State => Rows::State,
            Read::Inside(..) => unreachable!("the checker gives a view no `inside`"),
            Read::Event(_) => unreachable!("the checker gives a view no event without `at`"),
            Read::Past(change, tick) => {
                args.push((Field::Tick, tick));
                if let Change::Update(columns) = change {
                    mask = *columns;
                }
                Rows::Log(if mask == 0 { *change } else { Change::Update(0) })
            }
            Read::AsOf(tick) => Rows::AsOf(self.finished_tick(tick)),
            Read::Ever => Rows::Ever,
            Read::During(start, end) => {
                args.extend([(Field::Since, start), (Field::Tick, end)]);
                Rows::Lifetimes
            }
        };
        let scan = self.scan(atom.ty, rows, &args);
        if mask != 0 {
            self.test_mask(scan, mask);
        }
    }

    /// Adds a scan. An argument is computed before it, or tested after it if it reads what the scan binds.
    fn scan(&mut self, ty: TypeId, rows: Rows, args: &[(Field, &Arg)]) -> usize {
        let (mut operands, mut own, mut late) = (vec![], vec![], vec![]);
        for &(field, arg) in args {
            let operand = match arg {
                Arg::Any => continue,
                Arg::Bind(var) => {
                    own.push(*var);
                    Operand::Var(var.index())
                }
                Arg::Is(expr) if expr.as_var().is_none() && reads_any(expr, &own) => {
                    let var = self.tables.fresh();
                    late.push((var, expr));
                    Operand::Var(var)
                }
                Arg::Is(expr) => {
                    let term = self.term(expr);
                    self.operand(term)
                }
            };
            operands.push((field, operand));
        }
        let scan = self.add_scan(Scan { ty, rows, args: operands, features: false });
        for (var, expr) in late {
            let test = Term::binary(Op::Eq, Term::var(var), self.term(expr));
            self.goals.push(Goal::test(test));
        }
        scan
    }

    pub fn add_scan(&mut self, scan: Scan) -> usize {
        let index = self.tables.scans.len();
        if let (Kind::Existent, Rows::State | Rows::Lifetimes, Some(&(Field::Column(0), Operand::Var(id)))) =
            (&self.program.ty(scan.ty).kind, scan.rows, scan.args.first())
        {
            self.seen.rows.insert((id, scan.ty), index);
        }
        self.tables.scans.push(scan);
        self.goals.push(Goal::Scan(index));
        index
    }

    fn test_mask(&mut self, scan: usize, mask: u64) {
        let changed = self.tables.fresh();
        self.tables.scans[scan].args.push((Field::Mask, Operand::Var(changed)));
        let common = Term::binary(Op::BitAnd, Term::var(changed), Term::constant(mask as i64 & ((1 << 62) - 1)));
        self.goals.push(Goal::test(Term::binary(Op::Ne, common.or_none(), Term::constant(0))));
    }

    /// Binds the tick of `at t`, and holds the solution back until that tick has come.
    fn finished_tick(&mut self, tick: &Expr) -> Var {
        let term = self.term(tick);
        let tick = self.bound(term);
        self.goals.push(Goal::Now(Term::binary(Op::Le, Term::var(tick), Term::new(Form::Now, []))));
        tick
    }

    pub fn operand(&mut self, term: Term) -> Operand {
        if let Form::Const(word) = term.form { Operand::Const(word) } else { Operand::Var(self.bound(term)) }
    }

    /// A variable with a term's value.
    fn bound(&mut self, term: Term) -> Var {
        term.as_var().unwrap_or_else(|| {
            let var = self.tables.fresh();
            self.goals.push(Goal::bind(var, term));
            var
        })
    }

    fn aggregate(&mut self, aggregate: &Aggregate) {
        let guard = aggregate.guard.map(|guard| Goal::test(Term::var(guard.index())));
        let body = guard.into_iter().chain(self.body(&aggregate.body)).collect();
        let values: Vec<_> = aggregate.value.iter().map(|var| var.index()).collect();
        let float = values.iter().any(|&var| self.tables.vars[var].ty.base == Base::Float);
        let reducer = match aggregate.fold {
            Fold::Count => Reducer::Count,
            Fold::CountDistinct => Reducer::CountDistinct,
            Fold::Sum | Fold::Avg => Reducer::Sum { float, mean: aggregate.fold == Fold::Avg },
            Fold::Median => Reducer::Median { float },
            Fold::Min | Fold::Max => Reducer::Extreme(self.order(&values, aggregate.fold == Fold::Max)),
        };
        let status = matches!(reducer, Reducer::Sum { .. } | Reducer::Median { .. }).then(|| self.tables.fresh());
        self.goals.push(reduce(reducer, body, values, [aggregate.out.index()].into_iter().chain(status).collect()));
        self.goals.extend(status.map(|status| Goal::test(Term::new(Form::Check, [Term::var(status)]))));
    }

    fn choice(&mut self, choice: &Choice) -> Goal {
        let Chooser::Best { score, greatest, keep } = choice.rule else {
            unreachable!("the checker gives a view no `pick`, `pair` or `assign`")
        };
        let results: Vec<_> = choice.binds.iter().map(|var| var.index()).collect();
        let values = [&[score.index()], &results[..]].concat();
        let reducer = Reducer::Best { order: self.order(&values, greatest), counted: keep.is_some() };
        let body = self.body(&choice.body);
        Goal::Reduce(Box::new(Reduce { reducer, body, values, results, keep: keep.map(VarId::index) }))
    }

    fn order(&self, vars: &[Var], greatest_first: bool) -> Order {
        Order { types: vars.iter().map(|&var| self.tables.vars[var].ty).collect(), greatest_first }
    }
}

pub fn reduce(reducer: Reducer, body: Vec<Goal>, values: Vec<Var>, results: Vec<Var>) -> Goal {
    Goal::Reduce(Box::new(Reduce { reducer, body, values, results, keep: None }))
}

fn reads_any(expr: &Expr, vars: &[VarId]) -> bool {
    let mut found = false;
    expr.each_var(&mut |var| found |= vars.contains(&var));
    found
}
