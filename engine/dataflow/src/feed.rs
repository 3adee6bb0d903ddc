//! What a group of views asks the engine to push.

use whilom_query::program::Change;
use whilom_query::value::TypeId;

/// A multiset: a type's rows, projected to some fields. A symmetric type gives both orders of each pair.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Feed {
    /// The type.
    pub ty: TypeId,
    /// Which of its rows.
    pub shape: Shape,
    /// The words of each row. There may be none.
    pub fields: Vec<Field>,
}

/// Which of a type's rows a feed holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The rows that exist: +1 when one comes and -1 when it goes.
    State,
    /// The past changes of one kind, which only grow. `Update(0)` stands for every update.
    Log(Change),
    /// Each row with the tick at which it came (+1) or went (-1), consolidated for each tick.
    Changes,
}

/// One word of a feed's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// A column. In the log of an existent's ends it has its last value.
    Column(usize),
    /// The tick at which the row started, in the state and in the log of ends.
    Since,
    /// The columns to which an update made a difference: bit `i` stands for column `i`.
    Mask,
    /// The tick of the change.
    Tick,
}
