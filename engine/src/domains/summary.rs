//! What is known of some members together, and how that is read from rows and written to them.

use smallvec::{Array, SmallVec, smallvec};
use whilom_query::program::{Domain, Field, Shape};
use whilom_query::value::word::{from_float, from_int, to_float, to_int};
use whilom_query::value::{NONE, Tick, Word};

use super::Row;

pub(super) type Counts = SmallVec<[i64; 6]>;

/// The summary of a domain, of its rest, or of one member.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Summary {
    pub population: i64,
    /// In a rest, the members who have come and gone since what lies under it was written.
    pub gains: i64,
    pub losses: i64,
    /// One for each field. A child domain's begin with those of its owner.
    pub values: SmallVec<[Value; 4]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    /// Of a member that lacks the field.
    Absent,
    Int(i128),
    Float(f64),
    Bounds(Bounds),
    /// With the variant that newcomers take while there is nobody to copy.
    Shares(Counts, usize),
}

/// Bounds as of the present tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bounds {
    /// How many members have a value.
    pub holders: i64,
    /// Above `high` when they hold nothing.
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    /// Whether some of the members are asleep.
    pub drifts: bool,
}

impl Bounds {
    pub fn empty(mean: f64) -> Bounds {
        Bounds { holders: 0, low: f64::INFINITY, high: f64::NEG_INFINITY, mean, drifts: false }
    }

    pub fn is_empty(&self) -> bool {
        self.low > self.high
    }

    pub fn include(&mut self, low: f64, high: f64) {
        (self.low, self.high) = (self.low.min(low), self.high.max(high));
    }

    pub fn clamp(&mut self, (least, most): (f64, f64)) {
        self.mean = self.mean.max(least).min(most);
        if !self.is_empty() {
            (self.low, self.high) = (self.low.max(least).min(most), self.high.max(least).min(most));
        }
    }

    /// From the mean, and the ends, tick and holders, which are widened to `now` at `pace(drift)`.
    fn read(field: &Field, mean: Word, words: [Word; 4], now: Tick, pace: impl Fn(f64) -> f64) -> Bounds {
        let [low, high, since, holders] = words;
        if low == NONE {
            return Bounds::empty(to_float(mean));
        }
        let Shape::Bounds { drift, .. } = field.shape else { unreachable!("the field has bounds") };
        let moved = if since == NONE { 0.0 } else { (now - since) as f64 * pace(drift) };
        let (low, high) = (to_float(low) - moved, to_float(high) + moved);
        let mut bounds = Bounds { holders, low, high, mean: to_float(mean), drifts: since != NONE };
        field.range.into_iter().for_each(|range| bounds.clamp(range));
        bounds
    }

    fn words(&self, field: &Field, now: Tick) -> Option<[Word; 4]> {
        let widens = self.drifts && matches!(field.shape, Shape::Bounds { drift, .. } if drift > 0.0);
        Some([float_word(self.low)?, float_word(self.high)?, if widens { now } else { NONE }, self.holders])
    }
}

/// Sleepers are fitted to a rest's bounds and shown under those of rows, which are widened from other ticks and round
/// in other ways. So a rest takes only half of the margin that the checker adds to an inexact drift.
fn pace_of_rest(drift: f64) -> f64 {
    if drift.to_bits() as u32 == 0 { drift } else { drift * (1.0 - 0.5e-10) }
}

/// As `collect`, whose general loop costs more than making the few items of a summary does.
#[inline(always)]
pub(super) fn listed<A: Array>(items: impl Iterator<Item = A::Item>) -> SmallVec<A> {
    let mut list = SmallVec::new();
    items.for_each(|item| list.push(item));
    list
}

fn float_word(float: f64) -> Option<Word> {
    float.is_finite().then(|| from_float(float))
}

/// A member's value of a total or of bounds.
#[inline]
pub(super) fn number(field: &Field, word: Word) -> f64 {
    if field.is_float { to_float(word) } else { to_int(word) as f64 }
}

impl Value {
    pub fn total(field: &Field, word: Word) -> Value {
        if field.is_float { Value::Float(to_float(word)) } else { Value::Int(to_int(word).into()) }
    }

    pub fn of_member(field: &Field, word: Word) -> Value {
        match field.shape {
            _ if word == NONE => Value::Absent,
            Shape::Total => Value::total(field, word),
            Shape::Bounds { .. } => {
                let value = number(field, word);
                Value::Bounds(Bounds { holders: 1, low: value, high: value, mean: value, drifts: false })
            }
            Shape::Shares { variants, .. } => {
                Value::Shares(listed((0..variants as Word).map(|it| Word::from(it == word))), 0)
            }
        }
    }

    /// The total, the mean or the commonest variant, unless it is too large for a word.
    fn word(&self) -> Option<Word> {
        match self {
            Value::Absent => Some(NONE),
            Value::Int(int) => from_int((*int).try_into().ok()?),
            Value::Float(float) | Value::Bounds(Bounds { mean: float, .. }) => float_word(*float),
            Value::Shares(counts, usual) => {
                let commonest = (0..counts.len()).rev().filter(|&at| counts[at] > 0).max_by_key(|&at| counts[at]);
                Some(commonest.unwrap_or(*usual) as Word)
            }
        }
    }
}

/// The field whose value has grown too large.
pub(super) type Written<'f> = Result<(), &'f Field>;

impl Summary {
    /// Takes away the totals among its first so many fields, and gives them as a summary of nobody.
    pub fn take_totals(&mut self, fields: usize) -> Summary {
        let take = |value: &mut Value| match value {
            Value::Int(total) => Value::Int(std::mem::take(total)),
            Value::Float(total) => Value::Float(std::mem::take(total)),
            _ => Value::Absent,
        };
        Summary { values: self.values[..fields].iter_mut().map(take).collect(), ..Summary::default() }
    }

    /// The same for as much of each total as its members' range has no room for.
    pub fn take_excess(&mut self, fields: &[Field]) -> Summary {
        let members = self.population as f64;
        let take = |(value, field): (&mut Value, &Field)| match (value, field.range.filter(|_| members > 0.0)) {
            (Value::Int(total), Some((low, high))) => {
                let [low, high] = [low, high].map(|end| (end as i128).saturating_mul(members as i128));
                let held = (*total).clamp(low, high);
                Value::Int(std::mem::replace(total, held) - held)
            }
            (Value::Float(total), Some((low, high))) => {
                let held = total.clamp(low * members, high * members);
                Value::Float(std::mem::replace(total, held) - held)
            }
            _ => Value::Absent,
        };
        Summary { values: listed(self.values.iter_mut().zip(fields).map(take)), ..Summary::default() }
    }

    pub fn of_member(fields: &[Field], seats: &[Option<usize>], row: &[Word]) -> Summary {
        let value = |(field, seat): (&Field, &Option<usize>)| Value::of_member(field, seat.map_or(NONE, |at| row[at]));
        Summary { population: 1, values: listed(fields.iter().zip(seats).map(value)), ..Summary::default() }
    }

    pub fn write_member<'f>(&self, fields: &'f [Field], seats: &[Option<usize>], row: &mut [Word]) -> Written<'f> {
        for ((field, value), seat) in fields.iter().zip(&self.values).zip(seats) {
            let Some(at) = *seat else { continue };
            let whole = |bounds: &Bounds| from_int(bounds.mean.round() as i64);
            let word =
                if let (Value::Bounds(bounds), false) = (value, field.is_float) { whole(bounds) } else { value.word() };
            row[at] = word.ok_or(field)?;
        }
        Ok(())
    }

    pub fn of_domain(domain: &Domain, row: impl Fn(usize) -> Word, now: Tick) -> Summary {
        let value = |field: &Field| match field.shape {
            Shape::Total => Value::total(field, row(field.column)),
            Shape::Bounds { first, .. } if row(first + 3) == 0 => {
                Value::Bounds(Bounds::empty(to_float(row(field.column))))
            }
            Shape::Bounds { first, .. } => {
                let words = [0, 1, 2, 3].map(|nth| row(first + nth));
                Value::Bounds(Bounds::read(field, row(field.column), words, now, |drift| drift))
            }
            Shape::Shares { first, variants } => {
                Value::Shares(listed((first..first + variants).map(&row)), row(field.column) as usize)
            }
        };
        Summary {
            population: row(domain.population),
            values: listed(domain.fields.iter().map(value)),
            ..Summary::default()
        }
    }

    pub fn write_domain<'f>(&self, domain: &'f Domain, row: &mut [Word], now: Tick) -> Written<'f> {
        row[domain.population] = self.population;
        for (field, value) in domain.fields.iter().zip(&self.values) {
            let usual = std::mem::replace(&mut row[field.column], value.word().ok_or(field)?);
            match (value, field.shape) {
                (Value::Bounds(bounds), Shape::Bounds { first, .. }) => {
                    let point = [row[field.column], row[field.column], NONE, 0];
                    let words = if bounds.holders == 0 { point } else { bounds.words(field, now).ok_or(field)? };
                    row[first..first + 4].copy_from_slice(&words);
                }
                (Value::Shares(counts, _), Shape::Shares { first, variants }) => {
                    row[first..first + variants].copy_from_slice(counts);
                    row[field.column] = if counts.iter().all(|&it| it == 0) { usual } else { row[field.column] };
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The values of a rest, from the words that [`write_values`](Self::write_values) gave.
    pub fn read_values(fields: &[Field], mut words: impl Iterator<Item = Word>, now: Tick) -> SmallVec<[Value; 4]> {
        let mut next = || words.next().expect("a rest has a word for each part of each field");
        let value = |field: &Field| match field.shape {
            Shape::Total => Value::total(field, next()),
            Shape::Bounds { .. } => {
                Value::Bounds(Bounds::read(field, next(), [(); 4].map(|()| next()), now, pace_of_rest))
            }
            Shape::Shares { variants, .. } => Value::Shares(listed((0..variants).map(|_| next())), 0),
        };
        listed(fields.iter().map(value))
    }

    pub fn write_values<'f>(&self, fields: &'f [Field], words: &mut Row, now: Tick) -> Written<'f> {
        for (field, value) in fields.iter().zip(&self.values) {
            if let Value::Shares(counts, _) = value {
                words.extend_from_slice(counts);
                continue;
            }
            words.push(value.word().ok_or(field)?);
            if let Value::Bounds(bounds) = value {
                let asleep = Bounds { drifts: true, ..*bounds };
                words.extend(if bounds.is_empty() {
                    [NONE, NONE, NONE, 0]
                } else {
                    asleep.words(field, now).ok_or(field)?
                });
            }
        }
        Ok(())
    }
}

/// Completes the row of a domain that starts: its bounds close around the mean unless they are given, and the members
/// whom no share counts take the variant that is named.
pub(crate) fn found(domain: &Domain, row: &mut [Word], now: Tick) {
    let counted = |field: &Field| match field.shape {
        Shape::Shares { first, variants } => {
            row[first..first + variants].iter().fold(0, |sum: Word, &it| sum.saturating_add(it))
        }
        _ => 0,
    };
    let counts: SmallVec<[Word; 4]> = domain.fields.iter().map(counted).collect();
    if row[domain.population] == 0 {
        row[domain.population] = counts.iter().copied().max().unwrap_or(0);
    }
    let population = row[domain.population];
    for (field, counted) in domain.fields.iter().zip(counts) {
        match field.shape {
            Shape::Bounds { first, drift, .. } => {
                let clamp = |word: Word| field.range.map_or(word, |it| word.clamp(from_float(it.0), from_float(it.1)));
                let [mean, low, high] = [field.column, first, first + 1].map(|at| row[at]);
                let [mean, low, high] = [mean, low, high].map(|it| clamp(if it == NONE { mean } else { it }));
                let since = if drift > 0.0 && population > 0 { now } else { NONE };
                row[field.column] = mean;
                row[first..first + 4].copy_from_slice(&[low, high, since, population]);
            }
            Shape::Shares { first, variants } => {
                let usual = row[field.column] as usize;
                row[first + usual] = row[first + usual].saturating_add(population.saturating_sub(counted).max(0));
                let counts: Counts = row[first..first + variants].into();
                row[field.column] = Value::Shares(counts, usual).word().unwrap_or(0);
            }
            Shape::Total => {}
        }
    }
}

/// The counts of shares that have nobody.
pub(super) fn nobody(variants: usize) -> Counts {
    smallvec![0; variants]
}
