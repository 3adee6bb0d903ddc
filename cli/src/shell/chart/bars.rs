//! Horizontal bars: one for each label, a histogram, and two histograms back to back.

use console::{Alignment, pad_str, style};

use super::{bounds, colour, label, share};
use crate::output::text::{cut, width};

const MAX_BINS: f64 = 16.0;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// A bar for each label, as long as the size of its amount. Negative amounts are drawn in a lighter shade.
pub fn bars(title: &str, amounts: &[(String, f64)]) -> String {
    let names = amounts.iter().map(|(name, _)| width(name)).max().unwrap_or(0).min(super::width() / 3);
    let digits = amounts.iter().map(|&(_, amount)| label(amount).len()).max().unwrap_or(0);
    let room = super::width().saturating_sub(names + digits + 4);
    let sizes = bounds(amounts.iter().map(|(_, amount)| amount.abs()).chain([0.0]));
    let line = |(name, amount): &(String, f64)| {
        let cells = share(amount.abs(), sizes) * room as f64;
        let bar = if *amount < 0.0 { "░".repeat(cells.ceil() as usize) } else { bar(cells) };
        let name = cut(name, names);
        let margin = " ".repeat(names - width(&name));
        format!("{margin}{name} {}{} {}\n", style("│").dim(), colour(0).apply_to(bar), label(*amount))
    };
    format!("{}\n{}", style(title).bold(), amounts.iter().map(line).collect::<String>())
}

fn bar(cells: f64) -> String {
    let eighths = (cells * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

pub fn histogram(title: &str, numbers: &[f64]) -> String {
    let bins = Bins::covering(numbers);
    bars(title, &bins.count(numbers).into_iter().enumerate().map(|(bin, n)| (bins.name(bin), n)).collect::<Vec<_>>())
}

/// Two named sets of numbers to the left and right of shared bins, the greatest on top.
pub fn pyramid(title: &str, [left, right]: [(String, Vec<f64>); 2]) -> String {
    let bins = Bins::covering(&[&left.1[..], &right.1[..]].concat());
    let counts = [bins.count(&left.1), bins.count(&right.1)];
    let most = bounds(counts.iter().flatten().copied()).1;
    let middle = (0..bins.bins).map(|bin| width(&bins.name(bin))).max().unwrap_or(0) + 2;
    let side = super::width().min(100).saturating_sub(middle) / 2;
    let room = side.saturating_sub(label(most).len() + 1) as f64;
    let line = |left: &str, name: &str, right: &str| {
        format!("{}{name:^middle$}{right}\n", pad_str(left, side, Alignment::Right, None))
    };
    let heading = |name: &str, index| colour(index).apply_to(cut(name, side)).to_string();
    let mut text = format!("{}\n{}", style(title).bold(), line(&heading(&left.0, 0), "", &heading(&right.0, 1)));
    for bin in (0..bins.bins).rev() {
        let bar = |side: usize| colour(side).apply_to("█".repeat((counts[side][bin] / most * room).ceil() as usize));
        text += &line(
            &format!("{} {}", counts[0][bin], bar(0)),
            &bins.name(bin),
            &format!("{} {}", bar(1), counts[1][bin]),
        );
    }
    text
}

/// Equal ranges whose edges are round numbers.
struct Bins {
    /// The first edge, in steps.
    first: f64,
    step: f64,
    bins: usize,
    are_whole: bool,
}

impl Bins {
    fn covering(numbers: &[f64]) -> Self {
        let (least, most) = bounds(numbers.iter().copied());
        let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
        let rough = most / MAX_BINS - least / MAX_BINS;
        let rough = if are_whole || rough < f64::MIN_POSITIVE { rough.max(1.0) } else { rough };
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|times| times * power).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * power);
        let first = (least / step).floor();
        Self { first, step, bins: ((most / step).floor() - first).min(MAX_BINS + 1.0) as usize + 1, are_whole }
    }

    fn count(&self, numbers: &[f64]) -> Vec<f64> {
        let mut counts = vec![0.0; self.bins];
        for number in numbers {
            counts[(((number / self.step).floor() - self.first) as usize).min(self.bins - 1)] += 1.0;
        }
        counts
    }

    /// Written as the language writes a range.
    fn name(&self, bin: usize) -> String {
        let from = (self.first + bin as f64) * self.step;
        match (self.are_whole, self.step) {
            (true, 1.0) => label(from),
            _ => format!("{}..{}", label(from), label(from + self.step)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_have_round_edges_and_lose_no_number() {
        let ages = [0.0, 4.0, 5.0, 73.0];
        let bins = Bins::covering(&ages);
        assert_eq!((bins.name(0), bins.name(bins.bins - 1)), ("0..5".into(), "70..75".into()));
        assert_eq!(bins.count(&ages)[..2], [2.0, 1.0]);
        for numbers in [&[0.5][..], &[f64::MIN, f64::MAX], &[1e-320, 2e-320], &[-3.0, 3.0], &[1e18, 1e18 + 1024.0]] {
            assert_eq!(Bins::covering(numbers).count(numbers).iter().sum::<f64>(), numbers.len() as f64);
        }
    }
}
