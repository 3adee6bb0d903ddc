//! The places that a partial match can be in, and what it must remember in each.

use whilom_query::program::{Arg, Atom, Body, Cond, Guard, Kind, Pattern, Program, Read, Stage, VarId, alternatives};
use whilom_query::value::TypeId;

/// How far a partial match has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// The stage that it waits for. Past the last, it is complete or a closing `unless` watches it.
    pub stage: usize,
    /// For a repeated stage, how often it has held. For one with several parts, a bit for each that has.
    pub progress: usize,
}

/// A way on from a place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    /// The part of the stage that must hold.
    pub part: usize,
    /// The beat of the witness that it fills.
    pub beat: usize,
    pub to: Place,
}

/// Answers questions about a pattern's places.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a>(pub &'a Pattern);

fn beats(stage: &Stage) -> usize {
    stage.parts.len() * stage.times
}

fn binds(body: &Body) -> impl Iterator<Item = VarId> + '_ {
    body.iter().flat_map(Cond::binds)
}

impl<'a> Shape<'a> {
    /// Every place, each before those that it leads to.
    pub fn places(self) -> Vec<Place> {
        let within = |(stage, it): (usize, &Stage)| {
            let count = if it.times > 1 { it.times } else { (1 << it.parts.len()) - 1 };
            (0..count).map(move |progress| Place { stage, progress })
        };
        let last = Place { stage: self.0.stages.len(), progress: 0 };
        self.0.stages.iter().enumerate().flat_map(within).chain([last]).collect()
    }

    pub fn stage(self, place: Place) -> Option<&'a Stage> {
        self.0.stages.get(place.stage)
    }

    /// How many beats the stages before this one have.
    pub fn beats_before(self, stage: usize) -> usize {
        self.0.stages[..stage].iter().map(beats).sum()
    }

    /// How many events have been matched.
    pub fn beats_done(self, place: Place) -> usize {
        let is_repeated = self.stage(place).is_some_and(|stage| stage.times > 1);
        self.beats_before(place.stage) + if is_repeated { place.progress } else { place.progress.count_ones() as usize }
    }

    pub fn moves(self, place: Place) -> Vec<Move> {
        let Some(stage) = self.stage(place) else { return vec![] };
        let first = self.beats_before(place.stage);
        let to = |progress, complete| {
            if progress == complete {
                Place { stage: place.stage + 1, progress: 0 }
            } else {
                Place { progress, ..place }
            }
        };
        if stage.times > 1 {
            return vec![Move { part: 0, beat: first + place.progress, to: to(place.progress + 1, stage.times) }];
        }
        let (left, all) =
            ((0..stage.parts.len()).filter(|part| place.progress >> part & 1 == 0), (1 << stage.parts.len()) - 1);
        left.map(|part| Move { part, beat: first + part, to: to(place.progress | 1 << part, all) }).collect()
    }

    /// Whether it is part way through a stage whose parts come in any order.
    pub fn is_amid_parts(self, place: Place) -> bool {
        place.progress > 0 && self.stage(place).is_some_and(|stage| stage.times == 1)
    }

    /// The least gap before the next move, which is 0 at the start.
    pub fn least_gap(self, place: Place) -> i64 {
        match self.stage(place) {
            _ if self.is_amid_parts(place) || self.beats_done(place) == 0 => 0,
            Some(stage) if place.progress > 0 => stage.after.max(1),
            Some(stage) => stage.after,
            None => 1,
        }
    }

    /// The `unless` clauses that watch a place, each with its index.
    pub fn guards(self, place: Place) -> impl Iterator<Item = (usize, &'a Guard)> {
        self.0
            .guards
            .iter()
            .enumerate()
            .filter(move |(_, guard)| guard.from < place.stage && place.stage <= guard.until)
    }

    /// The bodies that have yet to hold.
    fn bodies_left(self, place: Place) -> impl Iterator<Item = &'a Body> {
        let here = self.moves(place).into_iter().map(move |it| &self.0.stages[place.stage].parts[it.part]);
        here.chain(self.0.stages.iter().skip(place.stage + 1).flat_map(|stage| &stage.parts))
    }

    /// The variables that are bound and still matter.
    pub fn vars(self, place: Place) -> Vec<VarId> {
        let pattern = self.0;
        let mut vars: Vec<VarId> =
            pattern.stages[..place.stage].iter().flat_map(|it| &it.parts).flat_map(binds).collect();
        let ahead = self.bodies_left(place).chain(self.guard_bodies_from(place.stage));
        let mut needed = self.mentioned(ahead);
        match self.stage(place).filter(|_| place.progress > 0) {
            Some(stage) if stage.times > 1 => vars.extend(self.shared_by_repetitions(place.stage)),
            Some(stage) => {
                let done = stage.parts.iter().enumerate().filter(|(part, _)| place.progress >> part & 1 == 1);
                vars.extend(done.flat_map(|(_, body)| binds(body)));
                needed.extend(self.bodies_left(place).flat_map(binds));
            }
            None => {}
        }
        vars.retain(|var| needed.contains(var));
        vars.sort_unstable();
        vars.dedup();
        vars
    }

    /// What a repeated stage matches and the rest of the pattern uses. What it computes may differ each time.
    fn shared_by_repetitions(self, stage: usize) -> Vec<VarId> {
        let later = self.0.stages[stage + 1..].iter().flat_map(|stage| &stage.parts);
        let used = self.mentioned(later.chain(self.guard_bodies_from(stage + 1)));
        let mut computed = vec![];
        for cond in &self.0.stages[stage].parts[0] {
            cond.walk(&mut |cond| {
                if matches!(cond, Cond::Bind(..) | Cond::Aggregate(_)) {
                    computed.extend(cond.binds());
                }
            });
        }
        binds(&self.0.stages[stage].parts[0]).filter(|var| used.contains(var) && !computed.contains(var)).collect()
    }

    /// The `unless` clauses that can still hit a partial match which waits for this stage.
    fn guard_bodies_from(self, stage: usize) -> impl Iterator<Item = &'a Body> {
        self.0.guards.iter().filter(move |guard| guard.until >= stage).map(|guard| &guard.body)
    }

    /// The head's variables, and those that these bodies read.
    fn mentioned(self, bodies: impl Iterator<Item = &'a Body>) -> Vec<VarId> {
        let mut vars = self.0.outputs.clone();
        bodies.flatten().for_each(|cond| cond.each_var(&mut |var| vars.push(var)));
        vars
    }

    /// The variables that name an existent without which some later stage cannot hold.
    pub fn needed_alive(self, program: &Program, place: Place) -> Vec<(VarId, TypeId)> {
        let needs_of = |body: &Body| -> Vec<(VarId, TypeId)> {
            let atoms = body.iter().filter_map(|cond| if let Cond::Atom(atom) = cond { Some(atom) } else { None });
            atoms.flat_map(|atom| participants(program, atom)).collect()
        };
        let (held, mut needed) = (self.vars(place), vec![]);
        for body in self.bodies_left(place) {
            let needs: Vec<_> = alternatives(body).iter().map(needs_of).collect();
            for need in needs[0].iter().filter(|need| needs.iter().all(|other| other.contains(need))) {
                if held.contains(&need.0) && !needed.contains(need) {
                    needed.push(*need);
                }
            }
        }
        needed
    }
}

/// The variables by which an atom about the present names existents that cannot have ended earlier.
fn participants(program: &Program, atom: &Atom) -> Vec<(VarId, TypeId)> {
    let def = program.ty(atom.ty);
    let columns = def.participants().chain(matches!(def.kind, Kind::Existent).then_some((0, atom.ty)));
    let named = columns.filter_map(|(column, ty)| match &atom.args[column] {
        Arg::Bind(var) => Some((*var, ty)),
        Arg::Is(expr) => Some((expr.as_var()?, ty)),
        Arg::Any => None,
    });
    named.filter(|_| matches!(atom.read, Read::State | Read::Event(_))).collect()
}
