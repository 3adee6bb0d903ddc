//! Decaying values, computed from their last update when they are read.

use whilom_query::program::TypeDef;
use whilom_query::value::word::{from_float, from_int, to_float, to_int};
use whilom_query::value::{Base, ESCHATON, NONE, Ratio, Tick, Word};

/// A value as of its last update.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    pub value: Word,
    pub tick: Tick,
    /// The word of a float.
    pub rate: Word,
}

/// How one affinity decays.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Law {
    shape: Shape,
    period: Ratio,
    target: Word,
    /// Whether a row ends at zero.
    vanishes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Steps,
    Line,
    HalfLife,
}

/// A float under this size counts as zero.
const TINY: f64 = 1e-6;

impl Law {
    pub fn of(def: &TypeDef) -> Option<Law> {
        let decay = def.decay()?;
        let shape = match (&decay.rate, def.columns[def.identity()].ty.base) {
            (None, _) => Shape::HalfLife,
            (_, Base::Float) => Shape::Line,
            _ => Shape::Steps,
        };
        Some(Law { shape, period: decay.period, target: decay.toward.unwrap_or(0), vanishes: decay.toward.is_none() })
    }

    /// The value as of a tick that is not before its anchor's. It moves toward its target and never passes it.
    #[inline]
    pub fn value(&self, anchor: Anchor, tick: Tick) -> Word {
        if tick <= anchor.tick || anchor.value == NONE || anchor.value == ESCHATON {
            return anchor.value;
        }
        let rate = to_float(anchor.rate);
        if self.shape == Shape::Steps {
            let (value, target) = (i128::from(to_int(anchor.value)), i128::from(to_int(self.target)));
            let moved = self.steps(rate, tick) - self.steps(rate, anchor.tick);
            let value = if value > target { target.max(value - moved) } else { target.min(value + moved) };
            return from_int(value as i64).unwrap_or(value as Word);
        }
        let (value, target) = (to_float(anchor.value), to_float(self.target));
        let (elapsed, period) = ((tick - anchor.tick) as f64, self.period.to_float());
        from_float(match self.shape {
            Shape::HalfLife => target + (value - target) * libm::exp2(-elapsed / period),
            _ if value > target => target.max(value - rate * elapsed / period),
            _ => target.min(value + rate * elapsed / period),
        })
    }

    /// `floor(N * t / D)`, exactly where `N` is whole.
    #[inline]
    fn steps(&self, rate: f64, tick: Tick) -> i128 {
        let whole = rate as i64;
        if whole as f64 == rate {
            if let Some(product) = whole.checked_mul(tick).and_then(|it| it.checked_mul(self.period.over)) {
                return (product / self.period.ticks).into();
            }
            if let Some(product) = (i128::from(whole) * i128::from(tick)).checked_mul(self.period.over.into()) {
                return product / i128::from(self.period.ticks);
            }
        }
        // A rate such as 0.29 is a little off as a float, which must not put off the step that 100 ticks complete.
        let steps = rate * tick as f64 * self.period.over as f64 / self.period.ticks as f64;
        (steps * (1.0 + 4.0 * f64::EPSILON)).min(1e36) as i128
    }

    /// Whether a row with this value does not exist.
    #[inline]
    pub fn is_gone(&self, value: Word) -> bool {
        self.vanishes && if self.shape == Shape::Steps { value == 0 } else { to_float(value).abs() < TINY }
    }
}
