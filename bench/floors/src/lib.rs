//! What the floors share. A floor is a workload in plain Rust, on one thread, keeping no history.

mod input;
mod lists;
mod random;

pub use input::{DAY, FIRST_DAY, Rating, arguments, numbers, ratings, rows};
pub use lists::Lists;
pub use random::Random;
