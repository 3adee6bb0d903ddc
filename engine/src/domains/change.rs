//! A change to a summary: what it does there, and how it is divided among the parts below.

use whilom_query::program::Field;
use whilom_query::value::random::absorb;

use super::apportion::{Claim, by_lot, by_remainder};
use super::summary::{Bounds, Counts, Summary, Value};

/// Each but the first two names a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    Gain(i64),
    Loss(i64),
    AddInt(usize, i128),
    AddFloat(usize, f64),
    Shift(usize, f64),
    Restate(usize, Option<f64>, Option<f64>),
    Move { field: usize, from: usize, to: usize, count: i64 },
}

/// A child of a domain, or its rest. In a list of parts the rest comes last.
pub(super) struct Part {
    pub summary: Summary,
    pub is_member: bool,
    /// How many of its members may be lost.
    pub spare: i64,
    /// Seeded, to settle ties.
    pub lot: u64,
}

impl Part {
    /// Whether it has members who have a field.
    pub fn holds(&self, field: usize) -> bool {
        self.summary.population > 0 && self.summary.values[field] != Value::Absent
    }
}

/// `count` members in the proportions of some shares.
pub(super) fn in_proportion(count: i64, shares: &[i64], lot: u64) -> Counts {
    let claims: Vec<Claim> = (0..).zip(shares).map(|(nth, &it)| Claim::unlimited(it, absorb(lot, nth))).collect();
    by_remainder(count.into(), &claims).into_iter().map(|it| it as i64).collect()
}

/// How many of `count` members have a field that `holders` of a population have.
fn holding(count: i64, holders: i64, population: i64) -> i64 {
    if holders >= population {
        count
    } else {
        (i128::from(count) * i128::from(holders) / i128::from(population)) as i64
    }
}

impl Value {
    pub fn holders(&self) -> i64 {
        match self {
            Value::Bounds(bounds) => bounds.holders,
            Value::Shares(counts, _) => counts.iter().sum(),
            _ => 0,
        }
    }

    /// Adds members who are like those of another value.
    pub fn gain(&mut self, count: i64, like: &Value) {
        match (self, like) {
            _ if count == 0 => {}
            (Value::Bounds(own), Value::Bounds(like)) => {
                let (low, high) = if like.is_empty() { (like.mean, like.mean) } else { (like.low, like.high) };
                own.include(low, high);
                let share = count as f64 / (own.holders + count) as f64;
                own.mean = if own.holders == 0 { like.mean } else { own.mean + (like.mean - own.mean) * share };
                (own.holders, own.drifts) = (own.holders + count, true);
            }
            (Value::Shares(own, _), Value::Shares(like, usual)) if like.iter().all(|&it| it == 0) => {
                own[*usual] += count
            }
            (Value::Shares(own, _), Value::Shares(like, _)) => {
                own.iter_mut().zip(in_proportion(count, like, 0)).for_each(|(own, more)| *own += more);
            }
            _ => {}
        }
    }

    /// Takes away members of no kind in particular.
    pub fn lose(&mut self, count: i64) {
        let count = count.min(self.holders());
        match self {
            Value::Bounds(own) if own.holders == count => *own = Bounds::empty(own.mean),
            Value::Bounds(own) => own.holders -= count,
            Value::Shares(own, _) if count > 0 => *own = in_proportion(own.iter().sum::<i64>() - count, own, 0),
            _ => {}
        }
    }
}

impl Summary {
    /// Newcomers are like the members of `like`, where that has the field.
    pub fn apply(&mut self, change: Change, fields: &[Field], like: &Summary) {
        match change {
            Change::Gain(count) => {
                for (at, value) in self.values.iter_mut().enumerate() {
                    let (like, among) = like
                        .values
                        .get(at)
                        .map_or((value.clone(), self.population), |it| (it.clone(), like.population));
                    value.gain(holding(count, like.holders(), among), &like);
                }
                (self.population, self.gains) = (self.population + count, self.gains + count);
            }
            Change::Loss(count) => {
                self.values.iter_mut().for_each(|value| value.lose(holding(count, value.holders(), self.population)));
                (self.population, self.losses) = (self.population - count, self.losses + count);
            }
            Change::AddInt(at, more) if let Value::Int(total) = &mut self.values[at] => *total += more,
            Change::AddFloat(at, more) if let Value::Float(total) = &mut self.values[at] => *total += more,
            Change::Shift(at, by) if let Value::Bounds(bounds) = &mut self.values[at] => {
                (bounds.low, bounds.high, bounds.mean) = (bounds.low + by, bounds.high + by, bounds.mean + by);
                fields[at].range.into_iter().for_each(|range| bounds.clamp(range));
            }
            Change::Restate(at, low, high) if let Value::Bounds(bounds) = &mut self.values[at] => {
                bounds.clamp((low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX)));
                if !bounds.is_empty() {
                    (bounds.low, bounds.high) = (low.unwrap_or(bounds.low), high.unwrap_or(bounds.high));
                }
                fields[at].range.into_iter().for_each(|range| bounds.clamp(range));
            }
            Change::Move { field, from, to, count } if let Value::Shares(counts, _) = &mut self.values[field] => {
                (counts[from], counts[to]) = (counts[from] - count, counts[to] + count);
            }
            _ => {}
        }
    }
}

/// Each part's share of a change, if it has one. What the parts have no room for is left out.
pub(super) fn divide(change: Change, parts: &[Part], fields: &[Field], salt: u64) -> Vec<Option<Change>> {
    if matches!(change, Change::Gain(0) | Change::Loss(0)) {
        return vec![None; parts.len()];
    }
    let claims = |claim: &dyn Fn(&Part) -> (i64, i128)| -> Vec<Claim> {
        parts
            .iter()
            .map(|part| (claim(part), absorb(part.lot, salt)))
            .map(|((weight, room), lot)| Claim { weight, room, lot })
            .collect()
    };
    let each = |shares: Vec<i128>, change: &dyn Fn(i128) -> Change| -> Vec<Option<Change>> {
        shares.into_iter().map(|share| (share != 0).then(|| change(share))).collect()
    };
    let by_lot = |count, claims: &[Claim]| by_lot(count, claims).into_iter().map(i128::from).collect();
    match change {
        Change::Gain(count) => {
            let mut claims = claims(&|part| (if part.is_member { 0 } else { part.summary.population }, i128::MAX));
            if claims.iter().all(|it| it.weight == 0) {
                // Empty child domains fill up evenly, and where there are none the rest takes all.
                claims
                    .iter_mut()
                    .zip(&parts[..parts.len() - 1])
                    .for_each(|(it, part)| it.weight = (!part.is_member).into());
                claims.iter_mut().zip(parts).filter(|(_, part)| part.is_member).for_each(|(it, _)| it.room = 0);
            }
            each(by_lot(count, &claims), &|share| Change::Gain(share as i64))
        }
        Change::Loss(count) => {
            let claims = claims(&|part| {
                (part.summary.population - part.summary.gains.min(part.summary.population), part.spare.into())
            });
            each(by_lot(count, &claims), &|share| Change::Loss(share as i64))
        }
        Change::AddInt(at, more) => {
            let claims = of_total(claims(&|part| total_claim(part, &fields[at], at, more.signum() as f64, 1.0)));
            each(by_remainder(more.abs(), &claims), &|share| Change::AddInt(at, share * more.signum()))
        }
        Change::AddFloat(at, more) => {
            // In steps so fine that a range is met as closely as floats allow.
            let step = more.abs() / (1u64 << 52) as f64;
            let claims = of_total(claims(&|part| total_claim(part, &fields[at], at, more.signum(), step)));
            let whole: f64 = claims.iter().map(|it| it.weight as f64).sum();
            if claims.iter().all(|it| it.room as f64 * step >= more.abs() * it.weight as f64 / whole) {
                return claims
                    .iter()
                    .map(|it| (it.weight > 0).then(|| Change::AddFloat(at, more * it.weight as f64 / whole)))
                    .collect();
            }
            each(by_remainder(1 << 52, &claims), &|share| Change::AddFloat(at, share as f64 * step * more.signum()))
        }
        Change::Shift(..) | Change::Restate(..) => vec![Some(change); parts.len()],
        Change::Move { field, from, to, count } => {
            let has =
                |part: &Part| if let Value::Shares(counts, _) = &part.summary.values[field] { counts[from] } else { 0 };
            let claims = claims(&|part| (has(part), has(part).into()));
            each(by_remainder(count.into(), &claims), &|share| Change::Move { field, from, to, count: share as i64 })
        }
    }
}

/// A part's weight in a total, and how many steps it has room for in one direction.
fn total_claim(part: &Part, field: &Field, at: usize, direction: f64, step: f64) -> (i64, i128) {
    let total = match part.summary.values[at] {
        Value::Int(total) => total as f64,
        Value::Float(total) => total,
        _ => return (0, 0),
    };
    let limit =
        field.range.map(|(low, high)| if direction > 0.0 { high } else { low } * part.summary.population as f64);
    (part.summary.population, limit.map_or(i128::MAX, |limit| ((limit - total) * direction / step).max(0.0) as i128))
}

/// A total that no member can hold stays with the domain itself, in its rest.
fn of_total(mut claims: Vec<Claim>) -> Vec<Claim> {
    if claims.iter().all(|it| it.weight == 0) {
        claims.last_mut().into_iter().for_each(|rest| *rest = Claim::unlimited(1, 0));
    }
    claims
}

/// The moves that change shares by these amounts, which sum to zero.
pub(super) fn moves(field: usize, mut amounts: Counts) -> Vec<Change> {
    let mut all = vec![];
    while let Some((from, to)) = amounts.iter().position(|&it| it < 0).zip(amounts.iter().position(|&it| it > 0)) {
        let count = amounts[to].min(-amounts[from]);
        (amounts[from], amounts[to]) = (amounts[from] + count, amounts[to] - count);
        all.push(Change::Move { field, from, to, count });
    }
    all
}
