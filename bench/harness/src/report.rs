//! The table of results.

use std::fmt::Write;

/// What a line is held to.
#[derive(Clone, Copy)]
pub enum Target {
    /// Ours over theirs.
    AtMost(f64),
    /// Theirs over ours.
    Faster(f64),
    /// Ours alone.
    Under(f64),
}

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    Bytes,
}

/// One comparison.
pub struct Line {
    work: String,
    unit: Unit,
    ours: f64,
    beside: Option<(String, f64)>,
    target: Target,
}

impl Line {
    pub fn time(work: impl ToString, ours: f64, target: Target) -> Line {
        Line { work: work.to_string(), unit: Unit::Seconds, ours, beside: None, target }
    }

    pub fn bytes(work: impl ToString, ours: f64, target: Target) -> Line {
        Line { unit: Unit::Bytes, ..Line::time(work, ours, target) }
    }

    pub fn beside(self, peer: impl ToString, theirs: f64) -> Line {
        Line { beside: Some((peer.to_string(), theirs)), ..self }
    }

    /// The ratio, the target, and whether it holds. A time by difference can be lost in noise, and then it does not.
    fn verdict(&self) -> (String, String, bool) {
        let ratio = self.beside.as_ref().map_or(f64::NAN, |(_, theirs)| self.ours / theirs);
        let (shown, target, holds) = match self.target {
            Target::AtMost(most) => (format!("{}×", rounded(ratio)), format!("at most {most}×"), ratio <= most),
            Target::Faster(least) => {
                (format!("{}× faster", rounded(1.0 / ratio)), format!("{least}× faster"), 1.0 / ratio >= least)
            }
            Target::Under(limit) => (String::new(), format!("under {}", self.unit.show(limit)), self.ours < limit),
        };
        (shown, target, holds && self.ours > 0.0 && (ratio > 0.0 || self.beside.is_none()))
    }
}

impl Unit {
    fn show(self, amount: f64) -> String {
        let scales: &[(f64, &str)] = match self {
            Unit::Seconds => &[(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")],
            Unit::Bytes => &[(1.0, "B"), (1e3, "kB"), (1e6, "MB")],
        };
        let (scale, name) = scales.iter().rfind(|(scale, _)| amount >= *scale).unwrap_or(&scales[0]);
        format!("{} {name}", rounded(amount / scale))
    }
}

/// To three figures, or to a whole number.
fn rounded(number: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&bound| number < bound).count();
    format!("{number:.decimals$}")
}

/// A count with commas between its thousands.
pub fn grouped(count: u64) -> String {
    if count < 1_000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1_000), count % 1_000) }
}

#[derive(Default)]
pub struct Table(Vec<(&'static str, Line)>);

impl Table {
    pub fn add(&mut self, row: &'static str, lines: Vec<Line>) {
        self.0.extend(lines.into_iter().map(|line| (row, line)));
    }

    /// Targets are `judged` only at full size.
    pub fn markdown(&self, judged: bool) -> String {
        let mut text =
            "| row | work | Whilom | beside | ratio | target | holds |\n|---|---|--:|---|--:|---|---|\n".to_owned();
        for (row, line) in &self.0 {
            let (ratio, target, holds) = line.verdict();
            let holds = if judged { ["**no**", "yes"][usize::from(holds)] } else { "" };
            let beside = line.beside.as_ref().map(|(peer, theirs)| format!("{peer}: {}", line.unit.show(*theirs)));
            let (work, ours, beside) = (&line.work, line.unit.show(line.ours), beside.unwrap_or_default());
            _ = writeln!(text, "| `{row}` | {work} | {ours} | {beside} | {ratio} | {target} | {holds} |");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_judged_in_their_own_direction() {
        let holds = |ours, target| Line::time("work", ours, target).beside("peer", 2.0).verdict().2;
        assert!(holds(5.0, Target::AtMost(3.0)) && !holds(7.0, Target::AtMost(3.0)));
        assert!(holds(1.0, Target::Faster(1.6)) && !holds(1.5, Target::Faster(1.6)));
        assert!(!holds(-1.0, Target::AtMost(3.0)));
        assert_eq!(Line::bytes("work", 2e8, Target::Under(1e8)).verdict(), ("".into(), "under 100 MB".into(), false));
    }
}
