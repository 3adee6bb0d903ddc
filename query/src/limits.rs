//! How large a program may be. Past any of these it is refused at once, so that later stages can recurse freely.

pub use crate::program::MAX_COLUMNS;

/// Bytes in all of a program's sources together, or in one query.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

/// Files in a chain of includes.
pub const MAX_INCLUDE_DEPTH: usize = 64;

/// Levels of an expression, before and after `fn`s are expanded. Each operator of a chain is a level.
pub const MAX_DEPTH: usize = 256;

/// Bodies inside bodies, after `def`s are expanded.
pub const MAX_BODY_DEPTH: usize = 64;

/// Conditions in one body, with those that stand for its aggregates. Also a rule's heads, a chain's branches and a
/// pattern's stages.
pub const MAX_CONDITIONS: usize = 512;

/// Parts of a stage that come in any order. Each subset of them is a state of the pattern's automaton.
pub const MAX_STAGE_PARTS: usize = 6;

/// Events in one match, each repetition and part of a stage counted.
pub const MAX_STORY_EVENTS: usize = 512;

/// Named variables in scope at one place.
pub const MAX_VARIABLES: usize = 1024;

/// Expressions and conditions in one statement, after `def`s and `fn`s are expanded.
pub const MAX_STATEMENT_SIZE: usize = 100_000;

/// The same for a whole program.
pub const MAX_PROGRAM_SIZE: usize = 5_000_000;

/// Steps in finding which rules depend on which. A chain of 5,000 rules, each on the one before, takes about this many.
pub const MAX_DEPENDENCY_STEPS: usize = 30_000_000;

/// Errors that are reported before the rest of a program is left unread.
pub const MAX_ERRORS: usize = 100;

/// Runs a stage on a stack with room for the deepest program within the limits, whatever the caller's thread has.
pub(crate) fn with_stack<T>(stage: impl FnOnce() -> T) -> T {
    const BYTES: usize = 32 << 20;
    stacker::maybe_grow(BYTES / 2, BYTES, stage)
}
