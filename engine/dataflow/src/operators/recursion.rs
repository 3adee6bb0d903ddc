//! Builds a loop. Each round is computed from the last, from empty, until nothing changes.

use std::rc::Rc;

use differential_dataflow::AsCollection;
use differential_dataflow::collection::concatenate;
use differential_dataflow::operators::iterate::Variable;
use hashbrown::HashMap;
use timely::dataflow::Scope;
use timely::dataflow::operators::vec::Filter;
use whilom_query::value::scalar::Fault;

use super::pipe::{self, Round};
use super::{Arrangement, Builder, Collection, Context, fold, timer};
use crate::Row;
use crate::faults::Cause;
use crate::pipeline::Runner;
use crate::plan::{Node, NodeId, Operator, Origin};
use crate::reducer::Reducer;
use crate::time::Stamp;

/// Builds the loop that a node is in, and every node that leaves it.
pub(super) fn build(outer: &mut Builder, member: NodeId) {
    let (context, outside) = (outer.context, outer.scope);
    let nodes = &context.plan.nodes;
    let index = nodes[member].inside.expect("only a node of a loop leaves it");
    let feedback = &context.plan.loops[index].feedback;
    let site = |variable: NodeId| nodes[variable].site.expect("a variable has a site");
    outside.iterative(|scope| {
        let mut inner = Inner {
            outer,
            scope,
            site: site(feedback[0].0),
            collections: HashMap::new(),
            arrangements: HashMap::new(),
        };
        let mut variables = vec![];
        for &(id, _) in feedback {
            let (variable, rows) = Variable::new(scope, Round::new(0, 1));
            inner.collections.insert(id, rows);
            variables.push(variable);
        }
        for (id, node) in nodes.iter().enumerate() {
            match node.operator {
                Operator::Variable(_) => {}
                Operator::Leave(result) if nodes[result].inside == Some(index) => {
                    let left = inner.collection(result).leave(outside);
                    inner.outer.collections.insert(id, left);
                }
                _ if node.inside == Some(index) => inner.build(id, node),
                _ => {}
            }
        }
        for (variable, &(id, result)) in variables.into_iter().zip(feedback) {
            variable.set(limit_rounds(inner.collection(result), site(id), context.clone()));
        }
    });
}

/// Stops the changes that are past a limit. The view has a fault for as long as there are any.
fn limit_rounds(rows: Collection<'_, Round>, site: usize, context: Rc<Context>) -> Collection<'_, Round> {
    let most = context.limits.rounds;
    let columns = &context.program.ty(context.plan.sites[site].view).columns;
    let texts: Vec<usize> = (0..columns.len()).filter(|&at| columns[at].ty.is_interned()).collect();
    let passed = rows.inner.filter(move |((row, _), time, diff)| {
        let is_overgrown =
            |&at: &usize| context.program.vocabulary.texts.outgrows(row[at], time.inner, context.limits.rows);
        let (message, help) = if time.inner >= most {
            (
                format!("the recursion has not settled after {most} rounds"),
                "if it will, raise the limit with `--max-rounds`",
            )
        } else if texts.iter().any(is_overgrown) {
            ("the recursion makes longer and longer texts".into(), "if it will settle, raise `--max-rows`")
        } else {
            return true;
        };
        context.raise(Cause::new(site, Fault { message, help: Some(help) }, row.clone()), time.outer, *diff);
        false
    });
    passed.as_collection()
}

/// A `min` or `max` rereads a key's earlier rounds each time that it changes, so one that never settles would take
/// quadratic time to reach the limit on rounds. Those rereadings count against the limit on rows.
fn limit_rereading(rows: Collection<'_, Round>, site: usize, context: Rc<Context>) -> Collection<'_, Round> {
    /// Rounds and changes that are too few to be worth counting.
    const FEW: u64 = 64;
    let (mut changes, mut reread) = (HashMap::<(Stamp, Row), u64>::new(), HashMap::<Stamp, u64>::new());
    let mut settled = context.settled.get();
    rows.inspect(move |((key, _), time, _)| {
        if time.inner < FEW {
            return;
        }
        if std::mem::replace(&mut settled, context.settled.get()) != settled {
            (changes, reread) = Default::default();
        }
        let changes = changes.entry((time.outer, key.clone())).or_default();
        *changes += 1;
        let reread = reread.entry(time.outer).or_default();
        *reread += changes.saturating_sub(FEW);
        if *reread > context.limits.rows {
            let message = format!("a recursive `min` or `max` is still changing after {} rounds", time.inner);
            context.abandon(site, &message, Some("if it will settle, raise `--max-rows` and `--max-rounds`"));
        }
    })
}

/// Builds the nodes that are inside a loop.
struct Inner<'inner, 'scope, 'a, 'b> {
    outer: &'b mut Builder<'scope, 'a>,
    scope: Scope<'inner, Round>,
    /// That of the loop's first view.
    site: usize,
    collections: HashMap<NodeId, Collection<'inner, Round>>,
    arrangements: HashMap<NodeId, Arrangement<'inner, Round>>,
}

impl<'inner> Inner<'inner, '_, '_, '_> {
    fn build(&mut self, id: NodeId, node: &Node) {
        let context = self.outer.context;
        let collection = match &node.operator {
            Operator::Pipe(Origin::Rows(input), _) => pipe::map(self.collection(*input), pipe::runner(node, context)),
            Operator::Pipe(Origin::Join(left, right), _) => self.join(*left, *right, pipe::runner(node, context)),
            Operator::Concat(inputs) => concatenate(self.scope, inputs.iter().map(|&input| self.collection(input))),
            Operator::Fold(fold) => {
                let demands: Vec<_> = fold.demands.iter().map(|&demand| self.collection(demand)).collect();
                let demands = concatenate(self.scope, demands).map_in_place(|(_, value)| *value = Row::new());
                let values = fold.values.map(|values| self.collection(values));
                let results = fold::in_loop(values.into_iter().fold(demands, Collection::concat), fold, context);
                match fold.reducer {
                    Reducer::Extreme(_) => limit_rereading(results, self.site, context.clone()),
                    _ => results,
                }
            }
            Operator::Timer { input, rising } => timer::ahead(self.collection(*input), *rising, context.clone()),
            _ => unreachable!("it depends on no variable"),
        };
        self.collections.insert(id, collection);
    }

    /// A side from outside the loop brings the arrangement that it has there.
    fn join(&mut self, left: NodeId, right: NodeId, runner: Runner) -> Collection<'inner, Round> {
        let is_outside = |id: NodeId| self.outer.context.plan.nodes[id].inside.is_none();
        let swapped = is_outside(left);
        let (first, second) = if swapped { (right, left) } else { (left, right) };
        if is_outside(second) {
            let entered = self.outer.arrangement(second).enter(self.scope);
            return pipe::join(self.arrangement(first), entered, swapped, runner);
        }
        pipe::join(self.arrangement(first), self.arrangement(second), swapped, runner)
    }

    fn collection(&mut self, id: NodeId) -> Collection<'inner, Round> {
        self.collections.entry(id).or_insert_with(|| self.outer.collection(id).enter(self.scope)).clone()
    }

    fn arrangement(&mut self, id: NodeId) -> Arrangement<'inner, Round> {
        self.arrangements.entry(id).or_insert_with(|| self.collections[&id].clone().arrange_by_key()).clone()
    }
}
