//! Runs plans. A batch of solutions is pushed through the steps; one that makes several rows of one fills a new batch
//! and pushes that through the rest, so memory is bounded by the depth of the plan.

mod aggregate;
mod arrangement;
mod as_of;
mod best;
mod call;
mod choice;
mod chronicle;
mod draw;
mod eval;
mod frame;
mod generate;
mod join;
mod kernels;
mod nested;
mod pick;
mod read;
mod runner;
mod scan;
mod scene;
mod search;
mod share;
mod solver;
mod window;

pub(crate) use aggregate::Total;
pub(crate) use choice::keep_disjoint_pairs;
pub(crate) use draw::absorb_values;
pub(crate) use scene::{Meter, Scene, Sight};
pub(crate) use solver::{Cost, Solver};
