//! Views evaluated from scratch, a row at a time and left to right, as the language describes them.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use whilom_query::program::{
    Aggregate, Arg, Atom, Choice, Chooser, Cond, Derivation, Expr, Feature, Fold, Kind, Node, Read, Var, VarId,
};
use whilom_query::value::word::{from_float, to_float};
use whilom_query::value::{Base, ExactSum, NONE, Tick, Ty, TypeId, Word, random, scalar};

use crate::history::{History, Row, Tables};

/// The value of each variable.
type Solution = Vec<Word>;

/// Every view as of a tick, and the views for which some row has an error.
pub fn views(history: &History, now: Tick, seed: u64) -> (Tables, BTreeSet<TypeId>) {
    let (mut tables, mut faulty) = (Tables::new(), BTreeSet::new());
    for derivation in &history.program.derivations {
        let Derivation::Views { views, .. } = derivation else { continue };
        loop {
            let mut next = tables.clone();
            for &view in views {
                let Kind::View(clauses) = &history.program.ty(view).kind else { panic!("not a view") };
                let mut oracle = Oracle { history, views: &tables, now, seed, vars: &[], failed: false };
                let mut rows = BTreeSet::new();
                for clause in clauses {
                    oracle.vars = &clause.vars;
                    let solutions = oracle.body(&clause.body, &vec![NONE; clause.vars.len()]);
                    rows.extend(solutions.iter().map(|solution| project(solution, &clause.outputs)));
                }
                next.insert(view, rows);
                faulty.retain(|&other| other != view);
                faulty.extend(oracle.failed.then_some(view));
            }
            if std::mem::replace(&mut tables, next) == tables {
                break;
            }
        }
    }
    (tables, faulty)
}

fn project(solution: &Solution, vars: &[VarId]) -> Row {
    vars.iter().map(|var| solution[var.index()]).collect()
}

fn with(solution: &Solution, var: VarId, word: Word) -> Solution {
    let mut solution = solution.clone();
    solution[var.index()] = word;
    solution
}

fn distinct(mut solutions: Vec<Solution>, vars: &[VarId]) -> Vec<Solution> {
    let mut seen = BTreeSet::new();
    solutions.retain(|solution| seen.insert(project(solution, vars)));
    solutions
}

struct Oracle<'a> {
    history: &'a History,
    views: &'a Tables,
    now: Tick,
    seed: u64,
    vars: &'a [Var],
    failed: bool,
}

impl Oracle<'_> {
    fn body(&mut self, body: &[Cond], start: &Solution) -> Vec<Solution> {
        body.iter().fold(vec![start.clone()], |solutions, cond| {
            solutions.iter().flat_map(|solution| self.cond(cond, solution).unwrap_or_default()).collect()
        })
    }

    fn cond(&mut self, cond: &Cond, at: &Solution) -> Option<Vec<Solution>> {
        let holds = |holds: bool| if holds { vec![at.clone()] } else { vec![] };
        Some(match cond {
            Cond::Atom(atom) => self.atom(atom, at)?,
            Cond::Bind(var, expr) => vec![with(at, *var, self.eval(expr, at)?)],
            Cond::Test(expr) => holds(self.eval(expr, at)? == 1),
            Cond::Range { var, bounds, inclusive } => {
                let words = self.all(&**bounds, at).filter(|words| !words.contains(&NONE))?;
                let ints = (words[0]..words[1] + i64::from(*inclusive)).step_by(words[2] as usize);
                ints.map(|int| with(at, *var, int)).collect()
            }
            Cond::List(var, items) => {
                BTreeSet::from_iter(self.all(items, at)?).into_iter().map(|word| with(at, *var, word)).collect()
            }
            Cond::Not(body) => holds(self.body(body, at).is_empty()),
            Cond::Any { branches, binds, first } => {
                let each = branches.iter().map(|branch| self.body(branch, at)).filter(|found| !found.is_empty());
                distinct(each.take(if *first { 1 } else { usize::MAX }).flatten().collect(), binds)
            }
            Cond::Aggregate(aggregate) => vec![with(at, aggregate.out, self.aggregate(aggregate, at)?)],
            Cond::Choice(choice) => self.choice(choice, at),
        })
    }

    fn atom(&mut self, atom: &Atom, at: &Solution) -> Option<Vec<Solution>> {
        let (history, ty, now) = (self.history, atom.ty, self.now);
        let rows: Vec<Row> = match &atom.read {
            Read::State => history.rows(ty, now).chain(self.views.get(&ty).into_iter().flatten()).cloned().collect(),
            Read::AsOf(tick) => history.rows(ty, self.eval(tick, at).filter(|&tick| tick <= now)?).cloned().collect(),
            Read::Inside(..) => unreachable!("a view has no `inside`"),
            Read::Ever => {
                BTreeSet::from_iter((0..=now).flat_map(|tick| history.rows(ty, tick).cloned())).into_iter().collect()
            }
            Read::Past(change, _) => {
                history.log(ty, *change, now).into_iter().map(|past| [past.row, vec![past.tick]].concat()).collect()
            }
            Read::During(..) => history
                .lifetimes(ty, now)
                .into_iter()
                .map(|life| [life.row, vec![life.since, life.tick]].concat())
                .collect(),
            Read::Event(_) => panic!("a view reads no event"),
        };
        let mut matches = |row: &Row| {
            atom.all_args().zip(row).try_fold(at.clone(), |at, (arg, &word)| match arg {
                Arg::Any => Some(at),
                Arg::Bind(var) => Some(with(&at, *var, word)),
                Arg::Is(expr) => (self.eval(expr, &at)? == word).then_some(at),
            })
        };
        if !matches!((&atom.read, &history.program.ty(ty).kind), (Read::Ever, Kind::Existent)) {
            return Some(rows.iter().filter_map(matches).collect());
        }
        // Each id counts, even under `_`. The rows are in order, so those of one id are together.
        let binds = Cond::Atom(atom.clone()).binds();
        let of_one_id = |rows: &[Row]| distinct(rows.iter().filter_map(&mut matches).collect(), &binds);
        Some(rows.chunk_by(|a, b| a[0] == b[0]).flat_map(of_one_id).collect())
    }

    fn compare(&self, var: VarId, a: Word, b: Word) -> Ordering {
        self.history.program.vocabulary.compare(self.vars[var.index()].ty, a, b)
    }

    fn aggregate(&mut self, aggregate: &Aggregate, at: &Solution) -> Option<Word> {
        let taken = aggregate.guard.is_none_or(|guard| at[guard.index()] == 1);
        let solutions = if taken { self.body(&aggregate.body, at) } else { vec![] };
        let Some(value) = aggregate.value else { return Some(solutions.len() as Word) };
        let mut words: Row = solutions.iter().map(|solution| solution[value.index()]).filter(|&x| x != NONE).collect();
        words.sort_by(|&a, &b| self.compare(value, a, b));
        let is_float = self.vars[value.index()].ty.base == Base::Float;
        let float = |word: Word| if is_float { to_float(word) } else { word as f64 };
        let (mut sum, len) = (ExactSum::default(), words.len());
        words.iter().for_each(|&word| sum.add(float(word)));
        Some(match aggregate.fold {
            Fold::Count | Fold::CountDistinct => BTreeSet::from_iter(words).len() as Word,
            Fold::Sum if is_float => from_float(sum.round()),
            Fold::Sum => words.iter().sum(),
            _ if len == 0 => NONE,
            Fold::Min => words[0],
            Fold::Max => words[len - 1],
            Fold::Avg => from_float(sum.round() / len as f64),
            Fold::Median => from_float((float(words[(len - 1) / 2]) + float(words[len / 2])) / 2.0),
        })
    }

    fn choice(&mut self, choice: &Choice, at: &Solution) -> Vec<Solution> {
        let Chooser::Best { score, greatest, keep } = choice.rule else { panic!("a view has no other choice") };
        let mut solutions = distinct(self.body(&choice.body, at), &choice.binds);
        solutions.retain(|solution| solution[score.index()] != NONE);
        solutions.sort_by(|a, b| {
            let by = |var: &VarId| self.compare(*var, a[var.index()], b[var.index()]);
            choice.binds.iter().map(by).fold(if greatest { by(&score).reverse() } else { by(&score) }, Ordering::then)
        });
        solutions.truncate(keep.map_or(1, |keep| at[keep.index()].max(0) as usize));
        solutions
    }

    fn all(&mut self, exprs: &[Expr], at: &Solution) -> Option<Row> {
        exprs.iter().map(|expr| self.eval(expr, at)).collect()
    }

    /// Nothing stands for an error.
    fn eval(&mut self, expr: &Expr, at: &Solution) -> Option<Word> {
        let word = self.compute(expr, at);
        self.failed |= word.is_none();
        word
    }

    fn compute(&mut self, expr: &Expr, at: &Solution) -> Option<Word> {
        let (history, args) = (self.history, expr.children());
        let types: Vec<Ty> = args.iter().map(|arg| arg.ty).collect();
        let vocabulary = &history.program.vocabulary;
        match &expr.node {
            Node::Const(word) => Some(*word),
            Node::Var(var) => Some(at[var.index()]),
            Node::Now => Some(self.now),
            Node::Apply(op, _) => scalar::apply(*op, &self.all(args, at)?, &types, vocabulary).ok(),
            Node::If(_) | Node::And(_) | Node::Or(_) | Node::Otherwise(_) => {
                match (&expr.node, self.eval(&args[0], at)?) {
                    (Node::If(_) | Node::And(_), 1) | (Node::Or(_), 0) | (Node::Otherwise(_), NONE) => {
                        self.eval(&args[1], at)
                    }
                    (Node::If(_), _) => self.eval(&args[2], at),
                    (_, decided) => Some(decided),
                }
            }
            Node::Feature(ty, feature, reference) => {
                let Some(id) = Some(self.eval(reference, at)?).filter(|&id| id != NONE) else { return Some(NONE) };
                let life = history.lifetimes(*ty, self.now).into_iter().find(|life| life.row[0] == id)?;
                Some(match feature {
                    Feature::Column(column) => life.row[*column],
                    Feature::Start => life.since,
                    Feature::End => life.tick,
                })
            }
            Node::Lookup { ty, column, .. } => {
                let (def, keys) = (history.program.ty(*ty), self.all(args, at)?);
                let has_keys =
                    |row: &&Row| (0..keys.len()).all(|at| row[def.key().map_or(at, |key| key[at])] == keys[at]);
                let missing = def.columns[*column].default.filter(|_| !keys.contains(&NONE)).unwrap_or(NONE);
                Some(history.rows(*ty, self.now).find(has_keys).map_or(missing, |row| row[*column]))
            }
            Node::Noise(_) => {
                let stable = self.all(args, at)?.into_iter().zip(types).map(|(word, ty)| vocabulary.stable(ty, word));
                Some(from_float(random::unit(stable.fold(random::noise_start(self.seed), random::absorb))))
            }
            Node::Draw(..) | Node::Extern(..) | Node::Require(..) => panic!("not in a view"),
        }
    }
}
