//! `.population`: how many rows a type had over time and, for an existent, how old they are.

use whilom::{TypeInfo, Value};

use super::{Command, Takes, types};
use crate::failure::{Failure, Result};
use crate::output::text::harmless;
use crate::output::{Format, Sheet};
use crate::shell::Shell;
use crate::shell::chart::{self, Series};
use crate::shell::phrases::{any_row, is_event, number, year};

/// The most ticks at which a population is counted.
const SAMPLES: u64 = 200;

/// An int feature with one of these names is a tick of birth, which may be before the existent starts.
const BIRTHS: &[&str] = &["born", "birth"];

pub const POPULATION: Command = Command {
    name: "population",
    argument: "TYPE",
    summary: "draw a type's count over time, and an age pyramid",
    details: "An event is counted by period. Age runs from an int feature named `born` or `birth`, or
else from the start. The pyramid's sides are the first feature with two values, or the one after `by`.

  .population Person
  .population Person by married",
    takes: Takes::Type,
    run,
};

fn run(shell: &mut Shell, argument: &str) -> Result {
    let (name, by) = argument.split_once(" by ").map_or((argument, None), |(name, by)| (name.trim(), Some(by.trim())));
    let ty = types::named(&shell.world, name)?;
    let step = (shell.tick().unsigned_abs() + 1).div_ceil(SAMPLES) as i64;
    let counts = if is_event(&ty) { occurrences(shell, &ty, step)? } else { rows(shell, &ty, step)? };
    if shell.printer.format != Format::Table {
        let mut sheet = Sheet::new(&["tick", "count"]);
        counts.iter().for_each(|&(tick, count)| sheet.push([Value::Int(tick), Value::Int(count)]));
        return shell.printer.rows(&sheet, None);
    }
    let title = match counts.last() {
        _ if is_event(&ty) => {
            format!("{name} in each {}", if step == 1 { "tick".into() } else { format!("{step} ticks") })
        }
        last => format!("{name}: {} at the end", last.map_or(0, |last| last.1)),
    };
    // A first period that is shorter than the rest would look like a dip.
    let is_short = is_event(&ty) && counts[0].0 + 1 < step;
    let points = counts.iter().skip(is_short.into()).map(|&(tick, count)| (tick as f64, count as f64)).collect();
    let mut text = chart::curves(&[Series { name: title, points }], &|tick| {
        chart::tick_label(tick, |tick| shell.world.date(tick))
    });
    if ty.kind == "existent" {
        text += &ages(shell, &ty, by)?;
    }
    shell.printer.text(&text)
}

/// The answer to a query whose columns are two ints.
fn pairs(shell: &mut Shell, query: &str) -> Result<Vec<(i64, i64)>> {
    let answer = shell.ask(query)?;
    let pair = |row| match (answer.value(row, 0), answer.value(row, 1)) {
        (Value::Int(tick), Value::Int(count)) => Some((tick, count)),
        _ => None,
    };
    Ok((0..answer.len()).filter_map(pair).collect())
}

fn rows(shell: &mut Shell, ty: &TypeInfo, step: i64) -> Result<Vec<(i64, i64)>> {
    pairs(shell, &format!("{{ t in 0..now step {step} }} or {{ t = now }}, n = count {{ {} at t }}", any_row(ty)))
}

/// Periods are counted back from the last tick, so that the curve does not end in a part of one.
fn occurrences(shell: &mut Shell, ty: &TypeInfo, step: i64) -> Result<Vec<(i64, i64)>> {
    let now = shell.tick();
    let mut periods: Vec<(i64, i64)> = (0..=now / step).map(|back| (now - back * step, 0)).collect();
    for (tick, count) in pairs(shell, &format!("{0} at t, n = count {{ {0} at t }}", any_row(ty)))? {
        periods[((now - tick) / step) as usize].1 += count;
    }
    periods.reverse();
    Ok(periods)
}

fn ages(shell: &mut Shell, ty: &TypeInfo, by: Option<&str>) -> Result<String> {
    let birth = ty.columns.iter().find(|(name, ty)| BIRTHS.contains(&name.as_str()) && ty.starts_with("int"));
    let enums = shell.world.enums();
    let has_two_values = |ty: &str| ty == "bool" || enums.iter().any(|(name, all)| name == ty && all.len() == 2);
    let side = by.or(ty.columns.iter().find(|(_, ty)| has_two_values(ty)).map(|(name, _)| name.as_str()));
    let side_of = side.map_or("0".into(), |feature| format!("p.{feature}"));
    let since = birth.map_or("start", |(name, _)| name);
    let answer = shell.ask(&format!("{}(p), age = now - p.{since}, side = {side_of} order by side", ty.name))?;
    let mut people: Vec<(f64, Value)> =
        (0..answer.len()).filter_map(|row| Some((number(&answer.value(row, 1))?, answer.value(row, 2)))).collect();
    let year = year(&mut shell.world).filter(|&year| people.iter().any(|&(age, _)| age >= 5.0 * year));
    people.iter_mut().for_each(|(age, _)| *age = (*age / year.unwrap_or(1.0)).floor());
    let title = format!("age in {}", if year.is_some() { "years" } else { "ticks" });
    let sides: Vec<_> = people.chunk_by(|a, b| a.1 == b.1).collect();
    let ages = |side: &[(f64, Value)]| side.iter().map(|person| person.0).collect::<Vec<_>>();
    let half =
        |half: &[(f64, Value)]| (format!("{} = {}", side.unwrap_or(""), harmless(&half[0].1.to_string())), ages(half));
    Ok(match sides[..] {
        [] => String::new(),
        [all] => format!("\n{}", chart::histogram(&title, &ages(all))),
        [left, right] => format!("\n{}", chart::pyramid(&title, [half(left), half(right)])),
        _ => {
            return Err(Failure::Refused(format!(
                "a pyramid has two sides, and `{side_of}` has {} values",
                sides.len()
            )));
        }
    })
}
