//! Level of detail. `docs/domains.md` says what a program sees, and `docs/architecture.md` how the parts fit.
//!
//! All that lasts from one tick to the next is in the rows and events of types that the checker adds, so it is saved,
//! forked and replayed like the program's own. [`Domains`] holds only what can be made again from those.

mod agenda;
mod apportion;
mod change;
mod demand;
mod desk;
mod enact;
mod explore;
mod fit;
mod glance;
mod keep;
mod look;
mod memory;
mod orders;
mod refine;
mod rest;
mod schedule;
mod settle;
mod sheet;
mod status;
mod summary;
mod tally;
mod transit;

pub(crate) use desk::Edits;
pub(crate) use look::{Sleepers, inside, sleeper};
pub(crate) use orders::Orders;
pub(crate) use refine::GENERATED;
pub(crate) use sheet::Edit;
use smallvec::SmallVec;
pub(crate) use summary::found;
use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::{Child, Domain, Kin, Program, Tree};
use whilom_query::value::random::absorb;
use whilom_query::value::{NONE, Tick, TypeId, Word};

use self::agenda::{Agenda, Explored};
use self::desk::Desk;
use self::explore::Probe;
use self::schedule::Plan;
use crate::error::{Error, ErrorKind};
use crate::exec::{Scene, Solver};
use crate::state::{Moment, State};
use crate::tick::{Books, Proposal, Rank};

/// The deepest tree that is reconstructed.
const MOST_DEPTH: usize = 64;
/// The greatest population, which floats still count exactly.
const MOST_MEMBERS: i64 = 1_000_000_000_000_000;
/// The budget of a program that sets none.
const UNLIMITED: i64 = i64::MAX / 4;

/// The declared and hidden columns of one row.
pub(crate) type Row = SmallVec<[Word; 16]>;

/// A domain or a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node {
    pub ty: TypeId,
    pub id: Word,
}

/// What a machine keeps for its domains.
#[derive(Default)]
pub(crate) struct Domains {
    /// It is made when it is first needed, which is after any snapshot has been read.
    agenda: Option<Agenda>,
    plan: Plan,
    /// The columns whose rows keep the children that they name: the type, the column, and the child's type.
    naming: Vec<(TypeId, usize, TypeId)>,
    keepers: Vec<Solver>,
    probes: Vec<Probe>,
    explored: Explored,
    /// What exploring has found in this tick, as rows of `attend`.
    pub found: Vec<Proposal>,
    /// The rows of `attend` and `wake`, by slot, in groups that ask the same, each with its oldest first.
    pub repeated: Vec<(TypeId, Vec<crate::table::Slot>)>,
    /// The children that have been left without an owner in this tick, and end in the next.
    pub orphans: Vec<Node>,
    /// The sleepers whose features a rule has changed in this tick.
    pub disturbed: hashbrown::HashSet<Node>,
}

impl Domains {
    pub fn new(program: &Program) -> Domains {
        let keepers = program.tree.keeps.iter().map(|(_, clause)| keep::keeper(program, clause)).collect();
        let naming = if program.tree.kin.is_empty() { vec![] } else { keep::naming_columns(program) };
        let probes = Probe::all(program);
        let explored = Explored { types: probes.iter().filter_map(|it| it.owner(program)).collect(), seed: 0 };
        Domains {
            naming,
            keepers,
            probes,
            explored,
            plan: Plan { slack: UNLIMITED, ..Plan::default() },
            ..Domains::default()
        }
    }

    fn take_agenda(&mut self, program: &Program, state: &State, seed: u64) -> Agenda {
        self.explored.seed = seed;
        self.agenda.take().unwrap_or_else(|| Agenda::of(program, state, &self.explored))
    }

    /// The first tick after this moment in which the scheduler has anything to do.
    pub fn next_due(&mut self, Moment { program, state, now, seed, .. }: &Moment) -> Option<Tick> {
        let is_asked = |kin: &Kin| !state.table(kin.attended).is_empty() || !state.table(kin.wanted).is_empty();
        if program.tree.kin.iter().any(is_asked) || !watched(&program.tree, state).is_empty() {
            return now.checked_add(1);
        }
        let agenda = self.take_agenda(program, state, *seed);
        let limit = limit(&program.tree, state);
        let due = self.agenda.insert(agenda).next(limit > Some(1)).filter(|_| limit != Some(0))?;
        Some(due.max(now + 1))
    }

    /// Before a tick's rules: plans it, and raises its `.update`s.
    pub fn open(&mut self, scene: &Scene, books: &Books) -> Result<Edits, Error> {
        let (mut desk, agenda) = (
            Desk::new(Site { scene, now: scene.now }, books),
            self.take_agenda(scene.program, scene.state, scene.seed),
        );
        let mut plan = desk.plan(self)?;
        desk.explore(&mut plan, &agenda, self)?;
        desk.raise_updates(&mut plan, &agenda);
        (self.plan, self.agenda, self.repeated) = (plan, Some(agenda), desk.repeated());
        Ok(desk.clear())
    }

    /// Gives rows to those of these children that are asleep without one.
    pub fn summon(scene: &Scene, books: &Books, children: &[Node]) -> Result<Edits, Error> {
        let mut desk = Desk::new(Site { scene, now: scene.now }, books);
        desk.summon(children)?;
        Ok(desk.clear())
    }

    /// Passes the rules' changes down and up one tree.
    pub fn settle(&mut self, scene: &Scene, books: &Books, root: TypeId, orders: Orders) -> Result<Edits, Error> {
        let mut desk = Desk::new(Site { scene, now: scene.now }, books);
        desk.settle(root, orders, self)?;
        Ok(desk.clear())
    }

    /// After a tick's rules: wakes children and stores them, as was planned.
    pub fn close(&mut self, scene: &Scene, books: &Books) -> Result<Edits, Error> {
        let (mut desk, plan) = (Desk::new(Site { scene, now: scene.now }, books), std::mem::take(&mut self.plan));
        desk.enact(&plan, self)?;
        self.disturbed.clear();
        Ok(desk.clear())
    }

    /// Takes note of a tick's changes, before they are in the state.
    pub fn follow(&mut self, Moment { program, state, changes, .. }: &Moment) {
        self.agenda.iter_mut().for_each(|agenda| agenda.follow(program, state, changes, &self.explored));
    }
}

/// The budget, if there is one.
fn limit(tree: &Tree, state: &State) -> Option<i64> {
    let set = tree
        .budget_type
        .map(|ty| state.table(ty))
        .and_then(|table| Some(table.rows().column(0)[*table.slots().first()? as usize]));
    set.or(tree.budget).map(|units| units.min(UNLIMITED))
}

/// The domains that the scheduler has to look at.
fn watched(tree: &Tree, state: &State) -> Vec<Node> {
    let mut all = vec![];
    for (ty, table) in tree.kin.iter().filter_map(|kin| Some((kin.ty, state.table(kin.domain.as_ref()?.rest)))) {
        let index = table.index(&[rest::Books::WATCHED]);
        all.extend(index.matches(&[&[1]], 1).map(|(_, slot)| Node { ty, id: table.rows().column(0)[slot as usize] }));
    }
    all
}

/// A scene, and the tick to which bounds are widened in it.
#[derive(Clone, Copy)]
struct Site<'a> {
    scene: &'a Scene<'a>,
    now: Tick,
}

impl<'a> Site<'a> {
    fn tree(&self) -> &'a Tree {
        &self.scene.program.tree
    }

    fn kin(&self, ty: TypeId) -> &'a Kin {
        self.tree().get(ty).expect("the type is in the tree")
    }

    fn child(&self, ty: TypeId) -> &'a Child {
        self.tree().child(ty).expect("the type has an owner")
    }

    fn domain(&self, ty: TypeId) -> &'a Domain {
        self.tree().domain(ty).expect("the type is a domain")
    }

    fn limit(&self) -> Option<i64> {
        limit(self.tree(), self.scene.state)
    }

    fn watched(&self) -> Vec<Node> {
        watched(self.tree(), self.scene.state)
    }

    /// What stands for an id in every process.
    fn stable(&self, Node { ty, id }: Node) -> u64 {
        self.scene.program.vocabulary.stable(self.scene.program.ty(ty).columns[0].ty, id)
    }

    /// The order of ties: ints as they are, and texts by a seeded hash.
    fn rank(&self, node: Node) -> Word {
        let is_text = self.scene.program.ty(node.ty).columns[0].ty.is_interned();
        if is_text { absorb(self.scene.seed, self.stable(node)) as Word } else { node.id }
    }

    fn text(&self, text: &str) -> Word {
        self.scene.program.vocabulary.texts.intern(text)
    }

    /// Brings a row's features into their ranges.
    fn clamp(&self, ty: TypeId, row: &mut [Word]) {
        for (word, column) in row.iter_mut().zip(&self.scene.program.ty(ty).columns).filter(|it| *it.0 != NONE) {
            *word = column.range.map_or(*word, |(low, high)| (*word).clamp(low, high));
        }
    }

    fn written(&self, node: Node, written: summary::Written) -> Result<(), Error> {
        written.map_err(|field| {
            self.error(node, &format!("has a `{}` that is too large to hold", field.name), "count in larger units")
        })
    }

    /// An error that fails the tick, shown at the type. The message goes on from the node's name.
    fn error(&self, node: Node, message: &str, help: &str) -> Error {
        self.error_of(Rank::DATA, node, message, help)
    }

    /// The same, shown at the rule that caused it.
    fn error_of(&self, rank: Rank, node: Node, message: &str, help: &str) -> Error {
        let program = self.scene.program;
        let span =
            rank.rule().and_then(|rule| program.rules.get(rule.index())).map_or(program.ty(node.ty).span, |it| it.span);
        let error = Diagnostic::error(span, format!("{} {message}", self.name(node)))
            .note(format!("in tick {}", self.scene.now));
        Error::placed(ErrorKind::Run, &program.sources, error.help(help).in_statement(span))
    }
}
