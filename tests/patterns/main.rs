//! Patterns and sifting, through the library.

mod agreement;
mod brute;
mod failures;
mod generate;
mod model;
mod sifting;
