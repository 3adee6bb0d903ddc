//! Patterns and sifting, through the library.

mod agreement;
mod brute;
mod generate;
mod model;
