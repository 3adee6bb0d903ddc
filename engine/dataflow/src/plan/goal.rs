//! Conditions as the planner sees them. An atom's arguments are plain variables and constants, and whether a variable
//! is bound or tested there depends on the order that is chosen.

use whilom_query::program::{Change, Var as Named};
use whilom_query::value::{Ty, TypeId, Word};

use crate::Field;
use crate::pipeline::{Action, Step};
use crate::reducer::Reducer;
use crate::term::{Term, Var};

/// A condition.
#[derive(Clone, Debug)]
pub enum Goal {
    /// An index into [`Tables::scans`].
    Scan(usize),
    /// A step, with the variable that it binds.
    Step(Option<Var>, Step),
    /// A comparison with `now`.
    Now(Term),
    Reduce(Box<Reduce>),
    Any {
        branches: Vec<Vec<Goal>>,
        binds: Vec<Var>,
        first: bool,
    },
}

/// An aggregate, choice, negation or lookup.
#[derive(Clone, Debug)]
pub struct Reduce {
    pub reducer: Reducer,
    pub body: Vec<Goal>,
    /// What the reducer takes from each solution.
    pub values: Vec<Var>,
    /// What it gives.
    pub results: Vec<Var>,
    /// How many results a choice keeps.
    pub keep: Option<Var>,
}

/// An atom.
#[derive(Clone, Debug)]
pub struct Scan {
    pub ty: TypeId,
    pub rows: Rows,
    pub args: Vec<(Field, Operand)>,
    /// Whether it only adds features to a reference that is bound, and so matches exactly one row.
    pub features: bool,
}

/// Which of a type's rows a scan reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rows {
    State,
    Log(Change),
    /// Those that exist and those that have ended. [`Field::Tick`] is the end.
    Lifetimes,
    /// Those that ever held, once each.
    Ever,
    /// Those that held at the tick in a variable.
    AsOf(Var),
}

/// An argument of a scan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Var(Var),
    Const(Word),
}

/// What a clause's goals refer to.
#[derive(Default)]
pub struct Tables {
    pub vars: Vec<Named>,
    pub scans: Vec<Scan>,
}

impl Goal {
    pub fn test(term: Term) -> Goal {
        Goal::Step(None, Step::new(Action::Test, term))
    }

    pub fn bind(var: Var, term: Term) -> Goal {
        Goal::Step(Some(var), Step::new(Action::Bind, term))
    }

    /// The variables that it binds, unless it is a scan.
    pub fn defines(&self) -> &[Var] {
        match self {
            Goal::Scan(_) | Goal::Now(_) => &[],
            Goal::Step(var, _) => var.as_slice(),
            Goal::Reduce(reduce) => &reduce.results,
            Goal::Any { binds, .. } => binds,
        }
    }

    /// Whether it can fail on ordinary values. Nothing that drops rows is moved ahead of such a goal.
    pub fn is_risky(&self) -> bool {
        match self {
            Goal::Scan(_) => false,
            Goal::Step(_, step) => step.terms.iter().any(Term::is_risky),
            Goal::Now(test) => test.is_risky(),
            Goal::Reduce(reduce) => reduce.body.iter().any(Goal::is_risky),
            Goal::Any { branches, .. } => branches.iter().flatten().any(Goal::is_risky),
        }
    }

    pub fn can_fail(&self) -> bool {
        match self {
            Goal::Scan(_) => false,
            Goal::Step(_, step) => step.can_fail(),
            Goal::Now(test) => test.can_fail(),
            Goal::Reduce(reduce) => reduce.body.iter().any(Goal::can_fail),
            Goal::Any { branches, .. } => branches.iter().flatten().any(Goal::can_fail),
        }
    }
}

impl Scan {
    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.args.iter().filter_map(|(_, operand)| if let Operand::Var(var) = operand { Some(*var) } else { None })
    }

    /// The variable that must be bound before it.
    pub fn needs(&self) -> Option<Var> {
        if let Rows::AsOf(tick) = self.rows { Some(tick) } else { None }
    }
}

impl Tables {
    /// A new variable, which no message shows.
    pub fn fresh(&mut self) -> Var {
        self.vars.push(Named { name: String::new(), ty: Ty::INT });
        self.vars.len() - 1
    }

    /// Every variable that some goals read or bind, locals included.
    pub fn mentions(&self, goals: &[Goal]) -> Vec<Var> {
        let mut vars = vec![];
        for goal in goals {
            vars.extend(goal.defines());
            match goal {
                Goal::Scan(scan) => vars.extend(self.scans[*scan].vars().chain(self.scans[*scan].needs())),
                Goal::Step(_, step) => vars.extend(step.terms.iter().flat_map(Term::vars)),
                Goal::Now(test) => vars.extend(test.vars()),
                Goal::Reduce(reduce) => {
                    vars.extend(self.mentions(&reduce.body).iter().chain(&reduce.values).chain(&reduce.keep))
                }
                Goal::Any { branches, .. } => vars.extend(branches.iter().flat_map(|branch| self.mentions(branch))),
            }
        }
        vars
    }
}
