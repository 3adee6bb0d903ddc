//! How many rows a type had over time and, for an existent, how old they are.

use whilom::{TypeInfo, Value};

use super::Lens;
use super::phrases::{any_row, atom_with, is_event, number, year};
use crate::failure::Result;
use crate::progress::waiting;

/// The most ticks at which a population is counted.
const SAMPLES: u64 = 200;
/// A type with more changes than this has its means taken at only one in `THINNING` of them.
const MANY_CHANGES: u64 = 1_000_000;
const THINNING: usize = 8;

pub struct Curve {
    /// The ticks from one point to the next.
    pub step: i64,
    /// Each tick with its count. For an event, that is of the `step` ticks that end in it.
    pub points: Vec<(i64, i64)>,
}

pub struct Ages {
    pub in_years: bool,
    /// The feature that parts the sides.
    pub by: Option<String>,
    /// Each of its values, with the ages of those who have it.
    pub sides: Vec<(Value, Vec<f64>)>,
}

fn step(lens: &Lens, since: i64) -> i64 {
    (lens.tick.abs_diff(since) + 1).div_ceil(SAMPLES) as i64
}

/// Binds `t` to each tick that is sampled.
fn samples(since: i64, step: i64) -> String {
    format!("{{ t in {since}..now step {step} }} or {{ t = now }}")
}

/// From a tick that is not after the lens's.
pub fn curve(lens: &mut Lens, ty: &TypeInfo, since: i64) -> Result<Curve> {
    let (step, now, any) = (step(lens, since), lens.tick, any_row(ty));
    if !is_event(ty) {
        return Ok(Curve {
            step,
            points: pairs(lens, &format!("{}, n = count {{ {any} at t }}", samples(since, step)))?,
        });
    }
    // Periods are counted back from the last tick, so that the curve does not end in a part of one.
    let mut points: Vec<(i64, i64)> = (0..=(now - since) / step).map(|back| (now - back * step, 0)).collect();
    // A query refuses what is transient or has an error.
    lens.ask(format!("n = count {{ {any} at now }}"))?;
    for (tick, count) in waiting("counting", || lens.world.occurrences(&ty.name, now))? {
        points.get_mut(((now - tick) / step) as usize).into_iter().for_each(|point| point.1 += count as i64);
    }
    points.reverse();
    Ok(Curve { step, points })
}

/// The mean of a column of a type that lasts, at the ticks of its curve in which it has any rows.
pub fn means(lens: &mut Lens, ty: &TypeInfo, column: usize, since: i64) -> Result<Vec<(Value, f64)>> {
    let (atom, step) = (atom_with(ty, &[(column, "v")]), step(lens, since));
    // One query would hold every version of every row. Asked as of each tick, it reads only from the snapshot before.
    if lens.world.info()?.types.iter().any(|it| it.name == ty.name && it.rows > MANY_CHANGES) {
        let mut means = vec![];
        for tick in (since..lens.tick).step_by(THINNING * step as usize).chain([lens.tick]) {
            let answer = Lens { world: lens.world, tick }.ask(format!("mean = avg(v) {{ {atom} }}"))?;
            means.extend(answer.rows().filter_map(|row| Some((Value::Int(tick), number(&row[0])?))));
        }
        return Ok(means);
    }
    let answer = lens.ask(format!("{}, mean = avg(v) {{ {atom} at t }}", samples(since, step)))?;
    Ok((0..answer.len()).filter_map(|row| Some((answer.value(row, 0), number(&answer.value(row, 1))?))).collect())
}

/// The answer to a query whose columns are two ints.
fn pairs(lens: &mut Lens, query: &str) -> Result<Vec<(i64, i64)>> {
    let answer = lens.ask(query)?;
    let pair = |row| match (answer.value(row, 0), answer.value(row, 1)) {
        (Value::Int(tick), Value::Int(count)) => Some((tick, count)),
        _ => None,
    };
    Ok((0..answer.len()).filter_map(pair).collect())
}

/// Without a feature to part them `by`, the first with two values is taken.
pub fn ages(lens: &mut Lens, ty: &TypeInfo, by: Option<&str>) -> Result<Ages> {
    let enums = lens.world.enums();
    let has_two_values = |ty: &str| ty == "bool" || enums.iter().any(|(name, all)| name == ty && all.len() == 2);
    let by = by.or(ty.columns.iter().find(|(_, ty)| has_two_values(ty)).map(|(name, _)| name.as_str()));
    let side = by.map_or("0".into(), |feature| format!("p.{feature}"));
    let since = ty.look.born.map_or("start", |at| &ty.columns[at].0);
    let answer = lens.ask(format!("{}(p), age = now - p.{since}, side = {side} order by side", ty.name))?;
    let people: Vec<(f64, Value)> =
        (0..answer.len()).filter_map(|row| Some((number(&answer.value(row, 1))?, answer.value(row, 2)))).collect();
    let year = year(lens.world).filter(|&year| people.iter().any(|&(age, _)| age >= 5.0 * year));
    let ages = |side: &[(f64, Value)]| side.iter().map(|(age, _)| (age / year.unwrap_or(1.0)).floor()).collect();
    let sides = people.chunk_by(|a, b| a.1 == b.1).map(|side| (side[0].1.clone(), ages(side))).collect();
    Ok(Ages { in_years: year.is_some(), by: by.map(String::from), sides })
}
