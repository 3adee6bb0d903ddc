//! What passes between a world and the program that embeds it: values, rows, changes and calls.

mod changes;
mod functions;
mod phrase;
mod rows;
mod shapes;
mod taps;
mod values;

pub use changes::{Change, ChangeKind, Subscription};
pub(crate) use functions::{Functions, Host, serving};
pub use phrase::Phrase;
pub(crate) use rows::Row;
pub(crate) use taps::Taps;
