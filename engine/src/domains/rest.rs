//! What is kept for a domain beside its row: its rest, and the scheduler's books.

use whilom_query::program::{Domain, Shape};
use whilom_query::value::{NONE, Tick, Word};

use super::Row;
use super::summary::{Summary, Value, Written};

/// Where a page of memory is in the chronicle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Page {
    pub tick: Tick,
    /// Among the pages of one type of domain in that tick.
    pub number: Word,
}

/// The children of a domain that have no row, as one summary.
///
/// It is a stack. On top is a page of children who have been awake, under which lies the rest as it was when they were
/// stored. At the bottom are the slots that have never been made.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rest {
    pub summary: Summary,
    pub page: Option<Page>,
    /// The first slot that has not been made.
    pub next: i64,
    /// The members in those slots, before the gains and losses at the bottom.
    pub founders: i64,
    /// How many children the pages hold. Some may have been lost since.
    pub stored: i64,
    /// Whether no `refine` statement has a child for the next slot.
    pub is_barren: bool,
}

impl Rest {
    /// Of a domain that has just started.
    pub fn new(summary: Summary) -> Rest {
        Rest { founders: summary.population, summary, page: None, next: 0, stored: 0, is_barren: false }
    }

    pub fn read(domain: &Domain, words: &[Word], now: Tick) -> Rest {
        let (&[population, gains, losses, tick, number, next, founders, stored, barren], values) =
            words.split_first_chunk().expect("a rest begins with its tally");
        let values = Summary::read_values(&domain.fields, values.iter().copied(), now);
        let (summary, page) =
            (Summary { population, gains, losses, values }, (tick != NONE).then_some(Page { tick, number }));
        Rest { summary, page, next, founders, stored, is_barren: barren != 0 }
    }

    pub fn write<'f>(&self, domain: &'f Domain, words: &mut Row, now: Tick) -> Written<'f> {
        let Summary { population, gains, losses, .. } = self.summary;
        let Page { tick, number } = self.page.unwrap_or(Page { tick: NONE, number: 0 });
        words.extend([
            population,
            gains,
            losses,
            tick,
            number,
            self.next,
            self.founders,
            self.stored,
            self.is_barren.into(),
        ]);
        self.summary.write_values(&domain.fields, words, now)
    }
}

/// What the scheduler knows of a domain.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Books {
    /// Whether the scheduler has to look at it in the next tick.
    pub is_watched: bool,
    /// Whether it may have rows of sleepers that nothing keeps.
    pub needs_sweep: bool,
    /// The tick through which its sleepers have been updated.
    pub updated: Tick,
    /// The members that its own `.update` covers.
    pub sleepers: i64,
    /// Its children that have rows: those awake, and those asleep.
    pub awake: i64,
    pub resting: i64,
    /// When it was last woken or explored, and how often it has been.
    pub sampled: Tick,
    pub samples: i64,
}

impl Books {
    /// The column of `is_watched` in a domain's `.rest`.
    pub const WATCHED: usize = 1;
    /// The column at which the rest itself begins.
    pub const END: usize = 1 + Domain::BOOKS;

    pub fn read(row: &[Word]) -> Books {
        let &[_, watched, sweep, updated, sleepers, awake, resting, sampled, samples] =
            row.first_chunk::<{ Books::END }>().expect("a row begins with its books");
        Books { is_watched: watched != 0, needs_sweep: sweep != 0, updated, sleepers, awake, resting, sampled, samples }
    }

    pub fn write(self, row: &mut [Word]) {
        let Books { is_watched, needs_sweep, updated, sleepers, awake, resting, sampled, samples } = self;
        let is_watched = is_watched || needs_sweep || awake > 0;
        row[1..Books::END].copy_from_slice(&[
            is_watched.into(),
            needs_sweep.into(),
            updated,
            sleepers,
            awake,
            resting,
            sampled,
            samples,
        ]);
    }
}

/// When the domain with this row of `.rest` is next due an update: after its cadence, or when a bound grows too wide.
pub(super) fn next_update(domain: &Domain, row: &[Word]) -> Option<Tick> {
    let books = Some(Books::read(row)).filter(|it| it.sleepers > 0)?;
    let mut due = domain.cadence.map(|cadence| books.updated.saturating_add(cadence));
    if domain.fields.iter().any(|it| matches!(it.shape, Shape::Bounds { tolerance: Some(_), .. })) {
        let rest = Rest::read(domain, &row[Books::END..], books.updated);
        for (field, value) in domain.fields.iter().zip(&rest.summary.values) {
            if let (Shape::Bounds { drift, tolerance: Some(tolerance), .. }, Value::Bounds(bounds)) =
                (field.shape, value)
                && drift > 0.0
                && let Some(ticks) = bounds.ticks_within(tolerance, drift, field.range)
            {
                let passes = books.updated.saturating_add(ticks).saturating_add(1);
                due = Some(due.map_or(passes, |it| it.min(passes)));
            }
        }
    }
    due
}

impl super::summary::Bounds {
    /// For how many more ticks they stay within a width, unless they are past it or never will be.
    fn ticks_within(&self, width: f64, drift: f64, range: Option<(f64, f64)>) -> Option<Tick> {
        let (least, most) = range.unwrap_or((f64::MIN, f64::MAX));
        let (slack, near) = (width - (self.high - self.low), (self.low - least).min(most - self.high));
        // Once one end has met the range, only the other moves.
        let moved = if slack / 2.0 <= near { slack / 2.0 } else { slack - near };
        (slack >= 0.0 && self.mean.is_finite() && self.holders > 0 && most - least > width)
            .then(|| (moved / drift) as Tick)
    }
}
