//! Sums of floats that do not depend on the order of their terms.

use smallvec::SmallVec;

/// An exact sum, kept as Shewchuk's non-overlapping partial sums and rounded once.
#[derive(Clone, Debug, Default)]
pub struct ExactSum {
    partials: SmallVec<[f64; 3]>,
    /// Terms near the largest float, scaled down by [`SCALE`] so that no order of adding them overflows.
    huge: Vec<f64>,
}

const HUGE: f64 = 1e270;
const SCALE: f64 = 18_446_744_073_709_551_616.0;

impl ExactSum {
    /// Adds a finite term.
    #[inline]
    pub fn add(&mut self, term: f64) {
        if term.abs() < HUGE { self.grow(term) } else { self.huge.push(term / SCALE) }
    }

    fn grow(&mut self, mut term: f64) {
        let mut kept = 0;
        for at in 0..self.partials.len() {
            let partial = self.partials[at];
            let (big, small) = if term.abs() < partial.abs() { (partial, term) } else { (term, partial) };
            term = big + small;
            let lost = small - (term - big);
            if lost != 0.0 {
                self.partials[kept] = lost;
                kept += 1;
            }
        }
        self.partials.truncate(kept);
        self.partials.push(term);
    }

    /// The nearest float to the sum. It is not finite if the sum is too large.
    pub fn round(&self) -> f64 {
        if self.huge.is_empty() {
            return self.round_partials();
        }
        let mut scaled = ExactSum::default();
        self.huge.iter().for_each(|&term| scaled.grow(term));
        let mut all = self.clone();
        scaled.partials.iter().for_each(|&partial| all.grow(partial * SCALE));
        all.round_partials()
    }

    fn round_partials(&self) -> f64 {
        let mut rest = self.partials.iter().rev();
        let mut sum = rest.next().copied().unwrap_or(0.0);
        while let Some(&partial) = rest.next() {
            let before = sum;
            sum += partial;
            let lost = partial - (sum - before);
            if lost != 0.0 {
                // A sum that was rounded as a tie is past the tie if the next partial leans the same way.
                let leans = rest.next().is_some_and(|&next| (next < 0.0) == (lost < 0.0));
                let nudged = sum + 2.0 * lost;
                return if leans && nudged - sum == 2.0 * lost { nudged } else { sum };
            }
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(terms: &[f64]) -> f64 {
        let mut sum = ExactSum::default();
        terms.iter().for_each(|&term| sum.add(term));
        sum.round()
    }

    #[test]
    fn nothing_is_lost_in_any_order() {
        assert_eq!(sum(&[1e16, 1.0, -1e16]), 1.0);
        assert_eq!(sum(&[0.1; 10]), 1.0);
        assert_eq!(sum(&[1e-16, 1.0, 1e16]), 10_000_000_000_000_002.0);
        assert_eq!(sum(&[1e308, 1e308, -1e308, -1e308, 2.5]), 2.5);
        assert!(!sum(&[1e308, 1e308]).is_finite());
    }
}
