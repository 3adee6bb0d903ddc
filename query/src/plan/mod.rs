//! Plans: a body as a pipeline of steps over batches of columns.
//!
//! `goals` splits each condition into goals, `order` picks their order and the keys of each scan, `narrow` finds
//! what else limits a scan, `hoist` and `share` move repeated work out of joins and nested bodies, and `live` decides
//! which variables each step carries.

mod bounds;
mod explain;
mod features;
mod goals;
mod hoist;
mod layout;
mod live;
mod narrow;
mod narrowing;
mod order;
mod reads;
mod share;
mod step;

pub use layout::Layout;
pub use narrowing::{Limit, Narrowing, Search, Term};
pub use reads::{Reads, Trigger};
pub use step::*;

use crate::program::{Body, Clause, Program, Var, VarId};
use crate::source::Span;
use crate::value::{Ty, TypeId};

/// What to plan.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// By [`VarId`].
    pub vars: Vec<Var>,
    /// Bound before the body starts, by the columns of the rows that it is run on.
    pub inputs: Vec<VarId>,
    /// The columns of a table that the caller supplies, which is joined like a first atom.
    pub given: Option<Vec<VarId>>,
    /// The conditions.
    pub body: Body,
    /// The columns of the result.
    pub outputs: Vec<VarId>,
    /// Whether it matters how many times a row of the result comes. If not, it still comes at least once.
    pub counted: bool,
    /// The one event atom that reads only its newest rows, by its place among the body's event atoms, nested ones too.
    pub fresh: Option<usize>,
    /// The statement.
    pub span: Span,
}

impl From<&Clause> for Problem {
    fn from(clause: &Clause) -> Problem {
        let Clause { vars, body, outputs, span } = clause.clone();
        Problem { vars, body, outputs, span, ..Problem::default() }
    }
}

/// How freely a body is planned.
#[derive(Clone, Copy)]
pub enum Style<'a> {
    /// For speed, given about how many rows each source has. It may raise an error for a row that reading left to
    /// right would not reach, so an error is confirmed with the other style.
    Tuned(&'a dyn Fn(Source) -> usize),
    /// As written, carrying every variable so that an error can show its bindings.
    Literal,
}

/// Plans a body.
pub fn plan(program: &Program, problem: &Problem, style: Style) -> Plan {
    let mut planner = Planner {
        program,
        style,
        vars: problem.vars.clone(),
        fresh: problem.fresh,
        span: problem.span,
        open_ends: vec![],
    };
    let given = problem.given.iter().map(|columns| planner.given(columns)).collect();
    let goals = planner.goals(given, &problem.body);
    let mut steps = planner.order(goals, &problem.inputs);
    let keep_all = matches!(style, Style::Literal);
    live::Liveness { vars: &planner.vars, keep_all }.mark(
        &mut steps,
        &problem.inputs,
        &problem.outputs,
        problem.counted,
    );
    Plan { vars: planner.vars, inputs: problem.inputs.clone(), steps, outputs: problem.outputs.clone() }
}

struct Planner<'a> {
    program: &'a Program,
    style: Style<'a>,
    vars: Vec<Var>,
    /// How many more event atoms come before the fresh one.
    fresh: Option<usize>,
    span: Span,
    /// Variables that may hold `eschaton`.
    open_ends: Vec<VarId>,
}

impl Planner<'_> {
    fn temporary(&mut self, ty: Ty) -> VarId {
        self.vars.push(Var { name: String::new(), ty });
        VarId(self.vars.len() as u32 - 1)
    }

    fn layout(&self, ty: TypeId) -> Layout {
        Layout::of(self.program.ty(ty))
    }
}
