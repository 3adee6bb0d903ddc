//! One body, watched for on behalf of a node's partial matches.

use std::borrow::Cow;

use smallvec::SmallVec;
use whilom_query::plan::Problem;
use whilom_query::program::{Arg, Body, Cond, Expr, Node, Program, Var, VarId};
use whilom_query::source::Span;
use whilom_query::value::{Tick, Ty, Word};

use super::direct::{Meeting, Opening, Operand, Values, choose};
use super::groups::{Group, Groups};
use super::keyed::Keyed;
use super::planned::Planned;
use crate::error::Trouble;
use crate::exec::Scene;
use crate::table::{Rows, Slot};

/// What to watch for.
pub(super) struct Request {
    pub vars: Vec<Var>,
    pub body: Body,
    /// The variables of the partial match, each with its column.
    pub held: Vec<(VarId, usize)>,
    /// The variables that the body binds and the caller reads.
    pub wanted: Vec<VarId>,
    /// How many columns of the first event the caller reads.
    pub event_width: usize,
    pub span: Span,
}

impl Request {
    pub fn fresh_var(&mut self, ty: Ty) -> VarId {
        self.vars.push(Var { name: String::new(), ty });
        VarId(self.vars.len() as u32 - 1)
    }

    /// Gives each column of the first event a variable.
    fn name_event_columns(&mut self, program: &Program) -> Vec<VarId> {
        let mut body = std::mem::take(&mut self.body);
        let (mut names, mut computed) = (vec![], vec![]);
        if let Some(Cond::Atom(atom)) = body.iter_mut().find(|cond| matches!(cond, Cond::Atom(_))) {
            for (arg, column) in atom.args.iter_mut().zip(&program.ty(atom.ty).columns).take(self.event_width) {
                let var = if let Arg::Bind(var) = arg { *var } else { self.fresh_var(column.ty) };
                match arg {
                    Arg::Is(expr) => computed.push(Cond::Bind(var, expr.clone())),
                    _ => *arg = Arg::Bind(var),
                }
                names.push(var);
            }
        }
        self.body = body.into_iter().chain(computed).collect();
        names
    }

    /// The plan's problem, and the columns of the partial match that it is given.
    fn into_problem(mut self, program: &Program) -> (Problem, Vec<usize>) {
        let (event, group) = (self.name_event_columns(program), self.fresh_var(Ty::INT));
        let mut read = vec![];
        self.body.iter().for_each(|cond| cond.each_var(&mut |var| read.push(var)));
        let (shared, columns): (Vec<_>, Vec<_>) = self.held.into_iter().filter(|(var, _)| read.contains(var)).unzip();
        let given = (!shared.is_empty()).then(|| [group].into_iter().chain(shared).collect());
        if given.is_none() {
            self.body.push(Cond::Bind(group, Expr { node: Node::Const(0), ty: Ty::INT, span: self.span }));
        }
        let outputs = [group].into_iter().chain(self.wanted).chain(event).collect();
        (Problem { vars: self.vars, given, body: self.body, outputs, span: self.span, ..Problem::default() }, columns)
    }
}

/// Finds the partial matches for which a body holds in a tick.
#[derive(Debug)]
pub(super) struct Watch {
    groups: Groups,
    opening: Option<Opening>,
    /// Absent when the opening is the whole body.
    planned: Option<Box<Planned>>,
    /// The positions of the events that passed the opening's sieve when it last looked.
    chosen: Vec<u32>,
}

impl Watch {
    /// Also says where a [`Meeting`] has each wanted variable, and then each column of the event.
    pub fn new(program: &Program, request: Request) -> (Watch, Vec<Operand>) {
        match Opening::of(program, &request.body, &request.held) {
            Some(opening) if opening.is_whole => {
                let wanted = request.wanted.iter().map(|&var| opening.source(var).expect("the body binds it"));
                let operands = wanted.chain((0..request.event_width).map(Operand::Found)).collect();
                let groups = Groups::new(opening.keys.1.clone());
                (Watch { groups, opening: Some(opening), planned: None, chosen: vec![] }, operands)
            }
            opening => {
                let (problem, columns) = request.into_problem(program);
                let operands = (1..problem.outputs.len()).map(Operand::Found).collect();
                let planned = Some(Box::new(Planned::new(program, problem)));
                (Watch { groups: Groups::new(columns), opening, planned, chosen: vec![] }, operands)
            }
        }
    }

    /// Its body, if that needs no plan.
    pub fn whole_opening(&self) -> Option<&Opening> {
        self.opening.as_ref().filter(|_| self.planned.is_none())
    }

    #[inline]
    pub fn add(&mut self, slot: Slot, row: &[Word]) {
        if let (Some(group), Some(planned)) = (self.groups.add(slot, row), &mut self.planned) {
            planned.outdate(group);
            planned.stir();
        }
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        if let (Some(group), Some(planned)) = (self.groups.remove(slot), &mut self.planned) {
            planned.outdate(group);
        }
    }

    /// Whether the next tick must run for it, even if nothing happens.
    pub fn is_restless(&self) -> bool {
        self.planned.as_ref().is_some_and(|planned| planned.is_restless()) && !self.groups.is_empty()
    }

    /// The tick's events or solutions, and how many of them there are for [`each_meeting`](Self::each_meeting), unless
    /// there can be none.
    #[inline]
    pub fn look<'s>(&mut self, scene: &Scene<'s>) -> Result<Option<(Cow<'s, Rows>, usize)>, Trouble> {
        if self.groups.is_empty() {
            return Ok(None);
        }
        let mut events = None;
        if let Some(opening) = &self.opening {
            if !scene.changes.has(opening.ty, opening.change) {
                return Ok(None);
            }
            let found = scene.changes.table(opening.ty, opening.change).rows();
            choose(&opening.sieve, found, |_| scene.now, &mut self.chosen);
            if self.chosen.is_empty() {
                return Ok(None);
            }
            events = Some((Cow::Borrowed(found), self.chosen.len()));
        }
        match &mut self.planned {
            Some(planned) => Ok(planned
                .solve(scene, &self.groups)?
                .map(|rows| (rows.len(), rows))
                .map(|(len, rows)| (Cow::Owned(rows), len))),
            None => Ok(events),
        }
    }

    /// Visits the partial matches for which one found row makes the body hold, and gives how many it looked at.
    #[inline]
    pub fn each_meeting(
        &self,
        partials: &Keyed,
        (found, nth): (&Rows, usize),
        now: Tick,
        mut visit: impl FnMut(Slot, Meeting),
    ) -> usize {
        let row = if self.planned.is_some() { nth } else { self.chosen[nth] as usize };
        let event = Meeting { held: &[], found, row, now };
        let (members, checks) = match (&self.opening, &self.planned) {
            (Some(opening), None) => {
                let key: SmallVec<[Word; 8]> = opening.keys.0.iter().map(|&column| found.column(column)[row]).collect();
                (self.groups.find(&key), &opening.checks[..])
            }
            (None, None) => return 0,
            (_, Some(_)) => (self.groups.members(found.column(0)[row] as Group), &[][..]),
        };
        for &slot in members {
            let meeting = Meeting { held: partials.row(slot), ..event };
            if meeting.passes(checks) {
                visit(slot, meeting);
            }
        }
        members.len()
    }
}
