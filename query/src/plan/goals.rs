//! Splits conditions into goals that can be ordered: matches on physical tables, tests, and nested bodies.

use super::{Operation, Planner, Purpose, Source};
use crate::program::{Arg, Atom, Change, Cond, Demand, DrawKind, Expr, Feature, Kind, Node, Read, VarId};
use crate::source::Span;
use crate::value::scalar::Op;
use crate::value::{Ty, Word};

pub(super) struct Goal {
    pub task: Task,
    /// Whether it can plausibly fail. Nothing is moved across such a goal, so that no error is lost or invented.
    pub risky: bool,
    pub span: Span,
}

pub(super) enum Task {
    Match(Match),
    /// An argument of the match before it, which even a literal plan may use as a key.
    Argument(Expr),
    Plain(Operation),
    Nested(Purpose, Vec<Vec<Goal>>),
}

/// Each column's variable is a key if it is bound when the match is placed, and is bound by it otherwise.
pub(super) struct Match {
    pub source: Source,
    pub columns: Vec<(usize, VarId)>,
    pub as_of: Option<VarId>,
}

impl Goal {
    /// Visits every variable that it mentions.
    pub fn each_var(&self, visit: &mut impl FnMut(VarId)) {
        match &self.task {
            Task::Match(found) => found.columns.iter().map(|&(_, var)| var).chain(found.as_of).for_each(visit),
            Task::Argument(expr) => expr.each_var(visit),
            Task::Plain(operation) => operation.reads().into_iter().for_each(visit),
            Task::Nested(purpose, bodies) => {
                bodies.iter().flatten().for_each(|goal| goal.each_var(visit));
                purpose.inside().into_iter().for_each(&mut *visit);
                if let Purpose::Choice { rule, .. } = purpose {
                    rule.outside().into_iter().for_each(visit);
                }
            }
        }
    }

    /// The variables that are bound once it is placed.
    pub fn binds(&self) -> Vec<VarId> {
        match &self.task {
            Task::Match(found) => found.columns.iter().map(|&(_, var)| var).collect(),
            Task::Argument(_) | Task::Nested(Purpose::Exists(_), _) => vec![],
            Task::Plain(operation) => operation.binds(),
            Task::Nested(Purpose::Aggregate { out, .. }, _) => vec![*out],
            Task::Nested(Purpose::Any { binds, .. } | Purpose::Choice { binds, .. }, _) => binds.clone(),
        }
    }
}

impl Purpose {
    /// The variables that it reads from each solution of a body.
    pub(super) fn inside(&self) -> Vec<VarId> {
        match self {
            Purpose::Exists(_) => vec![],
            Purpose::Any { binds, .. } => binds.clone(),
            Purpose::Aggregate { value, .. } => value.iter().copied().collect(),
            Purpose::Choice { binds, rule } => binds.iter().copied().chain(rule.inside()).collect(),
        }
    }
}

impl Planner<'_> {
    pub(super) fn given(&self, vars: &[VarId]) -> Goal {
        let found = Match { source: Source::Given, columns: vars.iter().copied().enumerate().collect(), as_of: None };
        Goal { task: Task::Match(found), risky: false, span: self.span }
    }

    /// Adds a body's goals to `goals`.
    pub(super) fn goals(&mut self, mut goals: Vec<Goal>, body: &[Cond]) -> Vec<Goal> {
        for cond in body {
            let goal = match cond {
                Cond::Atom(atom) => {
                    self.atom(atom, &mut goals);
                    continue;
                }
                Cond::Bind(var, expr) => {
                    let value = self.with_columns(expr, &mut goals);
                    self.plain(Operation::Bind(*var, value), cond)
                }
                Cond::Test(expr) => {
                    let test = self.with_keys(expr, &mut goals);
                    let test = self.with_columns(&test, &mut goals);
                    self.plain(Operation::Test(test), cond)
                }
                Cond::Range { var, bounds, inclusive } => {
                    self.plain(Operation::Range { var: *var, bounds: bounds.clone(), inclusive: *inclusive }, cond)
                }
                Cond::List(var, items) => self.plain(Operation::List(*var, items.clone()), cond),
                Cond::Not(_) => self.nested(Purpose::Exists(false), None, cond),
                // In line, the tests of a `def` can give keys and limits to the scans before it.
                Cond::Any { branches, .. } if self.is_tuned() && self.has_one_solution_at_most(cond) => {
                    goals = self.goals(goals, &branches[0]);
                    continue;
                }
                Cond::Any { binds, .. } if binds.is_empty() => self.nested(Purpose::Exists(true), None, cond),
                Cond::Any { binds, first, .. } => {
                    self.nested(Purpose::Any { binds: binds.clone(), first: *first }, None, cond)
                }
                Cond::Aggregate(it) => {
                    let purpose = Purpose::Aggregate { out: it.out, fold: it.fold, value: it.value };
                    Goal { span: it.span, ..self.nested(purpose, it.guard, cond) }
                }
                Cond::Choice(it) => {
                    let purpose = Purpose::Choice { binds: it.binds.clone(), rule: it.rule.clone() };
                    Goal { span: it.span, ..self.nested(purpose, None, cond) }
                }
            };
            goals.push(goal);
        }
        goals
    }

    fn has_one_solution_at_most(&self, cond: &Cond) -> bool {
        match cond {
            Cond::Bind(..) | Cond::Test(_) | Cond::Not(_) | Cond::Aggregate(_) => true,
            Cond::Atom(Atom { ty, read: Read::State, args, .. }) => {
                args[..self.layout(*ty).identity].iter().all(|arg| matches!(arg, Arg::Is(_)))
            }
            Cond::Any { branches, .. } => {
                matches!(&branches[..], [only] if only.iter().all(|cond| self.has_one_solution_at_most(cond)))
            }
            _ => false,
        }
    }

    fn plain(&self, operation: Operation, cond: &Cond) -> Goal {
        let exprs = cond.exprs();
        let risky = exprs.iter().any(|expr| self.is_risky(expr));
        Goal { task: Task::Plain(operation), risky, span: exprs.first().map_or(self.span, |expr| expr.span) }
    }

    fn nested(&mut self, purpose: Purpose, guard: Option<VarId>, cond: &Cond) -> Goal {
        let mut bodies = vec![];
        for body in cond.bodies() {
            // As a barrier, the guard keeps the whole body from running where it does not hold.
            let guard = guard.map(|var| Operation::Test(self.read(var, self.span)));
            let first = guard.map(|test| Goal { task: Task::Plain(test), risky: true, span: self.span });
            bodies.push(self.goals(first.into_iter().collect(), body));
        }
        let risky = bodies.iter().flat_map(|body| &body[usize::from(guard.is_some())..]).any(|goal| goal.risky);
        let span = bodies.iter().flatten().next().map_or(self.span, |goal| goal.span);
        Goal { task: Task::Nested(purpose, bodies), risky, span }
    }

    fn atom(&mut self, atom: &Atom, goals: &mut Vec<Goal>) {
        let (def, layout) = (self.program.ty(atom.ty), self.layout(atom.ty));
        let reads_values = atom.args[layout.identity..].iter().any(|arg| !matches!(arg, Arg::Any));
        let mut args: Vec<(usize, Arg, Ty)> =
            atom.args.iter().zip(&def.columns).enumerate().map(|(at, (arg, it))| (at, arg.clone(), it.ty)).collect();
        let (mut as_of, mut after) = (None, vec![]);
        let source = match &atom.read {
            Read::State => Source::State(atom.ty),
            Read::Event(change) => self.event(atom, change.kind()),
            Read::Past(change, tick) => {
                args.push((layout.width, tick.clone(), Ty::INT));
                Source::Log(atom.ty, change.kind())
            }
            Read::AsOf(tick) => {
                as_of = Some(self.in_variable(tick, goals));
                if reads_values { Source::Versions(atom.ty) } else { Source::Lifetimes(atom.ty) }
            }
            Read::Ever if reads_values => return goals.push(self.ever_with_features(args, atom)),
            Read::Ever => {
                let first = self.temporary(Ty::BOOL);
                args.push((layout.identity + 2, Arg::Bind(first), Ty::BOOL));
                after.push(Operation::Test(self.read(first, atom.span)));
                Source::Lifetimes(atom.ty)
            }
            Read::Inside(of, domain, tick) => {
                let id = self.program.ty(*of).columns[0].ty;
                args.extend([(layout.declared, domain.clone(), id), (layout.declared + 1, tick.clone(), Ty::INT)]);
                Source::Inside(atom.ty, *of)
            }
            Read::During(start, end) => {
                args.extend([(layout.identity, start.clone(), Ty::INT), (layout.identity + 1, end.clone(), Ty::INT)]);
                self.open_ends.extend(if let Arg::Bind(var) = end { Some(*var) } else { None });
                Source::Lifetimes(atom.ty)
            }
        };
        if let Read::Event(Change::Update(mask)) | Read::Past(Change::Update(mask), _) = atom.read {
            let changed = self.temporary(Ty::INT);
            args.push((layout.stored, Arg::Bind(changed), Ty::INT));
            let int = |word: Word| Expr { node: Node::Const(word), ty: Ty::INT, span: atom.span };
            let both = apply(Op::BitAnd, Ty::INT, self.read(changed, atom.span), int(mask as Word));
            after.push(Operation::Test(apply(Op::Ne, Ty::BOOL, both, int(0))));
        }
        let mut decayed = None;
        if reads_values && def.decay().is_some() && matches!(source, Source::State(_) | Source::Versions(_)) {
            let (_, arg, ty) = args.remove(layout.identity);
            let types = [ty, Ty::INT, Ty::FLOAT];
            let anchor = types.map(|ty| self.temporary(ty));
            args.extend((0..3).map(|at| (layout.anchor()[at], Arg::Bind(anchor[at]), types[at])));
            let out = if let Arg::Bind(var) = arg { var } else { self.temporary(ty) };
            after.push(Operation::Decay { ty: atom.ty, out, anchor, as_of });
            decayed = if let Arg::Is(expr) = arg { Some(self.argument(out, expr)) } else { None };
        }
        let (found, arguments) = self.matching(source, args, as_of, atom.span);
        self.name_awake(&found, atom);
        goals.push(found);
        goals.extend(after.into_iter().map(|it| Goal { task: Task::Plain(it), risky: false, span: atom.span }));
        goals.extend(arguments.into_iter().chain(decayed));
    }

    /// The test for being awake has no source text for `.explain` to quote.
    fn name_awake(&mut self, goal: &Goal, atom: &Atom) {
        if let (Task::Match(found), Some(child), true) = (&goal.task, self.program.tree.child(atom.ty), self.is_tuned())
            && let Some((_, var)) = found.columns.iter().find(|(at, _)| *at == child.awake)
            && matches!(atom.args[child.awake], Arg::Is(_))
        {
            self.vars[var.index()].name = "awake".into();
        }
    }

    fn event(&mut self, atom: &Atom, change: Change) -> Source {
        let is_fresh = self.fresh == Some(0);
        self.fresh = self.fresh.and_then(|left| left.checked_sub(1));
        if is_fresh { Source::Fresh(atom.ty, change) } else { Source::Event(atom.ty, change) }
    }

    /// A match, and a test for each argument that is more than a variable of its own.
    fn matching(
        &mut self,
        source: Source,
        args: Vec<(usize, Arg, Ty)>,
        as_of: Option<VarId>,
        span: Span,
    ) -> (Goal, Vec<Goal>) {
        let (mut columns, mut arguments) = (Vec::<(usize, VarId)>::new(), vec![]);
        for (at, arg, ty) in args {
            let var = match arg {
                Arg::Any => continue,
                Arg::Bind(var) => var,
                Arg::Is(expr) => match expr.as_var().filter(|var| columns.iter().all(|(_, used)| used != var)) {
                    Some(var) => var,
                    None => {
                        let var = self.temporary(ty);
                        arguments.push(self.argument(var, expr));
                        var
                    }
                },
            };
            columns.push((at, var));
        }
        columns.sort_unstable();
        (Goal { task: Task::Match(Match { source, columns, as_of }), risky: false, span }, arguments)
    }

    fn argument(&self, var: VarId, expr: Expr) -> Goal {
        let (risky, span) = (self.is_risky(&expr), expr.span);
        Goal { task: Task::Argument(apply(Op::Eq, Ty::BOOL, self.read(var, span), expr)), risky, span }
    }

    /// `Person(p, mood: m) at _`: the distinct bindings among all versions. The id counts even if it is `_`.
    fn ever_with_features(&mut self, mut args: Vec<(usize, Arg, Ty)>, atom: &Atom) -> Goal {
        debug_assert!(matches!(self.program.ty(atom.ty).kind, Kind::Existent));
        if matches!(args[0].1, Arg::Any) {
            args[0].1 = Arg::Bind(self.temporary(args[0].2));
        }
        let binds = args.iter().filter_map(|(_, arg, _)| if let Arg::Bind(var) = arg { Some(*var) } else { None });
        let purpose = Purpose::Any { binds: binds.collect(), first: false };
        let (found, arguments) = self.matching(Source::Versions(atom.ty), args, None, atom.span);
        let risky = arguments.iter().any(|goal| goal.risky);
        Goal {
            task: Task::Nested(purpose, vec![std::iter::once(found).chain(arguments).collect()]),
            risky,
            span: atom.span,
        }
    }

    fn in_variable(&mut self, expr: &Expr, goals: &mut Vec<Goal>) -> VarId {
        expr.as_var().unwrap_or_else(|| {
            let var = self.temporary(expr.ty);
            let task = Task::Plain(Operation::Bind(var, expr.clone()));
            goals.push(Goal { task, risky: self.is_risky(expr), span: expr.span });
            var
        })
    }

    pub(super) fn read(&self, var: VarId, span: Span) -> Expr {
        Expr { node: Node::Var(var), ty: self.vars[var.index()].ty, span }
    }

    /// Whether an expression can fail on ordinary values. Overflow does not count, or nothing could be reordered.
    pub(super) fn is_risky(&self, expr: &Expr) -> bool {
        let fixed = |expr: &Expr, sound: fn(Word) -> bool| matches!(expr.node, Node::Const(word) if sound(word));
        let open = |expr: &Expr| match expr.node {
            Node::Var(var) => self.open_ends.contains(&var),
            Node::Feature(_, Feature::End, _) | Node::Const(crate::value::ESCHATON) => true,
            _ => false,
        };
        let here = match &expr.node {
            Node::Apply(Op::Div | Op::Rem, it) => !fixed(&it[1], |word| word != 0) || open(&it[0]),
            Node::Apply(Op::Shl | Op::Shr, it) => !fixed(&it[1], |word| (0..64).contains(&word)),
            Node::Apply(Op::Sqrt | Op::Ln | Op::Pow | Op::Exp | Op::Tick, _) => true,
            Node::Apply(Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Float | Op::Date | Op::Year, it) => {
                it.iter().any(open)
            }
            Node::Draw(DrawKind::Roll, _, it) => !it.iter().all(|bound| fixed(bound, |_| true)),
            Node::Extern(..) => true,
            Node::Require(Demand::Some | Demand::Delay | Demand::Rate, ..) => true,
            _ => false,
        };
        here || expr.children().iter().any(|child| self.is_risky(child))
    }
}

pub(super) fn apply(op: Op, ty: Ty, a: Expr, b: Expr) -> Expr {
    Expr { span: b.span, node: Node::Apply(op, vec![a, b]), ty }
}
