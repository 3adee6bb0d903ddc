//! What the tests after a scan say about the rows that can pass them.

use crate::program::{Expr, VarId};

/// Lets a scan leave out rows that a later test would turn away. The tests stay in the plan, so a scan may heed as
/// little of this as it likes.
///
/// An expression "of the row" reads only what the scan binds, and one "of the batch" only what is bound before it.
#[derive(Clone, Debug, Default)]
pub struct Narrowing {
    /// An expression of the row and one of the batch that must be equal.
    pub equal: Vec<[Expr; 2]>,
    /// A number of the row, by which the rows are to be sorted.
    pub order: Option<Expr>,
    /// The column that is that number, if it holds ticks by which the matches are in order already.
    pub ticks: Option<usize>,
    /// The number is at most each of these.
    pub highs: Vec<Limit>,
    /// It is at least each of these, unless `reach` is what they limit.
    pub lows: Vec<Limit>,
    /// Another number of the row, such as the end of an interval whose start gives the order.
    pub reach: Option<Expr>,
    /// Set if the body around the scan needs only the rows at one end of the order.
    pub search: Option<Search>,
}

/// The sum of some numbers of the batch.
pub type Limit = Vec<Term>;

/// One number in a sum.
#[derive(Clone, Debug)]
pub struct Term {
    /// Its value.
    pub value: Expr,
    /// Whether it is subtracted.
    pub is_negated: bool,
}

/// The first solutions that a scan leads to settle a nested body: it asks whether there is any, or for the least or
/// the greatest in the scan's order.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// The body's origin.
    pub origin: VarId,
    /// A solution counts only if this is not `none`.
    pub value: Option<VarId>,
    /// Whether the last rows are tried first.
    pub from_last: bool,
}

impl Narrowing {
    /// The expressions of the batch.
    pub(super) fn of_batch(&self) -> impl Iterator<Item = &Expr> {
        let terms = self.lows.iter().chain(&self.highs).flatten().map(|term| &term.value);
        self.equal.iter().map(|[_, of_batch]| of_batch).chain(terms)
    }
}
