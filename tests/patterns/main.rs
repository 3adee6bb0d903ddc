//! Patterns and sifting, through the library.

mod agreement;
mod brute;
mod failures;
mod generate;
mod hindsight;
mod model;
mod sifting;
