//! A matcher that follows every combination of events on its own, with no index and no merging.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::*;

type Bindings = BTreeMap<Var, i64>;
/// A tick, which alternative it was, and the event.
pub type Beat = (i64, usize, char, [i64; 2]);

#[derive(Debug, Default)]
pub struct Expected {
    /// By tick and head, the smallest witness.
    pub matches: BTreeMap<(i64, Vec<i64>), Vec<Beat>>,
    /// Each tick with each row that `.partial` then has.
    pub open: BTreeSet<(i64, i64, Vec<Option<i64>>)>,
}

/// One combination of events.
#[derive(Clone, Default)]
struct Trail {
    bindings: Bindings,
    /// For each stage that is complete, its tick and what was then bound.
    complete: Vec<(i64, Bindings)>,
    /// By stage, and by part or repetition.
    beats: BTreeMap<(usize, usize), Beat>,
}

impl Trail {
    fn latest(&self) -> i64 {
        self.beats.values().map(|beat| beat.0).max().unwrap_or(0)
    }

    fn done_in(&self, stage: usize) -> usize {
        self.beats.keys().filter(|key| key.0 == stage).count()
    }
}

struct Search<'a> {
    pattern: &'a Pattern,
    history: &'a History,
    expected: Expected,
}

pub fn expect(pattern: &Pattern, history: &History) -> Expected {
    let mut search = Search { pattern, history, expected: Expected::default() };
    for tick in 0..=LAST_TICK {
        search.extend(&Trail::default(), tick);
    }
    search.keep_once();
    search.expected
}

impl Search<'_> {
    /// Each event for which a body holds in a tick, with what is then bound.
    fn solutions(&self, body: &Body, given: &Bindings, tick: i64) -> Vec<([i64; 2], Bindings)> {
        let Some((kind, terms)) = body.event else {
            return self.passes(body, given, tick).then(|| ([0; 2], given.clone())).into_iter().collect();
        };
        let events = self.history.events.iter().filter(|event| (event.0, event.1) == (tick, kind));
        let solve = |&(_, _, values): &(i64, char, [i64; 2])| {
            let mut bound = given.clone();
            let fits = terms.iter().zip(values).all(|(term, value)| match *term {
                Term::Var(var) => *bound.entry(var).or_insert(value) == value,
                Term::Const(constant) => constant == value,
                Term::Any => true,
            });
            (fits && self.passes(body, &bound, tick)).then_some((values, bound))
        };
        events.filter_map(solve).collect()
    }

    fn passes(&self, body: &Body, bound: &Bindings, tick: i64) -> bool {
        let seen = (tick - 1).max(0);
        body.tests.iter().all(|test| match test {
            Test::Differ(x, y) => bound[x] != bound[y],
            Test::Either(x, y, z) => bound[x] == bound[y] || bound[x] == bound[z],
            Test::Below(x, limit) | Test::SumBelow(x, limit) => bound[x] < *limit,
            Test::On(x) => self.history.is_on(bound[x], seen),
            Test::Off(x) => !self.history.is_on(bound[x], seen),
            Test::Alive(x) => self.history.is_alive(bound[x], seen),
            Test::Every(period) => tick % period == 0,
        })
    }

    /// The parts that could come next, each with its number among the stage's beats.
    fn next_parts(&self, trail: &Trail) -> Vec<(usize, &Part)> {
        let index = trail.complete.len();
        match self.pattern.stages.get(index) {
            Some(stage) if stage.times > 1 => vec![(trail.done_in(index), &stage.parts[0])],
            Some(stage) => {
                stage.parts.iter().enumerate().filter(|(at, _)| !trail.beats.contains_key(&(index, *at))).collect()
            }
            None => vec![],
        }
    }

    fn is_used_after(&self, var: Var, stage: usize) -> bool {
        let stages = self.pattern.stages[stage + 1..].iter().flat_map(|it| &it.parts).flat_map(|it| &it.ways);
        let guards = self.pattern.guards.iter().filter(|guard| guard.from >= stage).flat_map(|it| &it.ways);
        self.pattern.head.contains(&var) || stages.chain(guards).any(|body| body.mentions(var))
    }

    /// Follows every way in which a trail goes on in a tick, and tells whether there is one.
    fn extend(&mut self, trail: &Trail, tick: i64) -> bool {
        let (index, mut longer) = (trail.complete.len(), vec![]);
        let before = trail.complete.last().map(|it| it.1.clone()).unwrap_or_default();
        for (number, part) in self.next_parts(trail) {
            let stage = &self.pattern.stages[index];
            let completes = trail.done_in(index) + 1 == stage.times * stage.parts.len();
            for (way, body) in part.ways.iter().enumerate() {
                for (values, bound) in self.solutions(body, &before, tick) {
                    let mut next = trail.clone();
                    let mut kept =
                        part.exports().into_iter().filter(|&var| stage.times == 1 || self.is_used_after(var, index));
                    if kept.all(|var| *next.bindings.entry(var).or_insert(bound[&var]) == bound[&var]) {
                        next.bindings.extend((completes || stage.times == 1).then_some((part.at, tick)));
                        next.beats.insert((index, number), (tick, way, body.event.unwrap().0, values));
                        next.complete.extend(completes.then(|| (tick, next.bindings.clone())));
                        longer.push(next);
                    }
                }
            }
        }
        longer.iter().for_each(|next| self.follow(next));
        !longer.is_empty()
    }

    /// The first and last ticks in which a trail can go on.
    fn window(&self, trail: &Trail) -> (i64, i64) {
        let first = trail.beats.values().map(|beat| beat.0).min().unwrap();
        let last = self.pattern.within.map_or(i64::MAX, |ticks| first + ticks);
        let Some(stage) = self.pattern.stages.get(trail.complete.len()) else { return (i64::MAX, last) };
        let (from, after) = match trail.complete.last() {
            _ if stage.times > 1 && trail.done_in(trail.complete.len()) > 0 => (trail.latest(), stage.after.max(1)),
            Some((tick, _)) => (*tick, stage.after),
            None => return (0, last),
        };
        (from + after, stage.within.map_or(last, |ticks| last.min(from + ticks)))
    }

    fn follow(&mut self, trail: &Trail) {
        let (pattern, index) = (self.pattern, trail.complete.len());
        let guards: Vec<&Guard> = pattern.guards.iter().filter(|it| it.from < index && index <= it.until).collect();
        if index == pattern.stages.len() && guards.is_empty() {
            return self.record(trail, trail.latest());
        }
        let (earliest, last) = self.window(trail);
        let consumes = pattern.stages.get(index).is_some_and(|stage| stage.first);
        for tick in trail.latest()..=LAST_TICK {
            let is_extended = tick >= earliest && self.extend(trail, tick);
            let is_hit = guards.iter().any(|guard| {
                let (from, bound) = &trail.complete[guard.from];
                tick > *from && guard.ways.iter().any(|body| !self.solutions(body, bound, tick).is_empty())
            });
            if tick == last && !is_hit && index == pattern.stages.len() {
                self.record(trail, tick);
            }
            if is_extended && consumes || is_hit || tick == last {
                return;
            }
            if !(pattern.while_alive && self.needs_the_dead(trail, tick)) {
                let head = pattern.head.iter().map(|var| trail.bindings.get(var).copied()).collect();
                self.expected.open.insert((tick, trail.beats.len() as i64, head));
            }
        }
    }

    fn needs_the_dead(&self, trail: &Trail, tick: i64) -> bool {
        let before = trail.complete.last().map(|it| it.1.clone()).unwrap_or_default();
        let needs = |part: &Part, var: Var| {
            part.ways.iter().all(|way| way.tests.iter().any(|it| matches!(it, Test::Alive(x) if *x == var)))
        };
        let later = || self.pattern.stages.iter().skip(trail.complete.len() + 1).flat_map(|stage| &stage.parts);
        trail.bindings.iter().any(|(&var, &id)| {
            let sees = |part: &Part| before.contains_key(&var) || part.exports().contains(&var);
            let is_needed = self.next_parts(trail).iter().any(|(_, part)| sees(part) && needs(part, var))
                || later().any(|part| needs(part, var));
            is_needed && !self.history.is_alive(id, tick)
        })
    }

    fn record(&mut self, trail: &Trail, tick: i64) {
        let head = self.pattern.head.iter().map(|var| trail.bindings[var]).collect();
        let witness: Vec<Beat> = trail.beats.values().copied().collect();
        let kept = self.expected.matches.entry((tick, head)).or_insert_with(|| witness.clone());
        *kept = witness.min(kept.clone());
    }

    /// Keeps the first match for each value of `once per`, after which nothing is open for that value.
    fn keep_once(&mut self) {
        let Pattern { head, once, .. } = self.pattern;
        let columns: Vec<usize> = once.iter().map(|var| head.iter().position(|it| it == var).unwrap()).collect();
        let mut spent = BTreeMap::<Vec<Option<i64>>, i64>::new();
        if !once.is_empty() {
            self.expected.matches.retain(|(tick, row), _| {
                let key: Vec<_> = columns.iter().map(|&at| Some(row[at])).collect();
                !spent.contains_key(&key) && spent.insert(key, *tick).is_none()
            });
        }
        self.expected.open.retain(|(tick, _, row)| {
            spent.get(&columns.iter().map(|&at| row[at]).collect::<Vec<_>>()).is_none_or(|since| tick < since)
        });
    }
}
