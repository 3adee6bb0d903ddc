//! The limits that turn a runaway into a quick error.

use whilom_query::diagnostic::Diagnostic;
use whilom_query::source::Span;

/// How many rows may be looked at for each that may be made.
const VISITS_PER_ROW: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    /// The rows that one tick or query may make.
    pub rows: u64,
    /// The rounds that a fixed point may take.
    pub rounds: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { rows: 20_000_000, rounds: 100_000 }
    }
}

impl Limits {
    /// The rows that one tick or query may look at.
    pub fn visits(self) -> u64 {
        self.rows.max(Limits::default().rows).saturating_mul(VISITS_PER_ROW)
    }

    pub fn too_many_rows(self, span: Span) -> Diagnostic {
        Diagnostic::error(
            span,
            format!("more than {} rows are made in one tick or query, which is the limit", self.rows),
        )
        .help("narrow the conditions, or raise the limit with `--max-rows`")
    }

    pub fn too_many_visits(self, span: Span) -> Diagnostic {
        let message =
            format!("more than {} rows are looked at in one tick or query, which is the limit", self.visits());
        Diagnostic::error(span, message)
            .help(format!("narrow the conditions, or raise `--max-rows`: the limit is {VISITS_PER_ROW} times that"))
    }

    /// For a cycle that has run out of rounds or, if it has not, whose texts have grown too long.
    pub fn no_fixed_point(self, span: Span, through: &str, round: u64) -> Diagnostic {
        if round <= self.rounds {
            return Diagnostic::error(span, format!("the cycle through {through} makes longer and longer texts"))
                .help("bound the recursion, or raise the limit with `--max-rows`");
        }
        let message =
            format!("the cycle through {through} has no fixed point after {} rounds, which is the limit", self.rounds);
        Diagnostic::error(span, message).help("bound the recursion, or raise the limit with `--max-rounds`")
    }
}
