//! Gives each scan its [`Narrowing`], so that a window of time, a neighbourhood or a computed key does not cost a pass
//! over the whole table for each row.

use super::bounds::{Bounded, Bounds, same};
use super::{Gives, Narrowing, Nested, Operation, Planner, Purpose, Scan, Search, Source, Step};
use crate::program::{Chooser, Expr, Fold, VarId};
use crate::value::Base;

/// The scan of a step, if it gives several rows of a table that stays the same while the body runs.
fn narrowable(step: &mut Step) -> Option<&mut Scan> {
    let Operation::Scan(scan) = &mut step.operation else { return None };
    let is_fixed = scan.as_of.is_none() && !matches!(scan.source, Source::Inside(..));
    (is_fixed && scan.expands && scan.gives == Gives::Each).then_some(scan)
}

impl Planner<'_> {
    pub(super) fn narrow(&self, steps: &mut [Step], inputs: &[VarId]) {
        let mut has_one_row = inputs.is_empty();
        for at in 0..steps.len() {
            if narrowable(&mut steps[at]).is_some_and(|scan| !self.is_at_one_tick(scan)) {
                let bounds = self.bounds(steps, at, inputs);
                let scan = narrowable(&mut steps[at]).expect("the step is a scan");
                // For one row it never pays to sort.
                scan.narrowing =
                    self.narrowing(scan, bounds).filter(|it| it.ticks.is_some() || !has_one_row).map(Box::new);
            }
            has_one_row &= !steps[at].operation.expands() && !matches!(steps[at].operation, Operation::Nested(_));
        }
    }

    /// What the steps after a scan ask of its rows, up to one that can fail: that must see all that reach it.
    fn bounds(&self, steps: &[Step], at: usize, inputs: &[VarId]) -> Bounds {
        let before = steps[..at].iter().flat_map(|step| step.operation.binds()).chain(inputs.iter().copied());
        let mut bounds = Bounds::new(before.collect(), steps[at].operation.binds());
        for step in &steps[at + 1..] {
            match &step.operation {
                Operation::Bind(var, value) if !self.is_risky(value) => bounds.define(*var, value),
                Operation::Test(test) if !self.is_risky(test) => bounds.learn(&bounds.expanded(test)),
                Operation::Scan(_) | Operation::Decay { .. } => {}
                _ => break,
            }
        }
        bounds
    }

    fn narrowing(&self, scan: &Scan, Bounds { equal, mut bounded, .. }: Bounds) -> Option<Narrowing> {
        // A history grows without end, so leaving out its old rows matters most.
        let promise = |it: &Bounded| {
            let (is_tick, has_low, has_high) =
                (self.ticks(scan, &it.number).is_some(), !it.lows.is_empty(), !it.highs.is_empty());
            (is_tick && has_low, has_low && has_high, is_tick, has_high)
        };
        bounded.sort_by_key(promise);
        let Some(Bounded { number, mut lows, highs }) = bounded.pop() else {
            return (!equal.is_empty()).then(|| Narrowing { equal, ..Narrowing::default() });
        };
        let (ticks, mut reach) = (self.ticks(scan, &number), None);
        if lows.is_empty() && ticks.is_none() {
            let is_end = |it: &Bounded| it.number.as_var().is_some_and(|var| self.open_ends.contains(&var));
            if let Some(other) = bounded.into_iter().filter(|it| !it.lows.is_empty()).max_by_key(is_end) {
                (reach, lows) = (Some(other.number), other.lows);
            }
        }
        Some(Narrowing { equal, order: Some(number), ticks, highs, lows, reach, search: None })
    }

    fn is_at_one_tick(&self, scan: &Scan) -> bool {
        matches!(scan.source, Source::Log(ty, _) if scan.keys.iter().any(|it| it.0 == self.layout(ty).width))
    }

    /// The column that a number is, if the scan's matches ascend by it: a log's tick, or an end of one row's lifetimes.
    fn ticks(&self, scan: &Scan, number: &Expr) -> Option<usize> {
        let &(column, _) = scan.binds.iter().find(|it| Some(it.1) == number.as_var())?;
        let layout = self.layout(scan.source.ty()?);
        let ascends = match scan.source {
            Source::Log(..) => column == layout.width,
            Source::Lifetimes(_) => scan.keys.iter().map(|it| it.0).eq(0..layout.identity),
            _ => false,
        };
        ascends.then_some(column)
    }

    /// Lets a body that cannot fail stop at the first rows of its first scan, if they settle what it asks.
    pub(super) fn search(&self, nested: &mut Nested) -> Option<Search> {
        let aim = match nested.purpose {
            Purpose::Exists(_) => None,
            Purpose::Aggregate { fold: fold @ (Fold::Min | Fold::Max), value, .. } => Some((value?, fold == Fold::Max)),
            Purpose::Choice { rule: Chooser::Best { score, greatest, keep: None }, .. } => Some((score, greatest)),
            _ => return None,
        };
        let [steps] = &mut nested.bodies[..] else { return None };
        let at = steps.iter().position(|it| it.operation.expands() || matches!(it.operation, Operation::Nested(_)))?;
        let bounds = self.bounds(steps, at, &nested.shared);
        let scan = narrowable(&mut steps[at])?;
        let from_last = match aim {
            Some((value, greatest)) => greatest != self.order_by(value, &bounds, scan)?,
            None => !scan.narrowing.as_ref().filter(|it| it.order.is_some())?.lows.is_empty(),
        };
        let search = Search { origin: nested.origin, value: aim.map(|(value, _)| value), from_last };
        scan.narrowing.as_mut()?.search = Some(search);
        Some(search)
    }

    /// Has a scan go in the order of a value, if it can. Tells whether the value then descends.
    fn order_by(&self, value: VarId, bounds: &Bounds, scan: &mut Scan) -> Option<bool> {
        let value = bounds.expanded(&self.read(value, self.span));
        let (number, rest) = bounds.isolate([(&value, false)])?;
        // Adding floats can round two of them to a tie.
        if value.ty.base != Base::Int && !(value.ty.base == Base::Float && rest.is_empty()) {
            return None;
        }
        match scan.narrowing.as_ref().and_then(|it| it.order.as_ref()) {
            Some(order) if same(order, &number.value) => {}
            None => {
                let ticks = self.ticks(scan, &number.value)?;
                let narrowing = scan.narrowing.get_or_insert_default();
                (narrowing.order, narrowing.ticks) = (Some(number.value), Some(ticks));
            }
            _ => return None,
        }
        Some(number.is_negated)
    }
}
