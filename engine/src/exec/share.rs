//! How far a query has come. Its first batch is the whole of the work, and each join deals its batch's share out evenly
//! among the rows that it makes. What no later join takes is done when the batch returns.

use whilom_storage::gauge::Gauge;

const WHOLE: u64 = 1 << 60;

/// The part of a query's work that a batch stands for. It is empty unless someone watches.
#[derive(Default)]
pub(super) struct Share<'a> {
    gauge: Option<&'a Gauge>,
    parts: u64,
}

pub(super) fn gauge() -> Gauge {
    Gauge::new(format_args!("answering"), WHOLE, "parts")
}

impl<'a> Share<'a> {
    pub fn whole(gauge: Option<&'a Gauge>) -> Share<'a> {
        Share { gauge, parts: gauge.map_or(0, |_| WHOLE) }
    }

    pub fn is_empty(&self) -> bool {
        self.parts == 0
    }

    /// What so many rows of so many stand for.
    #[inline]
    pub fn portion(&self, rows: usize, of: usize) -> Share<'a> {
        let parts = if self.is_empty() { 0 } else { self.parts as u128 * rows.min(of) as u128 / of.max(1) as u128 };
        Share { parts: parts as u64, ..*self }
    }

    /// The same, which it then no longer has.
    #[inline]
    pub fn split_off(&mut self, rows: usize, of: usize) -> Share<'a> {
        let portion = self.portion(rows, of);
        self.parts -= portion.parts;
        portion
    }

    /// Counts what is left of it as done.
    #[inline]
    pub fn finish(&mut self) {
        if let Some(gauge) = self.gauge.filter(|_| !self.is_empty()) {
            gauge.add(std::mem::take(&mut self.parts));
        }
    }
}
