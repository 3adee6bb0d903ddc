//! Random patterns and histories.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::model::*;

const VARS: [Var; 4] = ['a', 'b', 'c', 'd'];

fn one_in(rng: &mut Rng, odds: u32) -> bool {
    rng.u32(..odds) == 0
}

pub fn history(rng: &mut Rng) -> History {
    let mut history = History::default();
    // Events crowd into some of the ticks, so that the others are idle.
    let busy: Vec<i64> = (0..=LAST_TICK).filter(|&tick| tick == 2 || !one_in(rng, 3)).collect();
    for _ in 0..rng.usize(12..28) {
        let (tick, kind) = (busy[rng.usize(..busy.len())], if rng.bool() { 'A' } else { 'B' });
        history.events.insert((tick, kind, [rng.i64(0..VALUES), rng.i64(0..VALUES)]));
    }
    for value in 0..VALUES {
        let mut start = rng.i64(0..8);
        while start < LAST_TICK {
            let end = start + rng.i64(1..5);
            history.on.push((value, start..end));
            start = end + rng.i64(1..8);
        }
        history.deaths.push(rng.bool().then(|| rng.i64(2..=LAST_TICK)));
    }
    history
}

fn test(rng: &mut Rng, known: &BTreeSet<Var>) -> Test {
    let mut var = || rng.choice(known).copied();
    let (Some(x), Some(y), Some(z)) = (var(), var(), var()) else { return Test::Every(rng.i64(2..6)) };
    match rng.u32(..9) {
        0 if x != y => Test::Differ(x, y),
        1 => Test::Either(x, y, z),
        2 => Test::Below(x, 2),
        3 => Test::SumBelow(x, 2),
        4 => Test::On(x),
        5 => Test::Off(x),
        _ => Test::Alive(x),
    }
}

fn body(rng: &mut Rng, bound: &BTreeSet<Var>) -> Body {
    let terms = [(); 2].map(|()| match rng.u32(..8) {
        0 => Term::Const(rng.i64(0..VALUES)),
        1 | 2 => Term::Any,
        _ => Term::Var(VARS[rng.usize(..VARS.len())]),
    });
    let mut body = Body { event: Some((if rng.bool() { 'A' } else { 'B' }, terms)), tests: vec![] };
    while one_in(rng, 3) {
        body.tests.push(test(rng, &(bound | &body.event_vars())));
    }
    body
}

fn ways(rng: &mut Rng, bound: &BTreeSet<Var>) -> Vec<Body> {
    (0..if one_in(rng, 5) { 2 } else { 1 }).map(|_| body(rng, bound)).collect()
}

fn stage(rng: &mut Rng, bound: &BTreeSet<Var>, ticks: &mut impl Iterator<Item = Var>, opens: bool) -> Stage {
    let (parts, times) = match rng.u32(..12) {
        0 => (3, 1),
        1 | 2 => (2, 1),
        3 | 4 => (1, rng.usize(2..=3)),
        _ => (1, 1),
    };
    let has_gaps = !opens || times > 1;
    Stage {
        parts: (0..parts).map(|_| Part { ways: ways(rng, bound), at: ticks.next().unwrap() }).collect(),
        times,
        first: !opens && one_in(rng, 3),
        after: if has_gaps { [0, 0, 1, 1, 1, 2, 3][rng.usize(..7)] } else { 1 },
        within: (has_gaps && one_in(rng, 3)).then(|| rng.i64(0..7)),
    }
}

fn guard(rng: &mut Rng, bound: &BTreeSet<Var>, from: usize, stages: usize) -> Guard {
    let ways = match rng.u32(..6) {
        0 => vec![Body { event: None, tests: vec![test(rng, bound)] }],
        1 => vec![Body { event: None, tests: vec![test(rng, bound), Test::Every(rng.i64(2..6))] }],
        _ => ways(rng, bound),
    };
    Guard { ways, from, until: if from + 2 < stages && rng.bool() { rng.usize(from + 2..stages) } else { from + 1 } }
}

pub fn pattern(rng: &mut Rng, name: String) -> Pattern {
    let (count, within) = (rng.usize(1..=4), rng.bool().then(|| rng.i64(0..10)));
    let (mut stages, mut guards, mut bound, mut ticks) = (vec![], vec![], BTreeSet::new(), 'k'..);
    let mut events = 0;
    for index in 0..count {
        let mut next = stage(rng, &bound, &mut ticks, index == 0);
        // The brute force follows every combination of events.
        while events > 3 && next.times * next.parts.len() > 1 {
            next = stage(rng, &bound, &mut ticks.clone(), false);
            next.parts.iter_mut().for_each(|part| part.at = char::from(b'e' + index as u8));
        }
        events += next.times * next.parts.len();
        bound.extend(next.parts.iter().flat_map(Part::exports));
        stages.push(next);
        while (index + 1 < count || within.is_some()) && one_in(rng, 3) {
            guards.push(guard(rng, &bound, index, count));
        }
    }
    let mut head: Vec<Var> = bound.into_iter().filter(|_| rng.bool()).collect();
    head.extend(stages.iter().flat_map(|stage| &stage.parts).map(|part| part.at).filter(|_| one_in(rng, 4)));
    rng.shuffle(&mut head);
    let once = if one_in(rng, 5) { head.iter().copied().take(rng.usize(1..=2)).collect() } else { vec![] };
    Pattern { name, head, stages, guards, within, once, while_alive: one_in(rng, 3) }
}

/// The same with a `within` and nothing that needs a plan, so that a saved history is walked for it.
pub fn plain_pattern(rng: &mut Rng, name: String) -> Pattern {
    let mut pattern = Pattern { once: vec![], ..pattern(rng, name) };
    pattern.within.get_or_insert(rng.i64(3..12));
    pattern.guards.retain(|guard| guard.ways[0].event.is_some());
    let stages = pattern.stages.iter_mut().flat_map(|stage| &mut stage.parts).flat_map(|part| &mut part.ways);
    for body in stages.chain(pattern.guards.iter_mut().flat_map(|guard| &mut guard.ways)) {
        body.tests.retain(|test| matches!(test, Test::Differ(..) | Test::Either(..) | Test::Below(..)));
    }
    pattern
}
