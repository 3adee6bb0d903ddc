//! Turns a pattern into the nodes of its automaton.

use whilom_query::program::{
    Arg, Atom, Body, Change, Cond, Expr, Mark, Node as Term, Pattern, Program, Read, Var, VarId, alternatives,
};
use whilom_query::source::Span;
use whilom_query::value::scalar::Op;
use whilom_query::value::{NONE, Ty, TypeId, Word};

use super::direct::Operand;
use super::edge::Edge;
use super::groups::Groups;
use super::node::{Node, Role, Sentry};
use super::partials::{FIRST, LAST, Partials, SETTLED, SINCE, Timing, VARS};
use super::shape::{Move, Place, Shape};
use super::watch::{Request, Watch};

/// A pattern's nodes. The first is the start, and each edge leads to a later one.
pub(super) fn nodes(program: &Program, pattern: &Pattern) -> Vec<Node> {
    let (shape, places) = (Shape(pattern), Shape(pattern).places());
    let vars = places.iter().map(|&place| shape.vars(place)).collect();
    let builder = Builder { program, pattern, shape, places, vars };
    (0..builder.places.len()).map(|index| builder.node(index)).collect()
}

struct Builder<'a> {
    program: &'a Program,
    pattern: &'a Pattern,
    shape: Shape<'a>,
    places: Vec<Place>,
    /// For each place, the variables that it holds.
    vars: Vec<Vec<VarId>>,
}

impl Builder<'_> {
    fn node(&self, index: usize) -> Node {
        let (place, vars) = (self.places[index], &self.vars[index]);
        let column_of = |var: &VarId| vars.iter().position(|held| held == var).map(|at| VARS + at);
        let needs_alive = if self.pattern.while_alive { self.shape.needed_alive(self.program, place) } else { vec![] };
        let mut sentries = self.sentries(index);
        sentries.extend(needs_alive.iter().map(|&(var, ty)| self.deathwatch(index, var, ty)));
        let once: Option<Vec<usize>> = self.pattern.once.iter().map(column_of).collect();
        let var_types = vars.iter().map(|var| self.pattern.vars[var.index()].ty);
        let witness_types = self.pattern.witness.types[..self.witness_width(place)].iter().copied();
        let types = [Ty::INT; VARS].into_iter().chain(var_types).chain(witness_types).collect();
        Node {
            role: self.role(place),
            beats_done: self.shape.beats_done(place),
            head: self.pattern.outputs.iter().map(column_of).collect(),
            partials: Partials::new(VARS + vars.len(), types, self.timing(place)),
            edges: self.shape.moves(place).into_iter().flat_map(|it| self.edges(index, it)).collect(),
            consumes: index > 0 && self.shape.stage(place).is_some_and(|stage| stage.first),
            sentries,
            needs_alive: needs_alive.iter().filter_map(|(var, ty)| Some((column_of(var)?, *ty))).collect(),
            once: once.filter(|columns| !columns.is_empty()).map(Groups::new),
            tally: Default::default(),
        }
    }

    fn role(&self, place: Place) -> Role {
        match self.shape.stage(place) {
            _ if self.shape.beats_done(place) == 0 => Role::Start,
            Some(_) => Role::Waiting,
            None if self.shape.guards(place).next().is_some() => Role::Closing,
            None => Role::Complete,
        }
    }

    fn timing(&self, place: Place) -> Timing {
        let is_timed = matches!(self.role(place), Role::Waiting | Role::Closing);
        // The parts of a first stage have no stage before them to count from.
        let has_gap = is_timed && !(place.stage == 0 && self.shape.is_amid_parts(place));
        Timing {
            window: self.pattern.within.filter(|_| is_timed),
            least_gap: self.shape.least_gap(place),
            greatest_gap: self.shape.stage(place).and_then(|stage| stage.within).filter(|_| has_gap),
        }
    }

    fn witness_width(&self, place: Place) -> usize {
        let beats = match self.shape.is_amid_parts(place) {
            true => self.shape.beats_before(place.stage + 1),
            false => self.shape.beats_done(place),
        };
        self.pattern.witness.beats[..beats].last().map_or(0, |beat| beat.end)
    }

    fn request(&self, index: usize, body: Body, span: Span) -> Request {
        let held = self.vars[index].iter().copied().zip(VARS..).collect();
        Request { vars: self.pattern.vars.clone(), body, held, wanted: vec![], event_width: 0, span }
    }

    fn sentries(&self, index: usize) -> Vec<Sentry> {
        let mut sentries = vec![];
        for (at, guard) in self.shape.guards(self.places[index]) {
            for body in alternatives(&guard.body) {
                let (watch, _) = Watch::new(self.program, self.request(index, body, guard.span));
                sentries.push(Sentry { watch, from: guard.from as Word, guard: Some(at), hits: 0 });
            }
        }
        sentries
    }

    /// `unless X.end(var)`, which also covers the tick of the stage above it.
    fn deathwatch(&self, index: usize, var: VarId, ty: TypeId) -> Sentry {
        let span = self.pattern.span;
        let mut args = vec![Arg::Any; self.program.ty(ty).columns.len()];
        args[0] = Arg::Is(self.read(var, var));
        let mut request = self.request(index, vec![], span);
        if let Some(child) = self.program.tree.child(ty) {
            // Sleep is not death.
            let mark = VarId(request.vars.len() as u32);
            request.vars.push(Var { name: String::new(), ty: Ty::INT });
            args[child.mark] = Arg::Bind(mark);
            let (int, word) = (|node| Expr { node, ty: Ty::INT, span }, Term::Const);
            let bits = int(Term::Apply(Op::BitAnd, vec![int(Term::Var(mark)), int(word(Mark::MASK))]));
            let is_real = Term::Apply(Op::Ne, vec![bits, int(word(Mark::Stored as Word))]);
            request.body.push(Cond::Test(Expr { node: is_real, ty: Ty::BOOL, span }));
        }
        request.body.insert(0, Cond::Atom(Atom { ty, read: Read::Event(Change::End), args, span }));
        Sentry { watch: Watch::new(self.program, request).0, from: -1, guard: None, hits: 0 }
    }

    fn read(&self, var: VarId, like: VarId) -> Expr {
        Expr { node: Term::Var(var), ty: self.pattern.vars[like.index()].ty, span: self.pattern.span }
    }

    /// One edge for each alternative.
    fn edges(&self, from: usize, step: Move) -> Vec<Edge> {
        let place = self.places[from];
        let to = self.places.iter().position(|&place| place == step.to).expect("every place is listed");
        let (stage, beat) = (&self.pattern.stages[place.stage], &self.pattern.witness.beats[step.beat]);
        let wanted: Vec<VarId> = self.vars[to].iter().copied().filter(|var| !self.vars[from].contains(var)).collect();
        let edge = |(choice, body): (usize, Body)| {
            let event = beat.alternatives[choice].columns.clone();
            let request =
                Request { wanted: wanted.clone(), event_width: event.len(), ..self.request(from, body, stage.span) };
            let (watch, found) = Watch::new(self.program, self.with_repeats_tested(request));
            let mut witness = self.inherited_witness(from, step.to);
            witness[beat.tick] = Operand::Now;
            beat.choice.into_iter().for_each(|column| witness[column] = Operand::Const(choice as Word));
            witness[event].copy_from_slice(&found[wanted.len()..]);
            let mut found = found.into_iter();
            let vars = self.vars[to].iter().map(|var| match self.vars[from].iter().position(|held| held == var) {
                Some(at) => Operand::Held(VARS + at),
                None => found.next().expect("each wanted variable has an operand"),
            });
            let recipe = self.times(from, step.to).into_iter().chain(vars).chain(witness).collect();
            let completes = if step.to.stage > place.stage { place.stage as Word } else { SETTLED };
            Edge { watch, to, recipe, completes, claim: None }
        };
        alternatives(&stage.parts[step.part]).into_iter().enumerate().map(edge).collect()
    }

    /// The leading columns of an extended match. A tick that no longer matters is 0, so that matches can merge.
    fn times(&self, from: usize, to: Place) -> [Operand; VARS] {
        let (timing, mut columns) = (self.timing(to), [Operand::Const(0); VARS]);
        columns[SINCE] = Operand::Held(SINCE);
        if timing.window.is_some() {
            columns[FIRST] = if from == 0 { Operand::Now } else { Operand::Held(FIRST) };
        }
        if timing.least_gap > 1 || timing.greatest_gap.is_some() {
            columns[LAST] = if self.shape.is_amid_parts(to) { Operand::Held(LAST) } else { Operand::Now };
        }
        columns
    }

    fn inherited_witness(&self, from: usize, to: Place) -> Vec<Operand> {
        let start = VARS + self.vars[from].len();
        let mut witness: Vec<_> = (start..start + self.witness_width(self.places[from])).map(Operand::Held).collect();
        witness.resize(self.witness_width(to), Operand::Const(NONE));
        witness
    }

    /// Where the body binds a variable that an earlier repetition or part has bound, it must find the same value.
    fn with_repeats_tested(&self, mut request: Request) -> Request {
        for mut cond in std::mem::take(&mut request.body) {
            let is_held = |var: &VarId| request.held.iter().any(|(held, _)| held == var);
            if let Cond::Atom(atom) = &mut cond {
                for arg in &mut atom.args {
                    match *arg {
                        Arg::Bind(var) if is_held(&var) => *arg = Arg::Is(self.read(var, var)),
                        _ => {}
                    }
                }
            }
            let again: Vec<VarId> = cond.binds().into_iter().filter(is_held).collect();
            request.body.push(cond);
            for var in again {
                let before = request.fresh_var(self.pattern.vars[var.index()].ty);
                request.held.iter_mut().filter(|(held, _)| *held == var).for_each(|(held, _)| *held = before);
                let same = Term::Apply(Op::Eq, vec![self.read(var, var), self.read(before, var)]);
                request.body.push(Cond::Test(Expr { node: same, ty: Ty::BOOL, span: request.span }));
            }
        }
        request
    }
}
