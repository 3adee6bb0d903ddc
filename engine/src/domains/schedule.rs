//! Plans a tick: who is to be awake, and how far the budget goes toward that now.
//!
//! The plan is made before the rules run, so that each `.update` comes first, and is carried out after them.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use hashbrown::HashMap;
use whilom_query::value::Word;

use super::demand::{Cause, Demand};
use super::desk::Desk;
use super::rest::Books;
use super::status::Score;
use super::{Domains, Node};
use crate::error::Error;

/// Demands leave this much of the budget free: what the last child needs to be made, with its owner's `.update`.
const ELBOW_ROOM: i64 = 2;
/// Attention leaves one part in this many for updates and exploration.
const SHARE: i64 = 10;

/// What is to happen to one domain.
pub(super) struct Step {
    pub node: Node,
    pub depth: usize,
    pub books: Books,
    pub score: Option<Score>,
    /// Its children, awake or not.
    children: i64,
    /// How many of them the budget lets be awake, and which must be for the sake of something under them.
    granted: i64,
    pinned: BTreeSet<Node>,
    /// The first demand on it or under it.
    pub demand: Option<Demand>,
    /// Whether it was granted less than was asked.
    pub is_short: bool,
    pub updates: bool,
    /// How many will be awake.
    pub awake: i64,
    pub lulled: Vec<Node>,
    /// Ascending.
    pub roused: Vec<Node>,
    /// How many more are woken.
    pub woken: i64,
}

#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<Step>,
    pub places: HashMap<Node, usize>,
    /// The domains that only update.
    pub updates: Vec<Node>,
    /// Those that have been explored, each with what that cost.
    pub explored: Vec<(Node, Word)>,
    /// The units that are not spoken for.
    pub slack: i64,
}

impl Plan {
    /// Whether the budget has room for one more child that a rule has started.
    pub fn admit(&mut self) -> bool {
        self.slack -= 1;
        self.slack >= ELBOW_ROOM
    }

    pub fn step(&self, node: Node) -> Option<&Step> {
        self.places.get(&node).map(|&at| &self.steps[at])
    }
}

struct Planner<'d, 'a> {
    desk: &'d mut Desk<'a>,
    plan: Plan,
    /// How many more children may be granted.
    room: i64,
    /// Each step with what it had been granted by then, in the order of priority.
    grants: Vec<(usize, i64)>,
}

impl Desk<'_> {
    pub fn plan(&mut self, domains: &mut Domains) -> Result<Plan, Error> {
        let (budget, mut watched) = (self.site.limit().unwrap_or(super::UNLIMITED), self.site.watched());
        let mut planner =
            Planner { desk: self, plan: Plan::default(), room: (budget - ELBOW_ROOM).max(0), grants: vec![] };
        watched.sort_by_cached_key(|&it| (it.ty, planner.desk.site.rank(it)));
        planner.plan.steps.reserve(2 * watched.len());
        planner.plan.places.reserve(2 * watched.len());
        watched.iter().for_each(|&node| _ = planner.step(node));
        planner.plan.slack = budget - planner.plan.steps.iter().map(|it| it.awake).sum::<i64>();
        planner.grant_all(&planner.desk.triggers());
        let has_chores = !domains.probes.is_empty()
            || planner.desk.site.tree().kin.iter().any(|it| it.domain.as_ref().is_some_and(|it| it.cadence.is_some()));
        planner.room = (planner.room - if has_chores { (budget / SHARE - ELBOW_ROOM).max(0) } else { 0 }).max(0);
        let attended = planner.attention();
        planner.grant_all(&attended);
        let blanks = planner.blanks();
        planner.grant_all(&blanks);
        // Children that the set-up has started stay awake until the rules have had a tick in which to attend to them.
        if planner.desk.site.now > 1 || planner.plan.slack < 0 {
            planner.collapse(domains)?;
        }
        planner.refine();
        Ok(planner.plan)
    }
}

impl Planner<'_, '_> {
    fn step(&mut self, node: Node) -> Option<usize> {
        if let Some(&at) = self.plan.places.get(&node) {
            return Some(at);
        }
        let (books, children, score) = self.desk.assess(node)?;
        self.plan.places.insert(node, self.plan.steps.len());
        self.plan.steps.push(Step {
            node,
            depth: self.desk.depth(node),
            books,
            score: Some(score),
            children,
            granted: 0,
            pinned: BTreeSet::new(),
            demand: None,
            is_short: false,
            updates: false,
            awake: books.awake,
            lulled: vec![],
            roused: vec![],
            woken: 0,
        });
        Some(self.plan.steps.len() - 1)
    }

    /// Scores what is attended to, and gives those that pass their threshold, highest first.
    fn attention(&mut self) -> Vec<Demand> {
        let (mut demands, attended) = (vec![], self.desk.attended());
        for (node, terms) in attended {
            let domain = self.desk.site.tree().domain(node.ty);
            let step = domain.and_then(|_| self.step(node)).map(|at| &mut self.plan.steps[at]);
            let score = terms.over(step.as_ref().and_then(|it| it.score).unwrap_or(Score::IDLE));
            let (attention, [above, below]) = (score.attention(), domain.map_or([0.0; 2], |it| it.thresholds));
            let is_awake = step.as_ref().is_some_and(|it| it.awake > 0);
            step.into_iter().for_each(|it| it.score = Some(score));
            if attention > above || is_awake && attention >= below && attention > 0.0 {
                demands.push(Demand { node, count: i64::MAX, cause: Cause::Attention(attention, terms.rule) });
            }
        }
        self.desk.sort_by_attention(&mut demands);
        demands
    }

    /// The domains that would collapse, if their children could be summarised.
    fn blanks(&mut self) -> Vec<Demand> {
        let falling = self.plan.steps.iter().filter(|it| it.granted < it.awake);
        let held = |step: &Step| {
            Some(Demand { node: step.node, count: step.awake, cause: Cause::Blank(self.desk.blank_field(step.node)?) })
        };
        falling.filter_map(held).collect()
    }

    /// Each demand is met for itself before any has its ancestors refined in full.
    fn grant_all(&mut self, demands: &[Demand]) {
        let ancestors: Vec<Vec<usize>> = demands.iter().map(|&demand| self.grant(demand)).collect();
        ancestors.into_iter().flatten().for_each(|at| self.grant_children(at, i64::MAX));
    }

    /// It gives the steps of the demand's ancestors, from the root down, if there is room to wake the way to it.
    fn grant(&mut self, demand: Demand) -> Vec<usize> {
        let (mut way, mut below) = (vec![], demand.node);
        while let Some((owner, at)) = self.desk.owner(below).and_then(|it| Some((it, self.step(it)?))) {
            way.insert(0, (at, std::mem::replace(&mut below, owner)));
        }
        let own = self.desk.site.tree().domain(demand.node.ty).and_then(|_| self.step(demand.node));
        for at in way.iter().map(|it| it.0).chain(own) {
            self.plan.steps[at].demand.get_or_insert(demand);
        }
        let is_new = |step: &Step, child: &Node| !step.pinned.contains(child);
        let is_full = |step: &Step| step.pinned.len() as i64 >= step.granted;
        let needed =
            way.iter().filter(|(at, child)| is_new(&self.plan.steps[*at], child) && is_full(&self.plan.steps[*at]));
        if needed.count() as i64 > self.room {
            way.iter().map(|it| it.0).chain(own).for_each(|at| self.plan.steps[at].is_short = true);
            return vec![];
        }
        for &(at, child) in &way {
            let step = &mut self.plan.steps[at];
            if step.pinned.insert(child) {
                let count = step.pinned.len() as i64;
                self.grant_children(at, count);
            }
        }
        own.into_iter().for_each(|at| self.grant_children(at, demand.count));
        way.into_iter().map(|it| it.0).collect()
    }

    fn grant_children(&mut self, at: usize, count: i64) {
        let step = &mut self.plan.steps[at];
        let more = (count.min(step.children) - step.granted).max(0);
        step.is_short |= more > self.room;
        (step.granted, self.room) = (step.granted + more.min(self.room), self.room - more.min(self.room));
        self.grants.push((at, step.granted));
    }

    /// What it costs to bring a domain's sleepers up to date, if they need it.
    fn update_cost(&self, at: usize, is_refining: bool) -> i64 {
        let step = &self.plan.steps[at];
        let is_read = is_refining || self.desk.site.domain(step.node.ty).has_coarse_rule;
        i64::from(is_read && !step.updates && step.books.sleepers > 0)
    }

    fn update(&mut self, at: usize, is_refining: bool) {
        let cost = self.update_cost(at, is_refining);
        self.plan.slack -= cost;
        self.plan.steps[at].updates |= cost > 0;
    }

    /// Chooses the children that go to sleep, from the bottom up. Storing one takes the unit that it had while awake.
    fn collapse(&mut self, domains: &mut Domains) -> Result<(), Error> {
        // A world that is over its budget cannot wait for room to be made.
        let is_forced = self.plan.slack < ELBOW_ROOM;
        let mut order: Vec<usize> = (0..self.plan.steps.len()).collect();
        order.sort_by_key(|&at| (!self.plan.steps[at].depth, self.plan.steps[at].granted));
        for at in order {
            let step = &self.plan.steps[at];
            let asleep = step.pinned.iter().filter(|&&it| step.books.resting > 0 && !self.desk.is_awake(it));
            let excess = step.awake + asleep.count() as i64 - step.granted;
            if excess <= 0 {
                continue;
            }
            let mut awake = self.desk.child_nodes(step.node, Some(true));
            awake.reverse();
            awake.retain(|it| !step.pinned.contains(it));
            if excess < awake.len() as i64 {
                let mut ranked: Vec<(bool, Node)> = self.desk.kept(&awake, domains)?.into_iter().zip(awake).collect();
                ranked.sort_by_key(|it| it.0);
                awake = ranked.into_iter().take(excess as usize).map(|it| it.1).collect();
            }
            awake.into_iter().for_each(|child| self.lull(at, child, is_forced));
        }
        Ok(())
    }

    fn lull(&mut self, at: usize, child: Node, is_forced: bool) {
        let own = self.desk.site.tree().domain(child.ty).and_then(|_| self.step(child));
        let cost = self.update_cost(at, false) + own.map_or(0, |it| self.update_cost(it, false));
        if own.is_some_and(|it| self.plan.steps[it].awake > 0) || cost > self.plan.slack && !is_forced {
            return;
        }
        [at].into_iter().chain(own).for_each(|it| self.update(it, false));
        let step = &mut self.plan.steps[at];
        step.awake -= 1;
        step.lulled.push(child);
    }

    /// Wakes children in the order of their grants. Each costs a unit to make and one to be awake.
    fn refine(&mut self) {
        for (at, granted) in std::mem::take(&mut self.grants) {
            let (step, affordable) = (&self.plan.steps[at], (self.plan.slack - self.update_cost(at, true)) / 2);
            let count = (granted - step.awake).min(affordable);
            if count <= 0 || !self.will_be_awake(step.node) {
                continue;
            }
            self.update(at, true);
            let step = &mut self.plan.steps[at];
            // The pinned are roused in order, and others are woken only once none is left.
            let after = step.roused.last().map_or(Unbounded, Excluded);
            let asleep = step.pinned.range((after, Unbounded)).filter(|&&it| !self.desk.is_awake(it));
            let asleep: Vec<Node> = asleep.copied().take(if step.woken > 0 { 0 } else { count as usize }).collect();
            (step.awake, step.woken) = (step.awake + count, step.woken + count - asleep.len() as i64);
            step.roused.extend(asleep);
            self.plan.slack -= 2 * count;
        }
    }

    fn will_be_awake(&mut self, node: Node) -> bool {
        let owner = self.desk.owner(node).and_then(|it| self.plan.step(it));
        owner.is_some_and(|it| it.roused.binary_search(&node).is_ok()) || self.desk.is_awake(node)
    }
}

impl Step {
    /// Whether it is asked for children that it does not have.
    pub fn is_childless(&self) -> bool {
        self.children == 0
    }

    /// Whether it would be awake if it had any.
    pub fn awaits_children(&self) -> bool {
        self.is_childless() && self.demand.is_some() && !self.is_short
    }

    /// The units that it costs in this tick, if it finds as many children as it looks for.
    pub fn units(&self) -> Word {
        self.awake + (self.lulled.len() + self.roused.len()) as Word + self.woken + Word::from(self.updates)
    }
}
