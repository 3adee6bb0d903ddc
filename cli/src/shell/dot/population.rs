//! `.population`: how many rows a type had over time and, for an existent, how old they are.

use whilom::{TypeInfo, Value};

use super::{Command, Takes, types};
use crate::failure::{Failure, Result};
use crate::output::text::harmless;
use crate::output::{Format, Sheet};
use crate::shell::Shell;
use crate::shell::chart::{self, Series};
use crate::survey::phrases::{is_event, is_existent};
use crate::survey::population::{self, Ages, Curve};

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
    let Curve { step, points: counts } = population::curve(&mut shell.lens(), &ty, 0)?;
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
    if is_existent(&ty) {
        text += &ages(shell, &ty, by)?;
    }
    shell.printer.text(&text)
}

fn ages(shell: &mut Shell, ty: &TypeInfo, by: Option<&str>) -> Result<String> {
    let Ages { in_years, by, sides } = population::ages(&mut shell.lens(), ty, by)?;
    let (title, by) = (format!("age in {}", if in_years { "years" } else { "ticks" }), by.unwrap_or_default());
    let half = |(value, ages): &(Value, Vec<f64>)| (format!("{by} = {}", harmless(&value.to_string())), ages.clone());
    Ok(match &sides[..] {
        [] => String::new(),
        [(_, all)] => format!("\n{}", chart::histogram(&title, all)),
        [left, right] => format!("\n{}", chart::pyramid(&title, [half(left), half(right)])),
        _ => return Err(Failure::Refused(format!("a pyramid has two sides, and `p.{by}` has {} values", sides.len()))),
    })
}
