//! Conditions, in the order in which they were written.

use super::{Draw, Expr, VarId};
use crate::source::Span;
use crate::value::TypeId;

/// Conditions that are read left to right.
pub type Body = Vec<Cond>;

/// A condition.
#[derive(Clone, Debug)]
pub enum Cond {
    /// One solution for each matching row.
    Atom(Atom),
    /// Binds a new variable.
    Bind(VarId, Expr),
    /// Holds when a bool is true.
    Test(Expr),
    /// Binds a new variable to each int of a range. A `none` bound gives nothing.
    Range {
        /// The variable.
        var: VarId,
        /// The low end, the high end and the step.
        bounds: Box<[Expr; 3]>,
        /// Whether the high end is in it.
        inclusive: bool,
    },
    /// Binds a new variable to each distinct value of a list or enum.
    List(VarId, Vec<Expr>),
    /// Holds when the body has no solution.
    Not(Body),
    /// `or`, `else` and a `def`: one solution for each distinct binding of `binds`.
    Any {
        /// Each binds all of `binds`.
        branches: Vec<Body>,
        /// What is seen outside, in order.
        binds: Vec<VarId>,
        /// Whether only the first branch that has a solution counts.
        first: bool,
    },
    /// Binds a new variable to an aggregate.
    Aggregate(Box<Aggregate>),
    /// Keeps some of a body's solutions.
    Choice(Box<Choice>),
}

/// A stored type, read in some way.
#[derive(Clone, Debug)]
pub struct Atom {
    /// The type.
    pub ty: TypeId,
    /// Which of its rows, and when.
    pub read: Read,
    /// One for each of the type's columns. They are matched left to right, and then those of `read`.
    pub args: Vec<Arg>,
    /// Where it was written.
    pub span: Span,
}

/// What an atom does with a column.
#[derive(Clone, Debug)]
pub enum Arg {
    /// Nothing.
    Any,
    /// Binds a new variable.
    Bind(VarId),
    /// The column's word must equal this one's, `none` included. It may use what earlier arguments bind.
    Is(Expr),
}

/// The ways to read a type. All but the first two read its history, through the last tick that has finished.
#[derive(Clone, Debug)]
pub enum Read {
    /// The rows that exist.
    State,
    /// This tick's changes of one kind.
    Event(Change),
    /// `E at t`: past changes of one kind, each with its tick.
    Past(Change, Arg),
    /// `X at t`: the rows that existed as of a tick.
    AsOf(Expr),
    /// `X at _`: one solution for each row that ever held; for an existent, for each distinct binding.
    Ever,
    /// `X during (s, e)`. Only the columns of the type's identity have arguments: an existent's latest features are
    /// read by conditions that follow.
    During(Arg, Arg),
    /// Within `inside`: the rows under a domain of this type as of a tick, awake or not. Both are bound variables.
    Inside(TypeId, Arg, Arg),
}

/// The kinds of change, each of which is also an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// An event occurs.
    Occur,
    /// `.start`.
    Start,
    /// `.end`.
    End,
    /// `.change`, where `set` made a difference to one of these columns: bit `i` stands for column `i`.
    Update(u64),
    /// `.expire`.
    Expire,
}

/// An aggregate, lifted out of its expression.
#[derive(Clone, Debug)]
pub struct Aggregate {
    /// Takes the result.
    pub out: VarId,
    /// Which aggregate.
    pub fold: Fold,
    /// The body, ending with a condition that binds `value` if it is not one of its variables.
    pub body: Body,
    /// The variable that is folded. Only [`Fold::Count`] has none.
    pub value: Option<VarId>,
    /// A bool that is bound before. Where it is not true the aggregate stood in a branch that is not taken: the body
    /// is not run and raises no error, and `out` is the result over no solutions.
    pub guard: Option<VarId>,
    /// Where it was written.
    pub span: Span,
}

/// The aggregates. All but the first skip `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// The number of solutions.
    Count,
    /// The number of distinct values.
    CountDistinct,
    /// Exact, and then rounded or checked once.
    Sum,
    /// Of any type.
    Min,
    /// Of any type.
    Max,
    /// The exact sum as a float, over the count. The value is an int or a float.
    Avg,
    /// A float. The value is an int or a float.
    Median,
}

/// A choice among the distinct bindings of a body's variables.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The body, ending with conditions that bind the variables which `rule` names.
    pub body: Body,
    /// The body's named variables in the order bound, which is the order of ties. They are seen outside.
    pub binds: Vec<VarId>,
    /// How it chooses. Its variables are functions of `binds` and of what is bound before the choice.
    pub rule: Chooser,
    /// Where it was written.
    pub span: Span,
}

/// The kinds of choice. None takes a binding whose score, weight, room or size is `none`.
#[derive(Clone, Debug)]
pub enum Chooser {
    /// `argmax` and `argmin`.
    Best {
        /// Of any type.
        score: VarId,
        /// Whether the greatest is best.
        greatest: bool,
        /// An int that is bound before the choice. Without it, 1. If it is `none` or under 1, nothing is kept.
        keep: Option<VarId>,
    },
    /// `pick`.
    Pick {
        /// A float.
        weight: Option<VarId>,
        /// Its variables are bound before the choice.
        draw: Draw,
    },
    /// `pair`.
    Pair {
        /// The two sides, which have one base type.
        sides: [VarId; 2],
        /// Of any type.
        score: VarId,
    },
    /// `assign`.
    Assign {
        /// What is placed at most once.
        guest: Vec<VarId>,
        /// Where.
        host: Vec<VarId>,
        /// Of any type.
        score: VarId,
        /// An int: a binding is taken only if what the host has taken, with this one's size, is at most this.
        room: VarId,
        /// An int: how much room the guest takes. Without it, 1.
        size: Option<VarId>,
    },
}

impl Atom {
    /// The arguments of its columns, then those of its ticks.
    pub fn all_args(&self) -> impl Iterator<Item = &Arg> {
        let ticks = match &self.read {
            Read::Past(_, tick) => [Some(tick), None],
            Read::During(start, end) | Read::Inside(_, start, end) => [Some(start), Some(end)],
            _ => [None, None],
        };
        self.args.iter().chain(ticks.into_iter().flatten())
    }
}

impl Cond {
    /// The bodies directly inside it.
    pub fn bodies(&self) -> &[Body] {
        match self {
            Cond::Not(body) => std::slice::from_ref(body),
            Cond::Any { branches, .. } => branches,
            Cond::Aggregate(aggregate) => std::slice::from_ref(&aggregate.body),
            Cond::Choice(choice) => std::slice::from_ref(&choice.body),
            _ => &[],
        }
    }

    /// Its own expressions, without those of the bodies inside it.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Cond::Atom(atom) => {
                let tick = if let Read::AsOf(tick) = &atom.read { Some(tick) } else { None };
                atom.all_args()
                    .filter_map(|arg| if let Arg::Is(expr) = arg { Some(expr) } else { None })
                    .chain(tick)
                    .collect()
            }
            Cond::Bind(_, expr) | Cond::Test(expr) => vec![expr],
            Cond::Range { bounds, .. } => bounds.iter().collect(),
            Cond::List(_, items) => items.iter().collect(),
            _ => vec![],
        }
    }

    /// The variables that it binds for the conditions to its right.
    pub fn binds(&self) -> Vec<VarId> {
        match self {
            Cond::Atom(atom) => {
                atom.all_args().filter_map(|arg| if let Arg::Bind(var) = arg { Some(*var) } else { None }).collect()
            }
            Cond::Bind(var, _) | Cond::Range { var, .. } | Cond::List(var, _) => vec![*var],
            Cond::Test(_) | Cond::Not(_) => vec![],
            Cond::Any { binds, .. } => binds.clone(),
            Cond::Aggregate(aggregate) => vec![aggregate.out],
            Cond::Choice(choice) => choice.binds.clone(),
        }
    }

    /// Visits it and every condition inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Cond)) {
        visit(self);
        self.bodies().iter().flatten().for_each(|cond| cond.walk(visit));
    }

    /// Visits every variable that it or a body inside it reads, locals included.
    pub fn each_var(&self, visit: &mut impl FnMut(VarId)) {
        self.walk(&mut |cond| {
            cond.exprs().iter().for_each(|expr| expr.each_var(visit));
            match cond {
                Cond::Aggregate(aggregate) => aggregate.value.into_iter().chain(aggregate.guard).for_each(&mut *visit),
                Cond::Choice(choice) => {
                    choice.rule.inside().into_iter().chain(choice.rule.outside()).for_each(&mut *visit)
                }
                _ => {}
            }
        });
    }
}

impl Chooser {
    /// The variables that it reads from each solution of the body, the score or weight first.
    pub fn inside(&self) -> Vec<VarId> {
        match self {
            Chooser::Best { score, .. } => vec![*score],
            Chooser::Pick { weight, .. } => weight.iter().copied().collect(),
            Chooser::Pair { sides, score } => vec![*score, sides[0], sides[1]],
            Chooser::Assign { guest, host, score, room, size } => {
                [score, room].into_iter().chain(size).chain(guest).chain(host).copied().collect()
            }
        }
    }

    /// The variables that it reads from the solution to its left.
    pub fn outside(&self) -> Vec<VarId> {
        match self {
            Chooser::Best { keep, .. } => keep.iter().copied().collect(),
            Chooser::Pick { draw, .. } => draw.vars.clone(),
            _ => vec![],
        }
    }
}
