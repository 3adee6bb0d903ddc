//! The nodes of a plan. Each is a collection of pairs, and is made once however many views need it.

use whilom_query::value::TypeId;

use super::Plan;
use crate::Feed;
use crate::faults::Site;
use crate::pipeline::Pipeline;
use crate::reducer::Reducer;

/// An index into the plan's nodes.
pub type NodeId = usize;

/// An operator in its place.
#[derive(Debug)]
pub struct Node {
    pub operator: Operator,
    /// How many words its keys have.
    pub key_width: usize,
    /// The loop whose variables it depends on. All else is computed outside, once and with totally ordered times.
    pub inside: Option<usize>,
    /// Where its faults are reported.
    pub site: Option<usize>,
}

/// The ways to make a collection.
#[derive(Debug, PartialEq)]
pub enum Operator {
    /// Rows that have been through a pipeline.
    Pipe(Origin, Pipeline),
    Concat(Vec<NodeId>),
    Fold(Fold),
    /// Holds each row from, or else until, the tick that ends its value, and drops that word.
    Timer {
        input: NodeId,
        rising: bool,
    },
    /// A recursive view as of the round before.
    Variable(TypeId),
    /// A node of a loop, once the loop has converged.
    Leave(NodeId),
}

/// Where a pipeline's rows come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// One empty row.
    Unit,
    Feed(usize),
    /// A node's key, then its value.
    Rows(NodeId),
    /// The key that two nodes share, then the value of each.
    Join(NodeId, NodeId),
}

/// For each key that is in demand, a reducer's results over the values with that key. A group with no values still has
/// results, so no row has to be made on a guess and taken back.
#[derive(Clone, Debug, PartialEq)]
pub struct Fold {
    pub reducer: Reducer,
    /// Only their keys count.
    pub demands: Vec<NodeId>,
    pub values: Option<NodeId>,
    /// Whether a result occurs as often as its key is demanded, and not once.
    pub weighted: bool,
}

/// Views that read one another.
#[derive(Debug, Default)]
pub struct Loop {
    /// Each variable, with the node that is its value in the next round.
    pub feedback: Vec<(NodeId, NodeId)>,
}

impl Operator {
    fn inputs(&self) -> Vec<NodeId> {
        match self {
            Operator::Pipe(Origin::Unit | Origin::Feed(_), _) | Operator::Variable(_) => vec![],
            Operator::Pipe(Origin::Rows(input), _) | Operator::Timer { input, .. } | Operator::Leave(input) => {
                vec![*input]
            }
            Operator::Pipe(Origin::Join(left, right), _) => vec![*left, *right],
            Operator::Concat(inputs) => inputs.clone(),
            Operator::Fold(fold) => fold.demands.iter().copied().chain(fold.values).collect(),
        }
    }
}

impl Plan {
    /// The node of an operator. One that can fail is shared only within its site, which its faults name.
    pub(super) fn add(&mut self, operator: Operator, key_width: usize, site: Option<usize>) -> NodeId {
        let fails =
            matches!(&operator, Operator::Pipe(_, pipeline) if pipeline.steps.iter().any(|step| step.can_fail()));
        let same = |node: &Node| node.operator == operator && (!fails || node.site == site);
        self.nodes.iter().position(same).unwrap_or_else(|| {
            let inside = match operator {
                Operator::Variable(_) => self.loops.len().checked_sub(1),
                Operator::Leave(_) => None,
                _ => operator.inputs().iter().find_map(|&input| self.nodes[input].inside),
            };
            self.nodes.push(Node { operator, key_width, inside, site });
            self.nodes.len() - 1
        })
    }

    /// The distinct keys of some nodes.
    pub(super) fn distinct(&mut self, demands: Vec<NodeId>) -> NodeId {
        self.fold(Fold { reducer: Reducer::Absent, demands, values: None, weighted: false })
    }

    pub(super) fn fold(&mut self, fold: Fold) -> NodeId {
        let key_width = fold.demands.first().map_or(0, |&demand| self.nodes[demand].key_width);
        self.add(Operator::Fold(fold), key_width, None)
    }

    pub(super) fn concat(&mut self, inputs: Vec<NodeId>) -> NodeId {
        let first = inputs[0];
        if inputs.len() == 1 { first } else { self.add(Operator::Concat(inputs), self.nodes[first].key_width, None) }
    }

    pub(super) fn leave(&mut self, node: NodeId) -> NodeId {
        let Node { key_width, inside, .. } = self.nodes[node];
        inside.map_or(node, |_| self.add(Operator::Leave(node), key_width, None))
    }

    pub(super) fn feed(&mut self, feed: Feed) -> usize {
        place(&mut self.feeds, feed)
    }

    pub(super) fn site(&mut self, site: Site) -> usize {
        place(&mut self.sites, site)
    }
}

/// The index of an item, which is added if it is new.
fn place<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
