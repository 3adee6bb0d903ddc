//! Holds a join or a range to the limit on rows, which is for each time however many are worked on at once.

use hashbrown::HashMap;

use crate::operators::Context;
use crate::time::Stamp;

pub const MORE_ROWS: &str = "narrow the conditions, or raise the limit with `--max-rows`";

/// How many rows may be looked at for each that may be made.
const VISITS_PER_ROW: u64 = 100;

/// The rows of one operator, at each time that is still open.
#[derive(Default)]
pub struct Meter {
    time: Stamp,
    rows: Rows,
    others: HashMap<Stamp, Rows>,
    settled: Stamp,
}

#[derive(Clone, Copy, Default)]
struct Rows {
    visited: u64,
    made: u64,
}

impl Meter {
    /// Counts a row that was looked at, and abandons the dataflow if it is one too many.
    #[inline]
    pub fn count(&mut self, made: bool, time: Stamp, site: usize, context: &Context) {
        if time != self.time {
            self.turn_to(time, context.settled.get());
        }
        self.rows.visited += 1;
        self.rows.made += u64::from(made);
        let (most, visits) = (context.limits.rows, context.limits.rows.saturating_mul(VISITS_PER_ROW));
        if self.rows.made > most {
            context.abandon(site, &format!("one step makes more than {most} rows"), Some(MORE_ROWS));
        } else if self.rows.visited > visits {
            context.abandon(site, &format!("one step looks at more than {visits} rows"), Some(MORE_ROWS));
        }
    }

    fn turn_to(&mut self, time: Stamp, settled: Stamp) {
        if std::mem::replace(&mut self.settled, settled) == settled {
            self.others.insert(self.time, self.rows);
        } else {
            self.others.clear();
        }
        (self.time, self.rows) = (time, self.others.get(&time).copied().unwrap_or_default());
    }
}
