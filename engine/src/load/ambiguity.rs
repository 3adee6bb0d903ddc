//! Values that can be read in two ways, such as `01/02/2000` and `1,234`.
//!
//! A file is read on an assumption, while each column notes the values that can be read in one way only. If those
//! contradict the assumption, it is read again. If nothing decides, the load is refused.

use whilom_query::program::{DateOrder, DecimalMark, TimeFormat};

use super::plan::{Plan, Reading};
use super::problem::{Problem, quote};

/// One of the two ways to read a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Way {
    /// A decimal point, or the day first.
    #[default]
    Assumed,
    /// A decimal comma, or the month first.
    Other,
}

/// How much a value that reads both ways needs to be confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    /// The assumed way is so common that it stands unless the file contradicts it.
    Slight,
    Real,
}

/// How one source is read, and what its values have shown.
#[derive(Clone, Debug, Default)]
pub(super) struct Convention {
    way: Way,
    /// Whether the statement names the way.
    fixed: bool,
    shown: [bool; 2],
    /// Whether the rows that a `when` passes over are read too, and what those have shown.
    pub listens: bool,
    overheard: [bool; 2],
    /// The first value of the greatest doubt, with its line.
    doubtful: Option<(Doubt, u64, String)>,
    first_doubt: Option<u64>,
    /// The line that is being read.
    pub line: u64,
    /// Whether the last value went against the statement.
    pub contradicted: bool,
}

impl Convention {
    /// One for each of the plan's sources.
    pub fn all(plan: &Plan) -> Vec<Self> {
        let way = |is_other| if is_other { Way::Other } else { Way::Assumed };
        let dates = plan.options.dates.map(|order| way(order == DateOrder::MonthFirst));
        let numbers = plan.options.decimal.map(|mark| way(mark == DecimalMark::Comma));
        let named = plan.sources.iter().map(|source| if is_date(source.reading) { dates } else { numbers });
        named.map(|way| Self { way: way.unwrap_or_default(), fixed: way.is_some(), ..Self::default() }).collect()
    }

    /// Notes a value that can only be read in one way. False if the statement names the other.
    #[inline]
    pub fn admits(&mut self, way: Way) -> bool {
        self.shown[way as usize] = true;
        self.contradicted = self.fixed && way != self.way;
        !self.contradicted
    }

    /// Notes a value that can be read in both ways, and says which to take.
    pub fn choose(&mut self, text: &str, doubt: Doubt) -> Way {
        if !self.fixed && self.doubtful.as_ref().is_none_or(|(noted, ..)| *noted < doubt) {
            self.doubtful = Some((doubt, self.line, text.into()));
            self.first_doubt.get_or_insert(self.line);
        }
        self.way
    }

    pub fn overhear(&mut self, other: &Self) {
        self.overheard = either(self.overheard, other.shown);
    }

    /// A value that was in doubt, if the column had no other that shows the way.
    pub fn undecided(&self) -> Option<&str> {
        self.doubtful.as_ref().filter(|_| self.shown == [false; 2]).map(|(.., text)| &**text)
    }

    /// Whether a value on this line or above it was in doubt.
    pub fn doubts_by(&self, line: Option<u64>) -> bool {
        self.first_doubt.is_some() && self.first_doubt <= line
    }

    /// Adds what the next block has shown. `first_line` is that block's.
    pub fn absorb(&mut self, block: Self, first_line: u64) {
        self.shown = either(self.shown, block.shown);
        self.overheard = either(self.overheard, block.overheard);
        self.first_doubt = self.first_doubt.or(block.first_doubt.map(|line| first_line + line));
        if let Some((doubt, line, text)) = block.doubtful {
            self.line = first_line + line;
            self.choose(&text, doubt);
        }
    }
}

fn either(a: [bool; 2], b: [bool; 2]) -> [bool; 2] {
    [a[0] || b[0], a[1] || b[1]]
}

fn is_date(reading: Reading) -> bool {
    matches!(reading, Reading::Time(TimeFormat::Date))
}

/// The conventions with which to look at the rows that a `when` passed over, if those that it kept leave a doubt.
pub(super) fn listeners(plan: &Plan, seen: &[Convention]) -> Option<Vec<Convention>> {
    let mut all = Convention::all(plan);
    all.iter_mut().zip(seen).for_each(|(it, seen)| it.listens = !plan.tests.is_empty() && seen.undecided().is_some());
    all.iter().any(|it| it.listens).then_some(all)
}

/// The conventions with which to read the file again, if what it has shown goes against those with which it was read.
pub(super) fn settle(plan: &Plan, seen: &[Convention]) -> Result<Option<Vec<Convention>>, Problem> {
    let mut settled = Convention::all(plan);
    let mut changed = false;
    for (at, (source, own)) in plan.sources.iter().zip(seen).enumerate() {
        let Some((doubt, line, text)) = &own.doubtful else { continue };
        let alike =
            plan.sources.iter().zip(seen).filter(|(other, _)| is_date(other.reading) == is_date(source.reading));
        let in_file = alike.fold([false; 2], |shown, (_, other)| either(shown, other.shown));
        // Rows of other kinds may use a column for other things, so they count only if they agree.
        let in_column = if own.overheard[0] == own.overheard[1] { own.shown } else { own.overheard };
        settled[at].way = match (in_column, in_file, doubt) {
            ([true, false], ..) | ([false, false], [true, false], _) => Way::Assumed,
            ([false, true], ..) | ([false, false], [false, true], Doubt::Real) => Way::Other,
            ([false, false], [false, false] | [true, true], Doubt::Slight) => Way::Assumed,
            _ => return Err(unsettled(source.reading, text, in_file).on_line(*line).in_column(source.label())),
        };
        changed |= settled[at].way != own.way;
    }
    Ok(changed.then_some(settled))
}

fn unsettled(reading: Reading, text: &str, shown: [bool; 2]) -> Problem {
    let others = if shown == [false; 2] { "no other value shows which" } else { "the other values disagree" };
    let (question, options) = if is_date(reading) {
        ("the day or the month may come first", "`day_first` or `month_first`")
    } else {
        ("its mark may be a decimal mark or a thousands mark", "`decimal \".\"` or `decimal \",\"`")
    };
    Problem::new(format!("{} is ambiguous: {question}, and {others}", quote(text)))
        .help(format!("add {options} at the end of the `load`"))
}
