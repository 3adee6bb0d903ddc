//! Fits children, as they were stored or have just been made, to the summary that stood for them.
//!
//! A sleeping domain only changes its rest. All that has happened to that is passed down here, at once, when someone
//! needs the children. The result depends on the rest alone, so a look and a waking agree.

use whilom_query::program::Field;

use super::change::{Change, Part, divide, moves};
use super::summary::{Bounds, Summary, Value};
use super::tally::{is_near, sum_of};

/// The last part is the rest that lies under the children. A member that is lost is left with no population.
pub(super) fn fit(parts: &mut [Part], target: &Summary, fields: &[Field]) {
    // Losses are weighed by the populations before the gains, so that more gains do not change who was lost.
    let gains = divide(Change::Gain(target.gains), parts, fields, 0);
    if target.gains > 0 && parts.iter().all(|part| part.summary.population == 0) {
        rest(parts).take_totals(fields.len());
    }
    let before: Vec<i64> = parts.iter_mut().map(|part| std::mem::take(&mut part.summary.gains)).collect();
    apply(parts, gains, fields, target);
    parts.iter_mut().for_each(|part| part.spare = part.summary.population);
    pass_down(parts, Change::Loss(target.losses), fields, target);
    for (part, gains) in parts.iter_mut().zip(before) {
        part.summary.gains += gains;
        if part.is_member && part.summary.population == 0 {
            part.summary.values.fill(Value::Absent);
        } else if part.summary.population == 0 && part.spare > 0 {
            // What it held goes to the survivors.
            part.summary.take_totals(fields.len());
        } else if !part.is_member && target.gains + target.losses > 0 {
            part.summary.take_excess(fields);
        }
    }
    for (at, wanted) in target.values.iter().enumerate() {
        match wanted {
            Value::Int(_) | Value::Float(_) => fit_total(parts, at, target, fields),
            Value::Bounds(wanted) => fit_bounds(parts, at, wanted, fields),
            Value::Shares(..) => fit_shares(parts, at, target, fields),
            Value::Absent => {}
        }
    }
}

fn apply(parts: &mut [Part], changes: Vec<Option<Change>>, fields: &[Field], target: &Summary) {
    for (part, change) in parts.iter_mut().zip(changes).filter_map(|(part, change)| Some((part, change?))) {
        let like = if part.summary.population > 0 { &Summary::default() } else { target };
        part.summary.apply(change, fields, like);
    }
}

fn pass_down(parts: &mut [Part], change: Change, fields: &[Field], target: &Summary) {
    let salt = match change {
        Change::AddInt(field, _) | Change::Move { field, .. } => field as u64 + 2,
        _ => 1,
    };
    apply(parts, divide(change, parts, fields, salt), fields, target);
}

fn sum(parts: &[Part], at: usize, fields: &[Field]) -> Value {
    sum_of(&fields[at], parts.iter().map(|part| &part.summary.values[at]))
}

fn rest(parts: &mut [Part]) -> &mut Summary {
    &mut parts.last_mut().expect("there is always a rest").summary
}

fn fit_total(parts: &mut [Part], at: usize, target: &Summary, fields: &[Field]) {
    let missing = |parts: &[Part]| match (&target.values[at], sum(parts, at, fields)) {
        (&Value::Int(wanted), Value::Int(has)) if wanted != has => Some(Change::AddInt(at, wanted - has)),
        (&Value::Float(wanted), Value::Float(has)) if wanted != has => Some(Change::AddFloat(at, wanted - has)),
        _ => None,
    };
    let is_rounding = |change: Change| matches!((change, &target.values[at]), (Change::AddFloat(_, by), &Value::Float(all)) if is_near(all, all + by));
    let Some(change) = missing(parts) else { return };
    if !is_rounding(change) {
        pass_down(parts, change, fields, target);
    }
    // What is left is either rounding, or more than the members' ranges hold.
    if let Some(change) = missing(parts) {
        let last =
            parts.iter().rposition(|part| part.holds(at)).filter(|_| is_rounding(change)).unwrap_or(parts.len() - 1);
        parts[last].summary.apply(change, fields, target);
    }
}

/// Gives the rest as many holders of a field as the children lack.
fn fit_holders(parts: &mut [Part], at: usize, wanted: &Value) {
    let missing = wanted.holders() - parts.iter().map(|part| part.summary.values[at].holders()).sum::<i64>();
    let value = &mut rest(parts).values[at];
    if missing >= 0 { value.gain(missing, wanted) } else { value.lose(-missing) }
}

fn fit_shares(parts: &mut [Part], at: usize, target: &Summary, fields: &[Field]) {
    fit_holders(parts, at, &target.values[at]);
    if let (Value::Shares(wanted, _), Value::Shares(has, _)) = (&target.values[at], sum(parts, at, fields)) {
        let amounts = wanted.iter().zip(has).map(|(wanted, has)| wanted - has).collect();
        moves(at, amounts).into_iter().for_each(|change| pass_down(parts, change, fields, target));
    }
}

fn fit_bounds(parts: &mut [Part], at: usize, wanted: &Bounds, fields: &[Field]) {
    fit_holders(parts, at, &Value::Bounds(*wanted));
    let (Value::Bounds(has), false) = (sum(parts, at, fields), wanted.is_empty()) else { return };
    let mut holders: Vec<(&mut Bounds, bool)> = vec![];
    for part in parts {
        let Value::Bounds(bounds) = &mut part.summary.values[at] else { continue };
        if bounds.holders > 0 { holders.push((bounds, part.is_member)) } else { *bounds = Bounds::empty(wanted.mean) }
    }
    let shift = if is_near(wanted.mean, has.mean) { 0.0 } else { wanted.mean - has.mean };
    let (low, high) =
        if fields[at].is_float { (wanted.low, wanted.high) } else { (wanted.low.ceil(), wanted.high.floor()) };
    let means = levelled(holders.iter().map(|(it, _)| (it.mean + shift, it.holders as f64)).collect(), wanted);
    // Bounds that have been restated more loosely than the child domains' say less of each of them too.
    let is_looser = |wanted: f64, has: f64, outward: f64| (wanted - has) * outward > 0.0 && !is_near(wanted, has);
    let mut domains = Bounds::empty(0.0);
    holders.iter().filter(|(_, is_member)| !is_member).for_each(|(it, _)| domains.include(it.low, it.high));
    let looser = [is_looser(wanted.low, domains.low + shift, -1.0), is_looser(wanted.high, domains.high + shift, 1.0)];
    let mut carried = 0.0;
    for ((bounds, is_member), mut mean) in holders.into_iter().zip(means) {
        if is_member && !fields[at].is_float {
            let whole = (mean + carried).round().min(high).max(low.min(high));
            (carried, mean) = (mean + carried - whole, whole);
        }
        let moved = mean - std::mem::replace(&mut bounds.mean, mean);
        bounds.low = if looser[0] { wanted.low } else { (bounds.low + moved).max(wanted.low) }.min(mean);
        bounds.high = if looser[1] { wanted.high } else { (bounds.high + moved).min(wanted.high) }.max(mean);
        if is_member {
            (bounds.low, bounds.high) = (mean, mean);
        }
    }
}

/// Brings weighted values within the bounds, and shifts those with room to spare until their mean is right again.
fn levelled(mut values: Vec<(f64, f64)>, bounds: &Bounds) -> impl Iterator<Item = f64> + use<> {
    for _ in 0..=values.len() {
        let mut cut = 0.0;
        for (value, weight) in &mut values {
            let inside = value.max(bounds.low).min(bounds.high);
            cut += (std::mem::replace(value, inside) - inside) * *weight;
        }
        let has_room = |value: f64| if cut > 0.0 { value < bounds.high } else { value > bounds.low };
        let free: f64 = values.iter().filter(|it| has_room(it.0)).map(|it| it.1).sum();
        if cut == 0.0 || free == 0.0 {
            break;
        }
        values.iter_mut().filter(|it| has_room(it.0)).for_each(|it| it.0 += cut / free);
    }
    let (low, high) = (bounds.low, bounds.high);
    values.into_iter().map(move |it| it.0.max(low).min(high))
}
