//! `network`: the first two references of some types, as a graph that is small enough to draw.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{TypeInfo, Value};

use super::cells::{Who, cell};
use super::{Call, limited};
use crate::failure::{Failure, Result};
use crate::survey::Lens;
use crate::survey::phrases::{atom_with, is_event, is_existent};

const MAX_EDGES: usize = 6000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    types: BTreeSet<String>,
    /// Events count from this tick.
    #[serde(default)]
    since: i64,
    around: Option<Who>,
    steps: Option<u8>,
    limit: Option<usize>,
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Value>,
    numbers: HashMap<(String, String), usize>,
    neighbours: Vec<Vec<usize>>,
    /// From, to, and the position of the type.
    edges: Vec<[usize; 3]>,
}

impl Graph {
    fn node(&mut self, value: &Value) -> Option<usize> {
        let Value::Ref { of, id } = value else { return None };
        Some(*self.numbers.entry((of.to_string(), id.to_string())).or_insert_with(|| {
            self.nodes.push(value.clone());
            self.neighbours.push(vec![]);
            self.nodes.len() - 1
        }))
    }

    fn add(&mut self, lens: &mut Lens, (nth, ty): (usize, &TypeInfo), since: i64) -> Result {
        let refers =
            |at: &usize| lens.ty(ty.columns[*at].1.trim_end_matches('?')).is_ok() || *at == 0 && is_existent(ty);
        let mut ends = (0..ty.columns.len()).filter(refers);
        let (Some(from), Some(to)) = (ends.next(), ends.next()) else {
            return Err(Failure::Refused(format!("`{}` does not have two references", ty.name)));
        };
        let rest = match () {
            () if is_event(ty) => format!(" at _t, _t >= {since}"),
            () if ty.symmetric && to == 1 => ", a <= b".into(),
            () => String::new(),
        };
        for row in lens.ask(&(atom_with(ty, &[(from, "a"), (to, "b")]) + &rest))?.rows() {
            if let Some((a, b)) = self.node(&row[0]).zip(self.node(&row[1])).filter(|(a, b)| a != b) {
                self.edges.push([a, b, nth]);
                self.neighbours[a].push(b);
                self.neighbours[b].push(a);
            }
        }
        Ok(())
    }

    /// The nodes within some steps of one, or else all. The nearest come first, and of those the best connected.
    fn ranked(&self, centre: Option<usize>, steps: u8) -> Vec<usize> {
        let by_degree = |nodes: &mut Vec<usize>| nodes.sort_by_key(|&node| Reverse(self.neighbours[node].len()));
        let Some(centre) = centre else {
            let mut all = (0..self.nodes.len()).collect();
            by_degree(&mut all);
            return all;
        };
        let (mut ranked, mut seen, mut done) = (vec![centre], BTreeSet::from([centre]), 0);
        for _ in 0..steps {
            let around = ranked[done..].iter().flat_map(|&node| &self.neighbours[node]);
            let mut ring: Vec<usize> = around.copied().filter(|&node| seen.insert(node)).collect();
            by_degree(&mut ring);
            done = ranked.len();
            ranked.extend(ring);
        }
        ranked
    }
}

pub fn network(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    let request: Request = fields.read()?;
    let (limit, mut graph) = (limited(request.limit, 300, 1000)?, Graph::default());
    for (nth, name) in request.types.iter().enumerate() {
        let ty = lens.ty(name)?;
        graph.add(&mut lens, (nth, &ty), request.since)?;
    }
    let centre = request.around.map(|who| who.resolve(&lens)).transpose()?.and_then(|(_, who)| graph.node(&who));
    let ranked = graph.ranked(centre, request.steps.unwrap_or(2));
    let places: HashMap<usize, usize> = ranked.iter().take(limit).copied().zip(0..).collect();
    let mut edges: Vec<[usize; 3]> =
        graph.edges.iter().filter_map(|[a, b, ty]| Some([*places.get(a)?, *places.get(b)?, *ty])).collect();
    // Too many edges are cut by leaving out whole nodes, so that what is drawn is true of those that remain.
    edges.sort_by_key(|&[a, b, _]| a.max(b));
    let kept = edges.get(MAX_EDGES).map_or(places.len(), |&[a, b, _]| a.max(b));
    edges.retain(|&[a, b, _]| a.max(b) < kept);
    let node = |&node: &usize| json!({ "who": cell(&graph.nodes[node]), "degree": graph.neighbours[node].len() });
    Ok(json!({
        "types": request.types,
        "total": ranked.len(),
        "nodes": ranked[..kept].iter().map(node).collect::<Json>(),
        "edges": edges,
    }))
}
