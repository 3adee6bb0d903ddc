//! The events behind `every`.

use whilom_query::program::{Kind, Period, Program};
use whilom_query::value::{Calendar, Tick, TickLength, TypeId};

use crate::state::Moment;
use crate::table::Rows;

fn clocks(program: &Program) -> impl Iterator<Item = (TypeId, Period)> + '_ {
    program
        .type_ids()
        .filter_map(|ty| if let Kind::Clock(period) = program.ty(ty).kind { Some((ty, period)) } else { None })
}

/// The first tick after `tick` in which a clock strikes.
fn next_strike(program: &Program, period: Period, tick: Tick) -> Option<Tick> {
    match period {
        Period::Ticks(ratio) => {
            // The least multiple that is at least `tick + 1/2`, rounded.
            let (ticks, over) = (ratio.ticks as u128, ratio.over as u128);
            let multiple = ((2 * tick as u128 + 1) * over).div_ceil(2 * ticks);
            ((2 * multiple * ticks + over) / (2 * over)).try_into().ok()
        }
        Period::Months(months) => {
            let ticks = program.vocabulary.calendar?;
            let periods = Calendar { length: TickLength::Months(months), ..ticks };
            let next_begins = ticks.moment(tick.checked_add(1)?)?;
            let passed = periods.tick(next_begins)?;
            ticks.tick(periods.moment(passed + Tick::from(periods.moment(passed)? < next_begins))?)
        }
    }
}

/// The first tick after `now` in which any clock strikes.
pub(super) fn next_after(program: &Program, now: Tick) -> Option<Tick> {
    clocks(program).filter_map(|(_, period)| next_strike(program, period, now)).min()
}

/// Raises the event of each clock that strikes in a tick after 0.
pub(crate) fn strike(program: &Program, moment: &mut Moment) {
    let now = moment.now;
    for (ty, _) in clocks(program).filter(|&(_, period)| next_strike(program, period, now - 1) == Some(now)) {
        moment.changes.delta_mut(ty).occurred.append(&Rows::from_columns(vec![], 1));
    }
}
