//! The fast loops of the operators. Each is free of branches so that it is vectorised, and is compiled for several
//! instruction sets, of which the best is chosen at run time.
//!
//! A kernel handles ordinary values only. For `none`, `eschaton`, an int near the ends of its range or anything that
//! would be an error it writes `none`, and the caller asks [`whilom_query::value::scalar`] about those rows.

use multiversion::multiversion;
use whilom_query::value::random::absorb;
use whilom_query::value::scalar::Op;
use whilom_query::value::word::{from_float, to_float};
use whilom_query::value::{NONE, Word};

/// An operand.
#[derive(Clone, Copy)]
pub(super) enum Lanes<'w> {
    One(Word),
    Each(&'w [Word]),
}

impl Lanes<'_> {
    #[inline(always)]
    pub fn at(self, row: usize) -> Word {
        match self {
            Lanes::One(word) => word,
            Lanes::Each(words) => words[row],
        }
    }
}

/// Whether an int is its own word and far enough from the ends that a sum of two cannot overflow.
#[inline(always)]
fn modest(word: Word) -> bool {
    (word.wrapping_add(1 << 61) as u64) < 1 << 62
}

#[inline(always)]
fn provided(condition: bool, word: Word) -> Word {
    if condition { word } else { NONE }
}

#[inline(always)]
fn finite(float: f64) -> Word {
    provided(float.is_finite(), from_float(float))
}

/// `a / b`, rounded toward zero, if both are under 2^50 in size and `b` is not 0. No quotient of such ints is nearer to
/// a whole number than a float can tell, and floats are divided many at a time. Adding 1.5 * 2^52 moves a whole number
/// between a float's value and its low bits.
#[inline(always)]
fn quotient(a: Word, b: Word) -> (bool, Word) {
    const SHIFT: f64 = 6_755_399_441_055_744.0;
    let fits = |int: Word| (int.wrapping_add(1 << 50) as u64) < 1 << 51;
    let float = |int: Word| f64::from_bits(SHIFT.to_bits().wrapping_add(int as u64)) - SHIFT;
    let quotient = ((float(a) / float(b)).trunc() + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits());
    (fits(a) & fits(b) & (b != 0), quotient as Word)
}

#[inline(always)]
fn whole(float: f64) -> Word {
    provided(float.abs() < 1e18, float as Word)
}

/// Like the maps below, it tells whether every row has its result.
#[inline(always)]
fn map(a: Lanes, out: &mut [Word], f: impl Fn(Word) -> Word) -> bool {
    let mut least = Word::MAX;
    match a {
        Lanes::One(a) => {
            least = f(a);
            out.fill(least);
        }
        Lanes::Each(a) => {
            for (out, &a) in out.iter_mut().zip(a) {
                *out = f(a);
                least = least.min(*out);
            }
        }
    }
    least != NONE
}

#[inline(always)]
fn map2(a: Lanes, b: Lanes, out: &mut [Word], f: impl Fn(Word, Word) -> Word) -> bool {
    match (a, b) {
        (a, Lanes::One(b)) => map(a, out, |a| f(a, b)),
        (Lanes::One(a), b) => map(b, out, |b| f(a, b)),
        (Lanes::Each(a), Lanes::Each(b)) => {
            let mut least = Word::MAX;
            for (out, (&a, &b)) in out.iter_mut().zip(a.iter().zip(b)) {
                *out = f(a, b);
                least = least.min(*out);
            }
            least != NONE
        }
    }
}

#[inline(always)]
fn map_rows(out: &mut [Word], f: impl Fn(usize) -> Word) -> bool {
    let mut least = Word::MAX;
    for (row, out) in out.iter_mut().enumerate() {
        *out = f(row);
        least = least.min(*out);
    }
    least != NONE
}

/// Applies an operator to operands that are not texts, and tells whether that settled every row.
pub(super) fn apply(op: Op, is_float: bool, operands: &[Lanes], out: &mut [Word]) -> bool {
    let settled = match *operands {
        [a, b] => compare(op, a, b, out).or_else(|| if is_float { floats(op, a, b, out) } else { ints(op, a, b, out) }),
        [a] => unary(op, is_float, a, out),
        _ => wide(op, operands, out),
    };
    settled.unwrap_or_else(|| {
        out.fill(NONE);
        false
    })
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn compare(op: Op, a: Lanes, b: Lanes, out: &mut [Word]) -> Option<bool> {
    let known = |a: Word, b: Word, word: Word| provided((a != NONE) & (b != NONE), word);
    match op {
        Op::Eq => map2(a, b, out, |a, b| (a == b).into()),
        Op::Ne => map2(a, b, out, |a, b| (a != b).into()),
        Op::Lt => map2(a, b, out, |a, b| known(a, b, (a < b).into())),
        Op::Le => map2(a, b, out, |a, b| known(a, b, (a <= b).into())),
        Op::Gt => map2(a, b, out, |a, b| known(a, b, (a > b).into())),
        Op::Ge => map2(a, b, out, |a, b| known(a, b, (a >= b).into())),
        Op::Min => map2(a, b, out, Word::min),
        Op::Max => map2(a, b, out, |a, b| known(a, b, a.max(b))),
        _ => return None,
    };
    // Here `none` is the answer.
    Some(true)
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn ints(op: Op, a: Lanes, b: Lanes, out: &mut [Word]) -> Option<bool> {
    let both = |a: Word, b: Word, word: Word| provided(modest(a) & modest(b), word);
    let is_shift = |by: Word| (by as u64) < 64;
    Some(match op {
        Op::Add => map2(a, b, out, |a, b| both(a, b, a.wrapping_add(b))),
        Op::Sub => map2(a, b, out, |a, b| both(a, b, a.wrapping_sub(b))),
        Op::Mul => map2(a, b, out, |a, b| both(a, b, provided((a as f64 * b as f64).abs() < 1e18, a.wrapping_mul(b)))),
        Op::Div => map2(a, b, out, |a, b| {
            let (is_exact, quotient) = quotient(a, b);
            provided(is_exact, quotient)
        }),
        Op::Rem => map2(a, b, out, |a, b| {
            let (is_exact, quotient) = quotient(a, b);
            provided(is_exact, a.wrapping_sub(quotient.wrapping_mul(b)))
        }),
        Op::BitAnd => map2(a, b, out, |a, b| both(a, b, a & b)),
        Op::BitOr => map2(a, b, out, |a, b| both(a, b, a | b)),
        Op::BitXor => map2(a, b, out, |a, b| both(a, b, a ^ b)),
        Op::Shl => map2(a, b, out, |a, by| {
            let shifted = a << (by & 63);
            both(a, shifted, provided(is_shift(by) & (shifted >> (by & 63) == a), shifted))
        }),
        Op::Shr => map2(a, b, out, |a, by| provided(modest(a) & is_shift(by), a >> (by & 63))),
        _ => return None,
    })
}

/// `none` reads as NaN, so it spoils the result as an error does.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn floats(op: Op, a: Lanes, b: Lanes, out: &mut [Word]) -> Option<bool> {
    Some(match op {
        Op::Add => map2(a, b, out, |a, b| finite(to_float(a) + to_float(b))),
        Op::Sub => map2(a, b, out, |a, b| finite(to_float(a) - to_float(b))),
        Op::Mul => map2(a, b, out, |a, b| finite(to_float(a) * to_float(b))),
        Op::Div => map2(a, b, out, |a, b| finite(to_float(a) / to_float(b))),
        Op::Pow => {
            map2(a, b, out, |a, b| provided(a != NONE && b != NONE, finite(libm::pow(to_float(a), to_float(b)))))
        }
        _ => return None,
    })
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
fn unary(op: Op, is_float: bool, a: Lanes, out: &mut [Word]) -> Option<bool> {
    Some(match (op, is_float) {
        (Op::Not, _) => map(a, out, |a| provided(a != NONE, a ^ 1)),
        (Op::Neg, false) => map(a, out, |a| provided(modest(a), a.wrapping_neg())),
        (Op::Abs, false) => map(a, out, |a| provided(modest(a), a.wrapping_abs())),
        (Op::Sign, false) => map(a, out, |a| provided(modest(a), a.signum())),
        (Op::Popcount, false) => map(a, out, |a| provided(modest(a), a.count_ones().into())),
        (Op::Float, false) => map(a, out, |a| provided(modest(a), from_float(a as f64))),
        (Op::Neg, true) => map(a, out, |a| finite(-to_float(a))),
        (Op::Abs, true) => map(a, out, |a| finite(to_float(a).abs())),
        (Op::Sqrt, true) => map(a, out, |a| finite(to_float(a).sqrt())),
        (Op::Exp, true) => map(a, out, |a| finite(libm::exp(to_float(a)))),
        (Op::Floor, true) => map(a, out, |a| whole(to_float(a).floor())),
        (Op::Ceil, true) => map(a, out, |a| whole(to_float(a).ceil())),
        (Op::Round, true) => map(a, out, |a| whole(to_float(a).round())),
        (Op::Int, true) => map(a, out, |a| whole(to_float(a))),
        _ => return None,
    })
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn wide(op: Op, operands: &[Lanes], out: &mut [Word]) -> Option<bool> {
    Some(match (op, operands) {
        (Op::Clamp, &[x, low, high]) => map_rows(out, |row| {
            let (x, low, high) = (x.at(row), low.at(row), high.at(row));
            provided((x != NONE) & (low != NONE) & (low <= high), x.max(low).min(high))
        }),
        (Op::Within { inclusive }, &[x, low, high] | &[x, low, high, Lanes::One(1)]) => map_rows(out, |row| {
            let (x, low, high) = (x.at(row), low.at(row), high.at(row));
            provided(x.min(low).min(high) != NONE, ((low <= x) & ((x < high) | inclusive & (x == high))).into())
        }),
        (Op::Distance, &[x1, y1, x2, y2]) => map_rows(out, |row| {
            let (dx, dy) = (to_float(x2.at(row)) - to_float(x1.at(row)), to_float(y2.at(row)) - to_float(y1.at(row)));
            finite((dx * dx + dy * dy).sqrt())
        }),
        _ => return None,
    })
}

/// `then` in the rows whose test is `word`, and `other` in the rest.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
pub(super) fn select(test: &[Word], word: Word, then: Lanes, other: Lanes, out: &mut [Word]) {
    match (then, other) {
        (then, Lanes::One(other)) => {
            _ = map2(Lanes::Each(test), then, out, |it, then| if it == word { then } else { other })
        }
        (Lanes::One(then), other) => {
            _ = map2(Lanes::Each(test), other, out, |it, other| if it == word { then } else { other })
        }
        (Lanes::Each(then), Lanes::Each(other)) => {
            for ((out, &it), (&then, &other)) in out.iter_mut().zip(test).zip(then.iter().zip(other)) {
                *out = if it == word { then } else { other };
            }
        }
    }
}

/// Folds a column of stable values into a column of hashes.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
pub(crate) fn absorb_column(hashes: &mut [Word], values: &[Word]) {
    for (hash, &value) in hashes.iter_mut().zip(values) {
        *hash = absorb(*hash as u64, value as u64) as Word;
    }
}
