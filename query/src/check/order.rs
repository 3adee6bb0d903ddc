//! Puts definitions in order, each after those that it mentions, and refuses functions and `def`s that recurse.

use hashbrown::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Checker;
use super::constants::Overrides;
use super::lower::{Lower, builtin_unit, spellings};
use crate::diagnostic::Diagnostic;
use crate::suggest::listed;
use crate::syntax::ast::{Mention, Statement, StatementKind};

/// Definitions that mention one another, or one alone.
pub(super) struct Group<'s> {
    /// In the program's order.
    pub statements: Vec<&'s Statement>,
    pub is_cycle: bool,
}

impl Group<'_> {
    /// The names of its definitions, for a message.
    pub fn names(&self) -> String {
        let mut names: Vec<&str> = self.statements.iter().filter_map(|each| defined(each)).map(|key| key.1).collect();
        names.dedup();
        listed(names.into_iter())
    }
}

/// Names of different kinds do not clash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    Type,
    Value,
    Function,
    Unit,
    Calendar,
}

const CALENDAR: (Space, &str) = (Space::Calendar, "calendar");

fn defined(statement: &Statement) -> Option<(Space, &str)> {
    Some(match &statement.kind {
        StatementKind::Const(name, _) => (Space::Value, &name.text),
        StatementKind::Unit(name, _) => (Space::Unit, &name.text),
        StatementKind::Calendar { .. } => CALENDAR,
        StatementKind::Fn(function) => (Space::Function, &function.name.text),
        StatementKind::Def(clause) | StatementKind::View(clause) => (Space::Type, &clause.name.text),
        StatementKind::Pattern(pattern) => (Space::Type, &pattern.name.text),
        _ => return None,
    })
}

/// The groups of some definitions, each after those that it needs.
fn groups<'s>(statements: &[&'s Statement], overrides: &Overrides) -> Vec<Group<'s>> {
    let mut graph: DiGraph<Vec<usize>, ()> = DiGraph::new();
    let mut nodes = HashMap::new();
    for (at, key) in statements.iter().enumerate().filter_map(|(at, statement)| Some((at, defined(statement)?))) {
        let node = *nodes.entry(key).or_insert_with(|| graph.add_node(vec![]));
        graph[node].push(at);
    }
    for (statement, key) in statements.iter().filter_map(|statement| Some((statement, defined(statement)?))) {
        let overriding = overrides.get(key.1).filter(|_| key.0 == Space::Value).map_or(&[][..], |set| set.mentions());
        // A calendar's own units are always the built-in ones.
        let counts = |mention: &&Mention| key != CALENDAR || !matches!(mention, Mention::Unit(_));
        for needed in
            statement.mentions.iter().chain(overriding).filter(counts).filter_map(|each| resolve(each, &nodes))
        {
            graph.add_edge(nodes[&key], needed, ());
        }
    }
    let group = |members: Vec<NodeIndex>| {
        let mut indexes: Vec<usize> = members.iter().flat_map(|&node| &graph[node]).copied().collect();
        indexes.sort_unstable();
        let is_cycle = members.len() > 1 || graph.contains_edge(members[0], members[0]);
        Group { statements: indexes.into_iter().map(|at| statements[at]).collect(), is_cycle }
    };
    kosaraju_scc(&graph).into_iter().map(group).collect()
}

fn resolve(mention: &Mention, nodes: &HashMap<(Space, &str), NodeIndex>) -> Option<NodeIndex> {
    let find = |space, name: &str| nodes.get(&(space, name)).copied();
    let calendar = |needed: bool| nodes.get(&CALENDAR).copied().filter(|_| needed);
    match mention {
        Mention::Type(name) => find(Space::Type, &name.text),
        Mention::Value(name) => find(Space::Value, &name.text),
        Mention::Function(name) => find(Space::Function, &name.text).or(calendar(Lower::is_dated(&name.text))),
        Mention::Unit(name) => spellings(&name.text)
            .find_map(|each| find(Space::Unit, &each))
            .or(calendar(builtin_unit(&name.text).is_some())),
        Mention::Clock(_) => None,
    }
}

impl Checker {
    pub(super) fn order<'s>(&mut self, statements: &'s [Statement], overrides: &Overrides) -> Vec<Group<'s>> {
        let definitions: Vec<&Statement> = statements.iter().filter(|statement| defined(statement).is_some()).collect();
        let is_expanded =
            |statement: &&Statement| matches!(statement.kind, StatementKind::Fn(_) | StatementKind::Def(_));
        let expanded: Vec<&Statement> = definitions.iter().copied().filter(is_expanded).collect();
        groups(&expanded, overrides)
            .iter()
            .filter(|group| group.is_cycle)
            .for_each(|group| self.refuse_recursion(group));
        groups(&definitions, overrides)
    }

    fn refuse_recursion(&mut self, group: &Group) {
        let first = group.statements[0];
        let message = format!("a `def` or `fn` may not recurse, but there is a cycle through {}", group.names());
        self.error(first, Diagnostic::error(first.span, message).help("a `view` may recurse"));
        for (space, name) in group.statements.iter().filter_map(|statement| defined(statement)) {
            let names = &mut self.program.names;
            if space == Space::Function {
                names.functions.insert(name.into(), None);
            } else {
                names.broken.insert(name.into());
            }
        }
    }
}
