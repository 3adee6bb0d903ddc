//! `Revenge` and `PileOn` of `patterns.wh` in `fabula`'s incremental engine.
//!
//! `fabula RATINGS LAST_DAY` prints how many matches each has by that day and the sum of their ticks, and on stderr the
//! CPU seconds that matching took.

use std::collections::HashSet;

use cpu_time::ProcessTime;
use fabula::builder::StageBuilder;
use fabula::datasource::Edge;
use fabula::prelude::*;
use floors::{Rating, arguments, ratings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Field {
    Score,
    Rater,
    Rated,
}

/// Each rating is a node, named by its position, with an edge for each field.
struct Graph {
    ratings: Vec<Rating>,
    now: i64,
}

type Edges = Vec<Edge<usize, i64, i64>>;

impl Graph {
    fn edge(&self, source: usize, field: Field) -> Edge<usize, i64, i64> {
        let rating = self.ratings[source];
        let target = match field {
            Field::Score => rating.score.into(),
            Field::Rater => rating.a.into(),
            Field::Rated => rating.b.into(),
        };
        Edge { source, target, interval: Interval::open(rating.day.into()) }
    }
}

impl DataSource for Graph {
    type N = usize;
    type L = Field;
    type V = i64;
    type T = i64;

    fn edges_from(&self, node: &usize, field: &Field, at: &i64) -> Edges {
        let mut edges = self.edges_from_any_time(node, field);
        edges.retain(|edge| edge.interval.start <= *at);
        edges
    }

    fn scan(&self, field: &Field, constraint: &ValueConstraint<i64>, at: &i64) -> Edges {
        let mut edges = self.scan_any_time(field, constraint);
        edges.retain(|edge| edge.interval.start <= *at);
        edges
    }

    fn edges_from_any_time(&self, node: &usize, field: &Field) -> Edges {
        vec![self.edge(*node, *field)]
    }

    fn scan_any_time(&self, field: &Field, constraint: &ValueConstraint<i64>) -> Edges {
        let edges = (0..self.ratings.len()).map(|node| self.edge(node, *field));
        edges.filter(|edge| constraint.matches(&edge.target)).collect()
    }

    fn now(&self) -> i64 {
        self.now
    }

    fn value_as_node(&self, _: &i64) -> Option<usize> {
        None
    }
}

type Builder = PatternBuilder<Field, i64>;

fn bad_rating(pattern: Builder, event: &str, rater: &str, rated: &str) -> Builder {
    pattern.stage(event, |stage: StageBuilder<Field, i64>| {
        let stage = stage.edge_constrained(event, Field::Score, ValueConstraint::Lt(0));
        stage.edge_bind(event, Field::Rated, rated).edge_bind(event, Field::Rater, rater)
    })
}

fn revenge() -> Pattern<Field, i64> {
    let pattern = bad_rating(Builder::new("Revenge"), "first", "a", "b");
    bad_rating(pattern, "second", "b", "a").deadline(30).build()
}

fn pile_on() -> Pattern<Field, i64> {
    let stages = [("first", "a"), ("second", "b"), ("third", "c")];
    let pattern =
        stages.iter().fold(Builder::new("PileOn"), |pattern, (event, by)| bad_rating(pattern, event, by, "u"));
    let pattern = pattern.unless_between("first", "third", |unless| {
        unless.edge_constrained("good", Field::Score, ValueConstraint::Gt(0)).edge_bind("good", Field::Rated, "u")
    });
    pattern.deadline(7).build()
}

fn main() {
    let [path, last_day] = arguments("fabula RATINGS LAST_DAY");
    let last_day: i32 = last_day.parse().expect("the last day is a number");
    let mut ratings: Vec<Rating> = ratings(&path).take_while(|it| it.day <= last_day).collect();
    // A day's bad ratings come first, since `unless` does not cover the day of the stage that it ends at.
    ratings.sort_by_key(|it| (it.day, it.score > 0));
    let (mut graph, mut engine) = (Graph { ratings, now: 0 }, SiftEngineFor::<Graph>::new());
    engine.register(revenge());
    engine.register(pile_on());
    let (mut revenges, mut pile_ons) = (HashSet::new(), HashSet::new());

    let started = ProcessTime::now();
    for node in 0..graph.ratings.len() {
        let edge = graph.edge(node, Field::Score);
        while graph.now < edge.interval.start {
            engine.end_tick(u64::MAX);
            graph.now += 1;
        }
        engine.on_edge_added(&graph, &node, &Field::Score, &edge.target, &edge.interval);
        for found in engine.drain_completed() {
            let value = |name: &str| match found.bindings[name] {
                BoundValue::Value(value) => value,
                BoundValue::Node(_) => unreachable!("users are values"),
            };
            match found.pattern.as_str() {
                "Revenge" => revenges.insert((graph.now, [value("a"), value("b"), found.intervals["first"].start, 0])),
                _ => pile_ons.insert((graph.now, ["u", "a", "b", "c"].map(value))),
            };
        }
    }
    eprintln!("{}", started.elapsed().as_secs_f64());
    for matches in [revenges, pile_ons] {
        println!("{},{}", matches.len(), matches.iter().map(|(day, _)| day).sum::<i64>());
    }
}
