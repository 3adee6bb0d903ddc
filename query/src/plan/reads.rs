//! What a body reads, which tells when it need not run.

use crate::program::{Arg, Change, Chooser, Cond, Node, Program, Read};
use crate::value::TypeId;

/// All that a body's solutions depend on. Each list is without repeats.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    /// The types whose present rows it reads, by an atom, lookup or feature.
    pub state: Vec<TypeId>,
    /// The events of its own tick.
    pub events: Vec<(TypeId, Change)>,
    /// The types whose past it reads.
    pub history: Vec<TypeId>,
    /// Whether its solutions can change with the tick alone: it has `now`, a draw, a decaying value or `at`.
    pub timed: bool,
    /// The same for a query, which sees each tick's history at once: of the reads with `at`, only an as-of counts.
    pub moves: bool,
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Reads {
    /// What these conditions read.
    pub fn of<'a>(program: &Program, conds: impl IntoIterator<Item = &'a Cond>) -> Reads {
        let mut reads = Reads::default();
        conds.into_iter().for_each(|cond| cond.walk(&mut |cond| reads.note(program, cond)));
        reads.timed = reads.moves || !reads.history.is_empty();
        reads
    }

    /// Every type that it reads in any way. One may come more than once.
    pub fn types(&self) -> impl Iterator<Item = TypeId> + '_ {
        self.state.iter().chain(&self.history).copied().chain(self.events.iter().map(|&(ty, _)| ty))
    }

    fn note(&mut self, program: &Program, cond: &Cond) {
        match cond {
            Cond::Atom(atom) => match atom.read {
                Read::State => {
                    add(&mut self.state, atom.ty);
                    self.moves |= program.ty(atom.ty).decay().is_some() && !matches!(atom.args.last(), Some(Arg::Any));
                }
                Read::Inside(..) => {
                    program.tree.needed_for(atom.ty).into_iter().for_each(|ty| add(&mut self.state, ty));
                    self.moves = true;
                }
                Read::Event(change) => add(&mut self.events, (atom.ty, change.kind())),
                _ => {
                    add(&mut self.history, atom.ty);
                    self.moves |= matches!(atom.read, Read::AsOf(_));
                }
            },
            Cond::Choice(choice) => self.moves |= matches!(choice.rule, Chooser::Pick { .. }),
            _ => {}
        }
        for expr in cond.exprs() {
            expr.walk(&mut |expr| match expr.node {
                Node::Now | Node::Draw(..) | Node::Extern(..) => self.moves = true,
                Node::Feature(ty, ..) if program.tree.child(ty).is_some() => {
                    program.tree.needed_for(ty).into_iter().for_each(|ty| add(&mut self.state, ty));
                }
                Node::Feature(ty, ..) => add(&mut self.state, ty),
                Node::Lookup { ty, .. } => {
                    add(&mut self.state, ty);
                    self.moves |= program.ty(ty).decay().is_some();
                }
                _ => {}
            });
        }
    }
}

/// The events without which a body has no solution.
#[derive(Clone, Debug)]
pub enum Trigger {
    /// This one.
    Event(TypeId, Change),
    /// Each of these. With none, the body always runs.
    All(Vec<Trigger>),
    /// One of these.
    Any(Vec<Trigger>),
}

impl Trigger {
    /// The trigger of a body.
    pub fn of(body: &[Cond]) -> Trigger {
        // A refusal is raised whether or not the events to its right occur.
        let refuses = |cond: &Cond| matches!(cond, Cond::Test(test) if matches!(test.node, Node::Require(..)));
        let parts = body.iter().take_while(|cond| !refuses(cond)).filter_map(|cond| match cond {
            Cond::Atom(atom) => {
                if let Read::Event(change) = atom.read {
                    Some(Trigger::Event(atom.ty, change.kind()))
                } else {
                    None
                }
            }
            Cond::Any { branches, .. } => {
                Some(Trigger::Any(branches.iter().map(|branch| Trigger::of(branch)).collect()))
            }
            Cond::Choice(choice) => Some(Trigger::of(&choice.body)),
            _ => None,
        });
        Trigger::All(parts.collect())
    }

    /// Whether the body could have a solution, given which events have rows.
    pub fn fires(&self, occurs: &impl Fn(TypeId, Change) -> bool) -> bool {
        match self {
            Trigger::Event(ty, change) => occurs(*ty, *change),
            Trigger::All(parts) => parts.iter().all(|part| part.fires(occurs)),
            Trigger::Any(parts) => parts.iter().any(|part| part.fires(occurs)),
        }
    }
}
