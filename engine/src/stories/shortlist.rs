//! The first few of very many stories, and which stories resemble one another.

use std::cmp::Ordering;

use hashbrown::HashMap;
use whilom_query::value::random::absorb;
use whilom_query::value::{NONE, Tick, Word};

use super::draft::{Draft, Reader};

/// Keeps the first stories in the order of listing, and never more than twice as many.
pub(super) struct Shortlist<'a> {
    reader: &'a Reader<'a>,
    room: usize,
    drafts: Vec<Draft>,
    /// Whether it has dropped any. It then begins with `room` drafts in order.
    has_overflowed: bool,
}

impl<'a> Shortlist<'a> {
    pub fn new(reader: &'a Reader<'a>, room: usize) -> Shortlist<'a> {
        Shortlist { reader, room, drafts: vec![], has_overflowed: false }
    }

    /// Whether a draft might be among the first.
    pub fn admits(&self, draft: &Draft) -> bool {
        self.room > 0 && (!self.has_overflowed || self.reader.order(draft, &self.drafts[self.room - 1]).is_lt())
    }

    pub fn push(&mut self, draft: Draft) {
        self.drafts.push(draft);
        if self.drafts.len() / 2 >= self.room {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.drafts.sort_by(|a, b| self.reader.order(a, b));
        self.has_overflowed |= self.drafts.len() > self.room;
        self.drafts.truncate(self.room);
    }

    /// The drafts in order, and whether there were more.
    pub fn finish(mut self) -> (Vec<Draft>, bool) {
        self.trim();
        (self.drafts, self.has_overflowed)
    }
}

/// A draft in a heap, from which the first to be listed comes first.
pub(super) struct Contender<'a>(pub &'a Reader<'a>, pub Draft);

impl Ord for Contender<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.order(&other.1, &self.1)
    }
}

impl PartialOrd for Contender<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Contender<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Contender<'_> {}

/// Stories of which none resembles another.
///
/// Two resemble each other if they have the same cast, or share someone in the cast and also an event or their
/// first and last ticks, or have the same lead (the first of the cast) and overlap in time.
pub(super) struct Anthology<'a> {
    reader: &'a Reader<'a>,
    pub drafts: Vec<Draft>,
    /// The position of the story that bears each mark.
    by_mark: HashMap<u64, usize>,
    /// The first tick, last tick and position of each story that has this lead.
    by_lead: HashMap<Word, Vec<(Tick, Tick, usize)>>,
}

impl<'a> Anthology<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Anthology<'a> {
        Anthology { reader, drafts: vec![], by_mark: HashMap::new(), by_lead: HashMap::new() }
    }

    /// The position of the first story that a draft resembles. It resembles itself.
    pub fn find(&self, draft: &Draft) -> Option<usize> {
        let (start, end) = self.reader.span(draft);
        let same_lead = self.lead(draft).and_then(|lead| self.by_lead.get(&lead)).into_iter().flatten();
        let overlapping = same_lead.filter(|(from, to, _)| *from <= end && start <= *to).map(|&(.., at)| at);
        self.marks(draft).iter().filter_map(|mark| self.by_mark.get(mark).copied()).chain(overlapping).min()
    }

    /// Adds a draft that resembles none that is there.
    pub fn add(&mut self, draft: Draft) {
        let at = self.drafts.len();
        self.by_mark.extend(self.marks(&draft).into_iter().map(|mark| (mark, at)));
        if let Some(lead) = self.lead(&draft) {
            let (start, end) = self.reader.span(&draft);
            self.by_lead.entry(lead).or_default().push((start, end, at));
        }
        self.drafts.push(draft);
    }

    fn lead(&self, draft: &Draft) -> Option<Word> {
        self.reader.cast.first().map(|&column| draft.row[column]).filter(|&lead| lead != NONE)
    }

    /// Hashes of its cast, and of its span and each of its events with each of the cast.
    fn marks(&self, draft: &Draft) -> Vec<u64> {
        let hash = |seed: u64, words: &[Word]| words.iter().fold(seed, |hash, &word| absorb(hash, word as u64));
        let mut cast: Vec<Word> =
            self.reader.cast.iter().map(|&column| draft.row[column]).filter(|&it| it != NONE).collect();
        cast.sort_unstable();
        let mut marks: Vec<u64> = (!cast.is_empty()).then(|| hash(0, &cast)).into_iter().collect();
        let (start, end) = self.reader.span(draft);
        marks.extend(cast.iter().map(|&member| hash(2, &[member, start, end])));
        cast.extend(cast.is_empty().then_some(NONE));
        for it in self.reader.happenings(draft) {
            let event = hash(hash(1, &[it.event().ty.0.into(), it.tick]), it.values);
            marks.extend(cast.iter().map(|&member| absorb(event, member as u64)));
        }
        marks
    }
}
