//! Divides one pattern among workers.
//!
//! A partial match never meets another, except to merge with it or to be ended by `once per`. So a worker that sees
//! every event can follow any set of first events alone. They are divided by the head's variables that the first event
//! binds and that `once per` names, if it names any: no match, row of `P.partial` or merger then has two owners.

use whilom_query::program::{Pattern, Program};
use whilom_query::value::random::absorb;
use whilom_query::value::{NONE, Texts, Word};

use super::node::Node;

/// One of several workers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub index: usize,
    pub of: usize,
}

/// Tells whether a partial match that has just begun is a worker's own.
#[derive(Clone, Debug)]
pub(super) struct Claim {
    share: Share,
    /// It spreads the patterns that have no key over the workers.
    salt: u64,
    /// The key's columns, and whether each holds a text.
    columns: Vec<(usize, bool)>,
}

impl Claim {
    #[inline]
    pub fn covers(&self, row: impl Fn(usize) -> Word, texts: &Texts) -> bool {
        let absorbed = |hash, &(column, is_text): &(usize, bool)| match row(column) {
            word if is_text && word != NONE => absorb(hash, texts.hash(word)),
            word => absorb(hash, word as u64),
        };
        self.columns.iter().fold(self.salt, absorbed) % self.share.of as u64 == self.share.index as u64
    }
}

/// The positions in the head of the variables by which a pattern is divided.
fn key(pattern: &Pattern, nodes: &[Node]) -> Vec<usize> {
    let is_always_held = |&at: &usize| nodes[1..].iter().all(|node| node.head[at].is_some());
    let is_allowed = |&at: &usize| pattern.once.is_empty() || pattern.once.contains(&pattern.outputs[at]);
    (0..pattern.outputs.len()).filter(is_always_held).filter(is_allowed).collect()
}

/// Makes an automaton begin only the partial matches of one share.
pub(super) fn restrict(program: &Program, index: usize, nodes: &mut [Node], share: Share) {
    let pattern = &program.patterns[index];
    let (key, ([start], later)) = (key(pattern, nodes), nodes.split_first_chunk_mut().expect("there is a start"));
    for edge in start.edges.iter_mut().filter(|_| share.of > 1) {
        let column = |&at: &usize| {
            Some((later[edge.to - 1].head[at]?, pattern.vars[pattern.outputs[at].index()].ty.is_interned()))
        };
        edge.claim = Some(Claim { share, salt: index as u64, columns: key.iter().filter_map(column).collect() });
    }
}
