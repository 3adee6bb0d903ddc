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
    word.wrapping_add(1 << 61) as u64 >> 62 == 0
}

/// Whether a row is one that the kernel handles, and then its result.
type Attempt = (bool, Word);

#[inline(always)]
fn provided(condition: bool, word: Word) -> Word {
    if condition { word } else { NONE }
}

#[inline(always)]
fn finite(float: f64) -> Attempt {
    (float.is_finite(), from_float(float))
}

/// Adding 1.5 * 2^52 moves a whole number between a float's value and its low bits, which AVX2 has no instruction for.
const SHIFT: f64 = 6_755_399_441_055_744.0;

/// Whether an int is under 2^50 in size, as the next two need.
#[inline(always)]
fn fits_float(int: Word) -> bool {
    int.wrapping_add(1 << 50) as u64 >> 51 == 0
}

#[inline(always)]
fn as_float(int: Word) -> f64 {
    f64::from_bits(SHIFT.to_bits().wrapping_add(int as u64)) - SHIFT
}

#[inline(always)]
fn as_int(whole: f64) -> Word {
    (whole + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as Word
}

/// `a / b`, rounded toward zero. No quotient of ints that fit is nearer to a whole number than a float can tell, and
/// floats are divided many at a time.
#[inline(always)]
fn quotient(a: Word, b: Word) -> (bool, f64) {
    (fits_float(a) & fits_float(b) & (b != 0), (as_float(a) / as_float(b)).trunc())
}

#[inline(always)]
fn whole(float: f64) -> Attempt {
    (float.abs() < 1e15, as_int(float))
}

/// Writes each row's result, and tells whether all have one. That is the usual case, so the first pass only keeps
/// count, and a second marks the rows that have none.
#[inline(always)]
fn attempt<T>(rows: impl Iterator<Item = T> + Clone, out: &mut [Word], f: impl Fn(T) -> Attempt) -> bool {
    let mut refused = 0;
    for (out, row) in out.iter_mut().zip(rows.clone()) {
        let (is_handled, word) = f(row);
        *out = word;
        refused |= Word::from(is_handled) - 1;
    }
    if refused != 0 {
        out.iter_mut().zip(rows).for_each(|(out, row)| *out = provided(f(row).0, *out));
    }
    refused == 0
}

#[inline(always)]
fn map(a: Lanes, out: &mut [Word], f: impl Fn(Word) -> Attempt) -> bool {
    match a {
        Lanes::One(a) => {
            let (is_handled, word) = f(a);
            out.fill(provided(is_handled, word));
            is_handled
        }
        Lanes::Each(a) => attempt(a.iter(), out, |&a| f(a)),
    }
}

#[inline(always)]
fn map2(a: Lanes, b: Lanes, out: &mut [Word], f: impl Fn(Word, Word) -> Attempt) -> bool {
    match (a, b) {
        (a, Lanes::One(b)) => map(a, out, |a| f(a, b)),
        (Lanes::One(a), b) => map(b, out, |b| f(a, b)),
        (Lanes::Each(a), Lanes::Each(b)) => attempt(a.iter().zip(b), out, |(&a, &b)| f(a, b)),
    }
}

/// Applies an operator to operands that are not texts, and tells whether that settled every row.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
pub(super) fn apply(op: Op, is_float: bool, operands: &[Lanes], out: &mut [Word]) -> bool {
    portable(op, is_float, operands, out)
}

/// The same for whichever instructions its caller may use. The loops are written outside [`apply`], since a closure
/// within it could not be inlined into the maps.
#[inline(always)]
fn portable(op: Op, is_float: bool, operands: &[Lanes], out: &mut [Word]) -> bool {
    let settled = match *operands {
        [a, b] if let Some(settled) = compare(op, a, b, out) => Some(settled),
        [a, b] if is_float => floats(op, a, b, out),
        [a, b] => ints(op, a, b, out),
        [a] => unary(op, is_float, a, out),
        _ => wide(op, operands, out),
    };
    settled.unwrap_or_else(|| {
        out.fill(NONE);
        false
    })
}

#[inline(always)]
fn compare(op: Op, a: Lanes, b: Lanes, out: &mut [Word]) -> Option<bool> {
    let known = |a: Word, b: Word, word: Word| ((a != NONE) & (b != NONE), word);
    match op {
        Op::Eq => map2(a, b, out, |a, b| (true, (a == b).into())),
        Op::Ne => map2(a, b, out, |a, b| (true, (a != b).into())),
        Op::Lt => map2(a, b, out, |a, b| known(a, b, (a < b).into())),
        Op::Le => map2(a, b, out, |a, b| known(a, b, (a <= b).into())),
        Op::Gt => map2(a, b, out, |a, b| known(a, b, (a > b).into())),
        Op::Ge => map2(a, b, out, |a, b| known(a, b, (a >= b).into())),
        Op::Min => map2(a, b, out, |a, b| (true, a.min(b))),
        Op::Max => map2(a, b, out, |a, b| known(a, b, a.max(b))),
        _ => return None,
    };
    // Here `none` is the answer.
    Some(true)
}

#[inline(always)]
fn ints(op: Op, a: Lanes, b: Lanes, out: &mut [Word]) -> Option<bool> {
    let both = |a: Word, b: Word| (a.wrapping_add(1 << 61) | b.wrapping_add(1 << 61)) as u64 >> 62 == 0;
    let narrow = |a: Word, b: Word| (a.wrapping_add(1 << 31) | b.wrapping_add(1 << 31)) as u64 >> 32 == 0;
    let is_shift = |by: Word| (by as u64) < 64;
    Some(match op {
        Op::Add => map2(a, b, out, |a, b| (both(a, b), a.wrapping_add(b))),
        Op::Sub => map2(a, b, out, |a, b| (both(a, b), a.wrapping_sub(b))),
        // Only products of 32 bits are vectorised everywhere.
        Op::Mul => {
            map2(a, b, out, |a, b| (narrow(a, b), Word::from(a as i32) * Word::from(b as i32)))
                || map2(a, b, out, |a, b| (both(a, b) & ((a as f64 * b as f64).abs() < 1e18), a.wrapping_mul(b)))
        }
        Op::Div => map2(a, b, out, |a, b| {
            let (is_exact, quotient) = quotient(a, b);
            (is_exact, as_int(quotient))
        }),
        Op::Rem => map2(a, b, out, |a, b| {
            let (is_exact, quotient) = quotient(a, b);
            (is_exact, as_int(as_float(a) - quotient * as_float(b)))
        }),
        Op::BitAnd => map2(a, b, out, |a, b| (both(a, b), a & b)),
        Op::BitOr => map2(a, b, out, |a, b| (both(a, b), a | b)),
        Op::BitXor => map2(a, b, out, |a, b| (both(a, b), a ^ b)),
        Op::Shl => map2(a, b, out, |a, by| {
            let shifted = a << (by & 63);
            (both(a, shifted) & is_shift(by) & (shifted >> (by & 63) == a), shifted)
        }),
        Op::Shr => map2(a, b, out, |a, by| (modest(a) & is_shift(by), a >> (by & 63))),
        _ => return None,
    })
}

/// `none` reads as NaN, so it spoils the result as an error does.
#[inline(always)]
fn floats(op: Op, a: Lanes, b: Lanes, out: &mut [Word]) -> Option<bool> {
    Some(match op {
        Op::Add => map2(a, b, out, |a, b| finite(to_float(a) + to_float(b))),
        Op::Sub => map2(a, b, out, |a, b| finite(to_float(a) - to_float(b))),
        Op::Mul => map2(a, b, out, |a, b| finite(to_float(a) * to_float(b))),
        Op::Div => map2(a, b, out, |a, b| finite(to_float(a) / to_float(b))),
        Op::Pow => map2(a, b, out, |a, b| {
            let (is_finite, power) = finite(libm::pow(to_float(a), to_float(b)));
            (is_finite && a != NONE && b != NONE, power)
        }),
        _ => return None,
    })
}

#[inline(always)]
fn unary(op: Op, is_float: bool, a: Lanes, out: &mut [Word]) -> Option<bool> {
    Some(match (op, is_float) {
        (Op::Not, _) => map(a, out, |a| (a != NONE, a ^ 1)),
        (Op::Neg, false) => map(a, out, |a| (modest(a), a.wrapping_neg())),
        (Op::Abs, false) => map(a, out, |a| (modest(a), a.wrapping_abs())),
        (Op::Sign, false) => map(a, out, |a| (modest(a), a.signum())),
        (Op::Popcount, false) => map(a, out, |a| (modest(a), a.count_ones().into())),
        (Op::Float, false) => map(a, out, |a| (fits_float(a), from_float(as_float(a)))),
        (Op::Neg, true) => map(a, out, |a| finite(-to_float(a))),
        (Op::Abs, true) => map(a, out, |a| finite(to_float(a).abs())),
        (Op::Sqrt, true) => map(a, out, |a| finite(to_float(a).sqrt())),
        (Op::Exp, true) => map(a, out, |a| finite(libm::exp(to_float(a)))),
        (Op::Floor, true) => map(a, out, |a| whole(to_float(a).floor())),
        (Op::Ceil, true) => map(a, out, |a| whole(to_float(a).ceil())),
        (Op::Round, true) => map(a, out, |a| whole(to_float(a).round())),
        (Op::Int, true) => map(a, out, |a| whole(to_float(a).trunc())),
        _ => return None,
    })
}

#[inline(always)]
fn wide(op: Op, operands: &[Lanes], out: &mut [Word]) -> Option<bool> {
    Some(match (op, operands) {
        (Op::Clamp, &[x, low, high]) => attempt(0..out.len(), out, |row| {
            let (x, low, high) = (x.at(row), low.at(row), high.at(row));
            ((x != NONE) & (low != NONE) & (low <= high), x.max(low).min(high))
        }),
        (Op::Within { inclusive }, &[x, low, high] | &[x, low, high, Lanes::One(1)]) => {
            attempt(0..out.len(), out, |row| {
                let (x, low, high) = (x.at(row), low.at(row), high.at(row));
                (x.min(low).min(high) != NONE, ((low <= x) & ((x < high) | inclusive & (x == high))).into())
            })
        }
        (Op::Distance, &[x1, y1, x2, y2]) => attempt(0..out.len(), out, |row| {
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
        (Lanes::One(then), Lanes::One(other)) => choose(test, word, same(then, test), same(other, test), out),
        (Lanes::One(then), Lanes::Each(other)) => choose(test, word, same(then, test), other.iter().copied(), out),
        (Lanes::Each(then), Lanes::One(other)) => choose(test, word, then.iter().copied(), same(other, test), out),
        (Lanes::Each(then), Lanes::Each(other)) => choose(test, word, then.iter().copied(), other.iter().copied(), out),
    }
}

#[inline(always)]
fn same(word: Word, for_each: &[Word]) -> impl Iterator<Item = Word> {
    for_each.iter().map(move |_| word)
}

#[inline(always)]
fn choose(
    test: &[Word],
    word: Word,
    then: impl Iterator<Item = Word>,
    other: impl Iterator<Item = Word>,
    out: &mut [Word],
) {
    for ((out, &it), (then, other)) in out.iter_mut().zip(test).zip(then.zip(other)) {
        *out = if it == word { then } else { other };
    }
}

/// Folds a column of stable values into a column of hashes.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
pub(crate) fn absorb_column(hashes: &mut [Word], values: &[Word]) {
    for (hash, &value) in hashes.iter_mut().zip(values) {
        *hash = absorb(*hash as u64, value as u64) as Word;
    }
}

#[cfg(test)]
mod tests {
    use whilom_query::value::ESCHATON;

    use super::*;

    #[test]
    fn the_loops_for_this_processor_give_what_the_portable_ones_do() {
        use Op::*;
        let ints = [NONE, ESCHATON, 0, 1, -1, 7, 63, 64, -350, 1 << 31, 1 << 50, -(1 << 50) - 1, 1 << 61, -1 << 62];
        let floats = [0.0, 0.5, -2.5, 1e15, -1e308, 1e-308, 3.0].map(from_float);
        let ops = [Add, Sub, Mul, Div, Rem, Pow, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge, Min, Max];
        let of_one = [Neg, Abs, Sign, Popcount, Float, Sqrt, Exp, Floor, Ceil, Round, Int];
        let of_more = [(Clamp, 3), (Within { inclusive: true }, 3), (Distance, 4)];
        for (is_float, words) in [(false, ints.to_vec()), (true, [&floats[..], &[NONE]].concat())] {
            let (a, b): (Vec<Word>, Vec<Word>) = words.iter().flat_map(|&a| words.iter().map(move |&b| (a, b))).unzip();
            let lanes = [Lanes::Each(&a), Lanes::Each(&b), Lanes::One(words[5]), Lanes::Each(&a)];
            for (op, arity) in ops.map(|op| (op, 2)).into_iter().chain(of_one.map(|op| (op, 1))).chain(of_more) {
                for operands in lanes.windows(arity) {
                    let (mut fast, mut plain) = (vec![0; a.len()], vec![0; a.len()]);
                    assert_eq!(apply(op, is_float, operands, &mut fast), portable(op, is_float, operands, &mut plain));
                    assert_eq!(fast, plain, "{op:?}");
                }
            }
        }
    }
}
