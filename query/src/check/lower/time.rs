//! Units and durations. They are exact fractions of a tick until they have to be rounded.

use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub};

use super::{Checked, Lower, REPORTED, Refusal, constant, refusal, refuse};
use crate::program::{Expr, Period};
use crate::source::Span;
use crate::suggest::did_you_mean;
use crate::syntax::ast::{self, ExprKind, Infix, Name};
use crate::value::scalar::Op;
use crate::value::{Base, Calendar, ESCHATON, NONE, Ratio, TickLength, word};

pub(in crate::check) type Exact = num_rational::Ratio<i128>;

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
/// A twelfth of 365.2425 days.
const MONTH: i128 = DAY * 3_652_425 / 120_000;

const UNITS: [(&str, i128); 7] = [
    ("second", SECOND),
    ("minute", 60 * SECOND),
    ("hour", 3_600 * SECOND),
    ("day", DAY),
    ("week", 7 * DAY),
    ("month", MONTH),
    ("year", 12 * MONTH),
];

/// The nanoseconds in one of the calendar's units.
pub(in crate::check) fn builtin_unit(word: &str) -> Option<i128> {
    let singular = word.strip_suffix('s').unwrap_or(word);
    UNITS.iter().find(|unit| unit.0 == singular).map(|unit| unit.1)
}

/// The names under which a unit that is written so may have been declared.
pub(in crate::check) fn spellings(word: &str) -> impl Iterator<Item = String> {
    let endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("", "s")];
    endings.into_iter().filter_map(move |(from, to)| Some(format!("{}{to}", word.strip_suffix(from)?)))
}

/// The value of a number as it is written.
fn decimal(digits: &str) -> Option<Exact> {
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    let (value, scale) = (format!("{whole}{fraction}").parse().ok()?, 10i128.checked_pow(exponent.unsigned_abs())?);
    if exponent < 0 { Some(Exact::new(value, scale)) } else { value.checked_mul(scale).map(Exact::from) }
}

/// Keeps both parts far from overflow, so that rounding and comparing are safe.
fn modest(exact: Option<Exact>, span: Span) -> Checked<Exact> {
    let fits = |exact: &Exact| exact.numer().unsigned_abs() < 1 << 120 && *exact.denom() < 1 << 120;
    exact.filter(fits).ok_or_else(|| out_of_range(span))
}

fn out_of_range(span: Span) -> Refusal {
    refusal(span, "this length of time is too large or too fine to count in ticks", "write a rounder number")
}

fn has_unit(expr: &ast::Expr) -> bool {
    match &expr.kind {
        ExprKind::Duration(..) => true,
        ExprKind::Group(items) => items.iter().any(has_unit),
        ExprKind::Infix(_, operands) => operands.iter().any(has_unit),
        _ => false,
    }
}

impl Lower<'_> {
    pub fn calendar(&self, what: &str, span: Span) -> Checked<Calendar> {
        self.program.vocabulary.calendar.ok_or_else(|| {
            let help = "declare one, such as `calendar tick = 1 day, start = \"1900-01-01\";`";
            let reported = self.program.names.broken.contains("calendar");
            if reported { REPORTED } else { refusal(span, format!("{what} needs a calendar"), help) }
        })
    }

    fn declared_unit(&self, word: &str) -> Option<Option<Exact>> {
        let names = &self.program.names;
        spellings(word).find_map(|name| names.units.get(&name).copied().or(names.broken.get(&name).map(|_| None)))
    }

    fn is_unit(&self, word: &str) -> bool {
        matches!(word, "tick" | "ticks") || builtin_unit(word).is_some() || self.declared_unit(word).is_some()
    }

    /// The ticks in a unit.
    pub fn unit(&self, word: &str, span: Span) -> Checked<Exact> {
        if matches!(word, "tick" | "ticks") {
            return Ok(1.into());
        }
        if let Some(declared) = self.declared_unit(word) {
            return declared.ok_or(REPORTED);
        }
        let Some(nanoseconds) = builtin_unit(word) else {
            let known = UNITS.iter().map(|unit| unit.0).chain(self.program.names.units.keys().map(String::as_str));
            let known: Vec<String> = known.chain(["tick"]).flat_map(|name| [name.into(), format!("{name}s")]).collect();
            let help = did_you_mean(word, known.iter().map(String::as_str));
            let usual = format!("define it with `unit {word} = 10 ticks;`, or put an operator or `,` before it");
            return refuse(span, format!("there is no unit `{word}`"), help.unwrap_or(usual));
        };
        Ok(match self.calendar(&format!("the unit `{word}`"), span)?.length {
            TickLength::Nanoseconds(each) => Exact::new(nanoseconds, each),
            TickLength::Months(each) => Exact::new(nanoseconds, i128::from(each) * MONTH),
        })
    }

    fn exact_duration(&self, digits: &str, unit: &Name, span: Span) -> Checked<Exact> {
        let each = self.unit(&unit.text, unit.span)?;
        modest(decimal(digits).and_then(|count| count.checked_mul(&each)), span)
    }

    pub(super) fn duration(&self, digits: &str, unit: &Name, span: Span) -> Checked<Expr> {
        let exact = self.exact_duration(digits, unit, span)?;
        if self.unrounded {
            return Ok(float_of(exact, span));
        }
        let ticks = exact.round().to_integer();
        if ticks == 0 && *exact.numer() != 0 {
            let message = format!("`{digits} {}` rounds to zero ticks", unit.text);
            return refuse(span, message, "write `1 tick` or `0`, or make the tick shorter");
        }
        let word = ticks.try_into().ok().and_then(word::from_int).ok_or_else(|| out_of_range(span))?;
        Ok(constant(word, Base::Int, span))
    }

    /// The `D` of `chance(p per D)`, which need not be constant.
    pub(super) fn varying_period(&mut self, period: &ast::Expr) -> Checked<Expr> {
        if let Some(word) = period.as_variable().filter(|word| self.is_unit(word) || self.scope.find(word).is_none()) {
            return Ok(float_of(self.unit(word, period.span)?, period.span));
        }
        let around = std::mem::replace(&mut self.unrounded, true);
        let lowered = self.typed(period, Base::Float, "the period after `per`");
        self.unrounded = around;
        let lowered = lowered?;
        if super::convert::as_constant(&lowered).is_some_and(|word| word <= 0) {
            return Err(not_positive(period.span));
        }
        Ok(lowered)
    }

    /// A constant count of ticks that is not rounded.
    fn exact(&mut self, expr: &ast::Expr) -> Checked<Exact> {
        let exact = match &expr.kind {
            ExprKind::Variable(word) if self.scope.find(word).is_none() => return self.unit(word, expr.span),
            ExprKind::Duration(digits, unit) => return self.exact_duration(digits, unit, expr.span),
            ExprKind::Group(items) if items.len() == 1 => return self.exact(&items[0]),
            ExprKind::Infix(Infix::Strict(op @ (Op::Add | Op::Sub | Op::Mul | Op::Div)), sides) if has_unit(expr) => {
                let (left, right) = (self.exact(&sides[0])?, self.exact(&sides[1])?);
                match op {
                    Op::Add => left.checked_add(&right),
                    Op::Sub => left.checked_sub(&right),
                    Op::Mul => left.checked_mul(&right),
                    _ => left.checked_div(&right),
                }
            }
            _ => return self.exact_number(expr),
        };
        modest(exact, expr.span)
    }

    fn exact_number(&mut self, expr: &ast::Expr) -> Checked<Exact> {
        let value = self.constant_expr(expr, None)?;
        let (values, base) = self.numbers(vec![value], "a length of time")?;
        let exact = match self.evaluated(&values[0])? {
            NONE | ESCHATON => None,
            word if base == Base::Int => Some(i128::from(word::to_int(word)).into()),
            word => decimal(&word::to_float(word).to_string()),
        };
        modest(exact, expr.span)
    }

    /// A constant and positive length of time, in ticks.
    pub fn length(&mut self, expr: &ast::Expr) -> Checked<Exact> {
        positive(self.exact(expr)?, expr.span)
    }

    pub fn period(&mut self, expr: &ast::Expr) -> Checked<Ratio> {
        ratio(self.length(expr)?, expr.span)
    }

    /// A period that does not follow `per`, so that its durations are rounded like any other.
    pub fn rounded_period(&mut self, expr: &ast::Expr) -> Checked<Ratio> {
        let exact = if expr.as_variable().is_some() { self.exact(expr)? } else { self.exact_number(expr)? };
        ratio(positive(exact, expr.span)?, expr.span)
    }

    /// A length that is written as so many of one unit: `month`, `3 months` or `N * 1 month`.
    fn count_of_unit<'e>(&mut self, expr: &'e ast::Expr) -> Checked<Option<(Exact, &'e str)>> {
        Ok(match &expr.kind {
            ExprKind::Variable(word) => Some((1.into(), word)),
            ExprKind::Duration(digits, unit) => Some((modest(decimal(digits), expr.span)?, &unit.text)),
            ExprKind::Group(items) if items.len() == 1 => self.count_of_unit(&items[0])?,
            ExprKind::Infix(Infix::Strict(Op::Mul), sides) => {
                let timed = usize::from(has_unit(&sides[1]));
                let Some((count, unit)) = self.count_of_unit(&sides[timed])? else { return Ok(None) };
                Some((modest(self.exact(&sides[1 - timed])?.checked_mul(&count), expr.span)?, unit))
            }
            _ => None,
        })
    }

    /// The period of an `every`.
    pub fn clock(&mut self, expr: &ast::Expr) -> Checked<Period> {
        let period = self.period(expr)?;
        if period.ticks < period.over - period.ticks {
            return refuse(expr.span, "this period rounds to zero ticks", "leave `every` out to act in each tick");
        }
        let written = self.count_of_unit(expr)?.filter(|(_, unit)| self.declared_unit(unit).is_none());
        Ok(written.and_then(|(count, unit)| whole_months(count, unit)).map_or(Period::Ticks(period), Period::Months))
    }

    /// The `tick = ...` of a calendar.
    pub fn tick_length(&mut self, expr: &ast::Expr) -> Checked<TickLength> {
        let help = "write a number and one of second, minute, hour, day, week, month or year, as in `12 hours`";
        let invalid = || refusal(expr.span, "this is not a length that a tick can have", help);
        let (count, unit) = self.count_of_unit(expr)?.filter(|(count, _)| *count.numer() > 0).ok_or_else(invalid)?;
        if let Some(months) = whole_months(count, unit) {
            return Ok(TickLength::Months(months));
        }
        let nanoseconds = modest(count.checked_mul(&builtin_unit(unit).ok_or_else(invalid)?.into()), expr.span)?;
        Some(nanoseconds.round().to_integer()).filter(|&each| each > 0).map(TickLength::Nanoseconds).ok_or_else(invalid)
    }
}

fn whole_months(count: Exact, unit: &str) -> Option<i64> {
    let months = builtin_unit(unit).filter(|&each| each >= MONTH)? / MONTH;
    count.checked_mul(&months.into()).filter(Exact::is_integer)?.to_integer().try_into().ok()
}

fn float_of(exact: Exact, span: Span) -> Expr {
    constant(word::from_float(*exact.numer() as f64 / *exact.denom() as f64), Base::Float, span)
}

fn ratio(exact: Exact, span: Span) -> Checked<Ratio> {
    match (i64::try_from(*exact.numer()), i64::try_from(*exact.denom())) {
        (Ok(ticks), Ok(over)) => Ok(Ratio { ticks, over }),
        _ => Err(out_of_range(span)),
    }
}

fn positive(exact: Exact, span: Span) -> Checked<Exact> {
    if *exact.numer() > 0 { Ok(exact) } else { Err(not_positive(span)) }
}

fn not_positive(span: Span) -> Refusal {
    refusal(span, "this length of time must be more than zero", "write one such as `1 tick` or `2 weeks`")
}
