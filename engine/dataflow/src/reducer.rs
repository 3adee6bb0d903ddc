//! What is computed from the rows that share a key: aggregates, choices, negation and lookups.

use std::cmp::Ordering;

use smallvec::smallvec;
use whilom_query::value::scalar::Fault;
use whilom_query::value::word::{from_float, from_int, to_float, to_int};
use whilom_query::value::{ESCHATON, ExactSum, NONE, Ty, Vocabulary, Word};

use crate::Row;
use crate::bag::Bag;

/// A function from a group's rows, which are never empty, to result rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Reducer {
    /// An empty row if the group has none. With no rows at all, this makes the keys distinct.
    Absent,
    /// Whether the group has its one word, and that word.
    Only,
    Count,
    CountDistinct,
    /// The sum or the mean, and a [`Status`].
    Sum {
        float: bool,
        mean: bool,
    },
    /// The median, and a [`Status`].
    Median {
        float: bool,
    },
    /// The first word in the order, or `none`.
    Extreme(Order),
    /// The first row in the order, without its score. If `counted`, as many as the key's last word says.
    Best {
        order: Order,
        counted: bool,
    },
}

/// The order of rows by their first word, with ties going to the smallest.
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub types: Vec<Ty>,
    pub greatest_first: bool,
}

impl Order {
    fn compare(&self, a: &Row, b: &Row, vocabulary: &Vocabulary) -> Ordering {
        let Some(at) = a.iter().zip(b).position(|(a, b)| a != b) else { return Ordering::Equal };
        let order = vocabulary.compare(self.types[at], a[at], b[at]);
        if at == 0 && self.greatest_first { order.reverse() } else { order }
    }
}

/// How an aggregate's arithmetic went. It travels beside the result, and the step after raises the fault.
#[derive(Clone, Copy)]
pub enum Status {
    Fine,
    Overflow,
    Infinite,
    Eschaton,
}

impl Status {
    pub fn check(word: Word) -> Result<(), Fault> {
        match word {
            _ if word == Status::Overflow as Word => Err(Fault::overflow()),
            _ if word == Status::Infinite as Word => Err(Fault::new("the result is infinite")),
            _ if word == Status::Eschaton as Word => Err(Fault::eschaton()),
            _ => Ok(()),
        }
    }
}

/// What a reducer remembers of one group.
#[derive(Default)]
pub struct Summary {
    /// The sum of the rows' counts.
    count: i64,
    detail: Option<Box<Detail>>,
}

enum Detail {
    Word(Word),
    Ints { sum: i128, eschatons: i64 },
    Floats(ExactSum),
    Sorted(Bag),
}

impl Summary {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn bag(&self) -> Option<&Bag> {
        if let Some(Detail::Sorted(bag)) = self.detail.as_deref() { Some(bag) } else { None }
    }
}

impl Reducer {
    /// Whether the result depends on how often a row occurs.
    pub fn weighs_rows(&self) -> bool {
        matches!(self, Reducer::Count | Reducer::Sum { .. } | Reducer::Median { .. })
    }

    /// Changes a row's count.
    pub fn add(&self, summary: &mut Summary, row: &Row, diff: i64, vocabulary: &Vocabulary) {
        if matches!(self, Reducer::Absent | Reducer::Count) {
            summary.count += diff;
            return;
        }
        let word = row[0];
        if word == NONE && *self != Reducer::Only {
            return;
        }
        summary.count += diff;
        match &mut **summary.detail.get_or_insert_with(|| Box::new(self.blank())) {
            Detail::Word(only) => *only = if diff > 0 { word } else { *only },
            Detail::Ints { eschatons, .. } if word == ESCHATON => *eschatons += diff,
            Detail::Ints { sum, .. } => *sum = sum.wrapping_add(i128::from(to_int(word)) * i128::from(diff)),
            Detail::Floats(sum) => add_times(sum, to_float(word) * diff.signum() as f64, diff.unsigned_abs()),
            Detail::Sorted(bag) => match self {
                Reducer::Extreme(order) | Reducer::Best { order, .. } => {
                    bag.add(row, diff, |a, b| order.compare(a, b, vocabulary))
                }
                _ => bag.add(row, diff, Row::cmp),
            },
        }
    }

    fn blank(&self) -> Detail {
        match self {
            Reducer::Only => Detail::Word(NONE),
            Reducer::Sum { float: true, .. } => Detail::Floats(ExactSum::default()),
            Reducer::Sum { float: false, .. } => Detail::Ints { sum: 0, eschatons: 0 },
            _ => Detail::Sorted(Bag::default()),
        }
    }

    /// Appends a group's results.
    pub fn results(&self, key: &[Word], summary: &Summary, out: &mut Vec<Row>) {
        let mut sorted = summary.bag().into_iter().flat_map(Bag::rows);
        match self {
            Reducer::Absent => out.extend(summary.is_empty().then(Row::new)),
            Reducer::Only => out.push(match summary.detail.as_deref() {
                Some(Detail::Word(word)) if !summary.is_empty() => smallvec![1, *word],
                _ => smallvec![0, NONE],
            }),
            Reducer::Count => out.push(smallvec![summary.count]),
            Reducer::CountDistinct => out.push(smallvec![summary.bag().map_or(0, Bag::distinct)]),
            Reducer::Sum { mean, .. } => out.push(with_status(sum(summary, *mean))),
            Reducer::Median { float } => out.push(with_status(median(summary, *float))),
            Reducer::Extreme(_) => out.push(smallvec![sorted.next().map_or(NONE, |row| row[0])]),
            Reducer::Best { counted, .. } => {
                let keep = key.last().filter(|_| *counted).map_or(1, |&keep| usize::try_from(keep).unwrap_or(0));
                out.extend(sorted.take(keep).map(|row| Row::from_slice(&row[1..])));
            }
        }
    }
}

/// Adds a term many times over, by doubling, which is exact.
fn add_times(sum: &mut ExactSum, mut term: f64, mut times: u64) {
    while times > 1 && (term * 2.0).is_finite() {
        if times % 2 == 1 {
            sum.add(term);
        }
        (term, times) = (term * 2.0, times / 2);
    }
    (0..times).for_each(|_| sum.add(term));
}

fn with_status(result: Result<Word, Status>) -> Row {
    smallvec![result.unwrap_or(NONE), result.err().unwrap_or(Status::Fine) as Word]
}

fn sum(summary: &Summary, mean: bool) -> Result<Word, Status> {
    let total = match summary.detail.as_deref().filter(|_| !summary.is_empty()) {
        Some(Detail::Ints { eschatons, .. }) if *eschatons != 0 => return Err(Status::Eschaton),
        Some(Detail::Ints { sum, .. }) if mean => *sum as f64,
        Some(Detail::Ints { sum, .. }) => return i64::try_from(*sum).ok().and_then(from_int).ok_or(Status::Overflow),
        Some(Detail::Floats(sum)) => sum.round(),
        _ => return Ok(if mean { NONE } else { 0 }),
    };
    let result = if mean { total / summary.count as f64 } else { total };
    if result.is_finite() { Ok(from_float(result)) } else { Err(Status::Infinite) }
}

fn median(summary: &Summary, float: bool) -> Result<Word, Status> {
    let at = |rank: i64| summary.bag()?.at_rank(rank).map(|row| row[0]);
    let (Some(low), Some(high)) = (at((summary.count - 1) / 2), at(summary.count / 2)) else { return Ok(NONE) };
    if float {
        return Ok(from_float(to_float(low).midpoint(to_float(high))));
    }
    if high == ESCHATON {
        return Err(Status::Eschaton);
    }
    Ok(from_float((i128::from(to_int(low)) + i128::from(to_int(high))) as f64 / 2.0))
}
