//! Random draws and noise. Each is a hash of what it depends on, so no order of evaluation can change it.

use whilom_query::program::{Draw, DrawKind, Expr};
use whilom_query::value::random::{absorb, mix, noise_start, unit};
use whilom_query::value::scalar::{self, Fault};
use whilom_query::value::word::{from_float, to_float};
use whilom_query::value::{NONE, Texts, Ty, Word};

use super::eval::Values;
use super::frame::Frame;
use super::kernels::absorb_column;
use super::runner::Runner;

/// Folds each row's value into its hash. A text counts by its bytes.
pub(crate) fn absorb_values(hashes: &mut [Word], values: &[Word], ty: Ty, texts: &Texts) {
    if !ty.is_interned() {
        return absorb_column(hashes, values);
    }
    let mut stable = values.to_vec();
    texts.hash_in_place(&mut stable);
    absorb_column(hashes, &stable);
}

/// The chance in one tick that makes `chance` over `ticks`.
fn each_tick(chance: f64, ticks: f64) -> Result<f64, Fault> {
    if ticks <= 0.0 {
        return Err(Fault::new("the period after `per` must be positive"));
    }
    Ok(if chance >= 1.0 { 1.0 } else { -libm::expm1(libm::log1p(-chance) / ticks) })
}

/// Bounds within this of zero are their own words, and so is all that lies between them.
const WIDEST: Word = 1 << 61;

/// From 0 through `most`, evenly.
#[inline]
fn offset(hash: u64, most: u64) -> u64 {
    ((u128::from(hash) * (u128::from(most) + 1)) >> 64) as u64
}

#[inline]
fn roll(hash: u64, low: Word, high: Word) -> Result<Word, Fault> {
    let (low, high) = (scalar::finite(low)?, scalar::finite(high)?);
    if low > high {
        return Err(Fault::new(format!("`roll` has nothing to choose from: {low} is above {high}")));
    }
    scalar::int_word(low.checked_add_unsigned(offset(hash, high.abs_diff(low))))
}

/// By the Box-Muller transform.
fn normal(hash: u64, mean: f64, deviation: f64) -> Result<Word, Fault> {
    if deviation < 0.0 {
        return Err(Fault::new(format!("the deviation of `normal` is negative: {deviation}")));
    }
    let radius = (-2.0 * libm::log(1.0 - unit(hash))).sqrt();
    scalar::float_word(mean + deviation * radius * libm::cos(std::f64::consts::TAU * unit(absorb(hash, 1))))
}

impl Runner<'_> {
    /// The hash from which each row draws.
    pub fn hashes(&mut self, draw: &Draw, frame: &Frame) -> Vec<Word> {
        let mut hashes = self.pool.empty_words();
        let tick = if draw.is_timeless { 0 } else { self.scene.now };
        hashes.resize(frame.len, absorb(absorb(mix(self.scene.seed), draw.salt), tick as u64) as Word);
        for &var in &draw.vars {
            absorb_values(&mut hashes, frame.column(var), self.type_of(var), &self.scene.program.vocabulary.texts);
        }
        hashes
    }

    pub fn draw<'f>(
        &mut self,
        kind: DrawKind,
        draw: &Draw,
        arguments: &[Expr],
        whole: &Expr,
        frame: &'f Frame,
    ) -> Values<'f> {
        let (arguments, mut out) = (self.eval_all(arguments, frame), self.hashes(draw, frame));
        let mut last_rate = ((NONE, NONE), 0.0);
        let chance = |hash: u64, chance: f64| Ok(Word::from(unit(hash) < chance));
        match kind {
            DrawKind::Chance if arguments.len() == 1 => {
                self.each_draw(&arguments, &mut out, whole, |hash, p, _| chance(hash, to_float(p)))
            }
            DrawKind::Chance => self.each_draw(&arguments, &mut out, whole, |hash, p, ticks| {
                if last_rate.0 != (p, ticks) {
                    last_rate = ((p, ticks), each_tick(to_float(p), to_float(ticks))?);
                }
                chance(hash, last_rate.1)
            }),
            DrawKind::Roll
                if let [Values::One(low), Values::One(high)] = arguments[..]
                    && (-WIDEST..=high).contains(&low)
                    && high < WIDEST =>
            {
                out.iter_mut().for_each(|word| *word = low + offset(*word as u64, high.abs_diff(low)) as Word);
            }
            DrawKind::Roll => self.each_draw(&arguments, &mut out, whole, roll),
            DrawKind::Uniform => self.each_draw(&arguments, &mut out, whole, |hash, low, high| {
                scalar::float_word(to_float(low) + unit(hash) * (to_float(high) - to_float(low)))
            }),
            DrawKind::Normal => {
                self.each_draw(&arguments, &mut out, whole, |hash, a, b| normal(hash, to_float(a), to_float(b)))
            }
        }
        self.recycle(arguments);
        Values::Owned(out)
    }

    /// Replaces each hash with what is drawn from it, given the first and last arguments.
    #[inline]
    fn each_draw(
        &mut self,
        arguments: &[Values],
        hashes: &mut [Word],
        whole: &Expr,
        mut draw: impl FnMut(u64, Word, Word) -> Result<Word, Fault>,
    ) {
        let (first, last) = (arguments[0].lanes(), arguments[arguments.len() - 1].lanes());
        for (row, word) in hashes.iter_mut().enumerate() {
            let (a, b) = (first.at(row), last.at(row));
            let drawn = if a == NONE || b == NONE { Ok(NONE) } else { draw(*word as u64, a, b) };
            *word = drawn.map_err(|fault| self.fail(row, fault, whole.span)).unwrap_or(NONE);
        }
    }

    pub fn noise<'f>(&mut self, arguments: &[Expr], frame: &'f Frame) -> Values<'f> {
        let (mut out, mut missing) = (self.pool.empty_words(), vec![]);
        out.resize(frame.len, noise_start(self.scene.seed) as Word);
        for argument in arguments {
            let values = self.eval(argument, frame);
            let values = self.spelled_out(values, frame.len);
            absorb_values(&mut out, values.words(), argument.ty, &self.scene.program.vocabulary.texts);
            if argument.ty.optional {
                missing.extend((0..frame.len).filter(|&row| values.at(row) == NONE));
            }
            self.recycle([values]);
        }
        out.iter_mut().for_each(|word| *word = from_float(unit(*word as u64)));
        missing.into_iter().for_each(|row| out[row] = NONE);
        Values::Owned(out)
    }
}
