//! Explains a cycle that has no fixed point.

use petgraph::algo::astar;
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};

use super::Components;
use super::graph::Step;
use crate::diagnostic::Diagnostic;
use crate::program::{Kind, Program};

/// The most steps of a cycle that are shown.
const SHOWN: usize = 24;

/// The error for a component, if a cycle in it passes where none may.
pub(super) fn of_cycle(program: &Program, components: &Components, at: usize) -> Option<Diagnostic> {
    let steps = &components.graph.steps;
    let is_inside = |node: NodeIndex| components.of[node.index()] == at;
    let edges = components.members[at].iter().flat_map(|&node| steps.edges(node));
    let barred = edges
        .filter(|edge| is_inside(edge.target()) && edge.weight().barrier.is_some())
        .min_by_key(|edge| edge.id())?;
    let inside = EdgeFiltered::from_fn(steps, |edge| is_inside(edge.target()));
    let (_, back) = astar(&inside, barred.target(), |node| node == barred.source(), |_| 1, |_| 0)?;
    let rest = back.windows(2).filter_map(|pair| steps.find_edge(pair[0], pair[1]));
    let cycle: Vec<EdgeIndex> = [barred.id()].into_iter().chain(rest).collect();

    let (edge, span) = cycle.iter().find_map(|&edge| Some((edge, steps[edge].span?)))?;
    let (from, to) = steps.edge_endpoints(edge)?;
    let rule =
        [from, to].into_iter().find_map(|node| if let Step::Rule(rule) = steps[node] { Some(rule) } else { None })?;
    let events = back.iter().filter(|&&node| !matches!(steps[node], Step::Rule(_))).take(SHOWN);
    let events: Vec<String> = events.map(|&node| describe(program, steps[node])).collect();
    let mut error = Diagnostic::error(
        span,
        format!("these rules cannot be ordered: there is a cycle through {}", events.join(", ")),
    );
    for &edge in cycle.iter().take(SHOWN) {
        let (from, to) = steps.edge_endpoints(edge)?;
        let why = steps[edge].barrier.map_or(String::new(), |why| format!(" ({why})"));
        error =
            error.note(format!("{} depends on {}{why}", describe(program, steps[from]), describe(program, steps[to])));
    }
    let help = "put `after 1` on one of the heads in the cycle; or, to act when a `for` runs out, read `.expire`";
    Some(error.in_statement(program.rules[rule.index()].span).help(help))
}

fn describe(program: &Program, step: Step) -> String {
    match step {
        Step::Rule(rule) => format!("the rule at {}", program.sources.place(program.rules[rule.index()].span)),
        Step::Event(ty) => format!("`{}`", program.ty(ty).name),
        Step::Starts(ty) => format!("`{}.start`", program.ty(ty).name),
        Step::Ends(ty) => format!("`{}.end`", program.ty(ty).name),
        Step::Summaries(root) => format!("the summaries under `{}`", program.ty(root).name),
        Step::Values(ty) if let Some(name) = program.ty(ty).name.strip_suffix(".orders") => {
            format!("the summary fields of `{name}`")
        }
        Step::Values(ty) if matches!(program.ty(ty).kind, Kind::Existent) => {
            format!("`{}.change`", program.ty(ty).name)
        }
        Step::Values(ty) => {
            let follows = |kind: &Kind| matches!(kind, Kind::Follower { affinity, .. } if *affinity == ty);
            let followers = program.types.iter().filter(|other| follows(&other.kind)).take(SHOWN);
            followers.fold(format!("the events of `{}`", program.ty(ty).name), |all, next| {
                format!("{all} and `{}`", next.name)
            })
        }
    }
}
