//! Errors as data. Nothing in a dataflow reads them, so they need no operators: a pipeline notes each with the time and
//! weight of its row, and the notes are summed once their time has passed.

use std::fmt::Write;
use std::hash::Hash;
use std::sync::Arc;

use differential_dataflow::consolidation::consolidate;
use hashbrown::HashMap;
use smallvec::smallvec;
use whilom_query::program::Program;
use whilom_query::source::Span;
use whilom_query::value::scalar::Fault;
use whilom_query::value::{Texts, Ty, TypeId, Word};

use crate::Row;
use crate::operators::{Change, Context};
use crate::plan::Plan;
use crate::time::Stamp;
use crate::worker::Push;

/// A place in a plan where something can go wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub view: TypeId,
    pub statement: Span,
    /// The variables that a message shows, in the order of their slots.
    pub bindings: Vec<Binding>,
}

/// A named variable of a pipeline.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub slot: usize,
    pub name: String,
    pub ty: Ty,
}

/// One error of one row.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause {
    site: usize,
    /// The values of the site's bindings, as far as they were bound.
    words: Row,
    message: String,
    help: Option<&'static str>,
}

impl Cause {
    pub fn new(site: usize, fault: Fault, words: Row) -> Cause {
        Cause { site, words, message: fault.message, help: fault.help }
    }
}

impl Site {
    /// The whole message for a fault here.
    pub fn describe(&self, program: &Program, message: &str, help: Option<&str>, words: &[Word]) -> String {
        let (name, place) = (&program.ty(self.view).name, program.sources.place(self.statement));
        let mut text = format!("{message}, in the view `{name}` at {place}");
        for line in program.sources.text(self.statement).lines() {
            let _ = write!(text, "\n  | {line}");
        }
        for (at, (binding, &word)) in self.bindings.iter().zip(words).enumerate() {
            let lead = if at == 0 { "\n  = note: with" } else { "," };
            let _ = write!(text, "{lead} {} = {}", binding.name, program.vocabulary.quote(binding.ty, word));
        }
        help.map_or(text.clone(), |help| format!("{text}\n  = help: {help}"))
    }
}

/// The errors that hold.
pub struct Faults {
    /// Interns the messages.
    texts: Arc<Texts>,
    causes: HashMap<Cause, i64>,
    /// How many reasons each type of faults has to hold each message.
    messages: HashMap<(TypeId, Word), i64>,
    /// Changes to `messages` that are not yet applied.
    news: Vec<((Stamp, TypeId, Word), i64)>,
}

impl Faults {
    pub fn new(texts: Arc<Texts>) -> Faults {
        Faults { texts, causes: HashMap::new(), messages: HashMap::new(), news: vec![] }
    }

    /// Passes the faults of something outside the group on to the views that read it.
    pub fn inherit(&mut self, plan: &Plan, push: &Push, messages: &[Word]) {
        for &heir in plan.heirs(plan.feeds[push.feed].ty) {
            self.news.extend(messages.iter().map(|&message| ((push.time, heir, message), push.diff)));
        }
    }

    /// Appends the changes to the types of faults, through a time.
    pub fn settle(&mut self, context: &Context, through: Stamp, changes: &mut Vec<Change>) {
        let Context { program, plan, .. } = context;
        let mut raised = context.raised.borrow_mut();
        consolidate(&mut raised);
        let ripe = raised.partition_point(|((time, _), _)| *time <= through);
        for ((time, cause), diff) in raised.drain(..ripe) {
            let Some(diff) = tally(&mut self.causes, cause.clone(), diff) else { continue };
            let site = &plan.sites[cause.site];
            let text = site.describe(program, &cause.message, cause.help, &cause.words);
            let message = self.texts.intern_pinned(&text);
            let heirs = program.ty(site.view).faults.map_or(&[][..], |faults| plan.heirs(faults));
            self.news.extend(heirs.iter().map(|&heir| ((time, heir, message), diff)));
        }
        consolidate(&mut self.news);
        for ((time, ty, message), diff) in self.news.drain(..) {
            let diff = tally(&mut self.messages, (ty, message), diff);
            changes.extend(diff.map(|diff| ((time, ty, smallvec![message]), diff)));
        }
    }
}

/// Changes a count, and gives +1 if it was zero and -1 if it now is.
pub fn tally<K: Hash + Eq>(counts: &mut HashMap<K, i64>, key: K, diff: i64) -> Option<i64> {
    let before = counts.remove(&key).unwrap_or(0);
    if before + diff == 0 {
        return Some(-1);
    }
    counts.insert(key, before + diff);
    (before == 0).then_some(1)
}
