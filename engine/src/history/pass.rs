//! One pass over a whole history, straight from the chronicle. It holds a stretch of rows at a time, and reads only the
//! columns that are wanted.

use whilom_query::plan::{Layout, Source};
use whilom_query::program::Change;
use whilom_query::value::{ESCHATON, TypeId, Word};

use super::chronicle::Cut;
use super::state_at;
use crate::error::Error;
use crate::exec::Scene;
use crate::table::{Columns, Rows};

/// Takes some columns and their length, and tells whether it wants more.
type Visit<'v> = dyn FnMut(&[&[Word]], usize) -> bool + 'v;

/// Where a column of a table of history comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Stored(usize),
    Tick,
    /// Whether the lifetime is its identity's first.
    IsFirst,
}

fn origins(scene: &Scene, source: Source, columns: &[usize]) -> Option<(TypeId, Change, Vec<Origin>)> {
    let ty = source.ty()?;
    let Layout { identity, stored, width, .. } = scene.state.layout(ty);
    let (change, origin): (_, &dyn Fn(usize) -> Origin) = match source {
        Source::Log(_, change) => (change, &|at| if at < width { Origin::Stored(at) } else { Origin::Tick }),
        Source::Lifetimes(_) => (Change::End, &|at| match at.checked_sub(identity) {
            None => Origin::Stored(at),
            Some(0) => Origin::Stored(stored),
            Some(1) => Origin::Tick,
            Some(_) => Origin::IsFirst,
        }),
        _ => return None,
    };
    let origins: Vec<Origin> = columns.iter().map(|&at| origin(at)).collect();
    // Only an existent is known never to start again.
    let is_known = scene.program.starts_once(ty) || !origins.contains(&Origin::IsFirst);
    is_known.then_some((ty, change, origins))
}

pub(crate) fn can_pass_over(scene: &Scene, source: Source, columns: &[usize]) -> bool {
    origins(scene, source, columns).is_some()
}

/// Shows `visit` these columns of every row of a log or of a type's lifetimes, until it has had enough. It may
/// leave out rows whose first columns are not `keys`.
pub(crate) fn pass_over(
    scene: &Scene,
    source: Source,
    columns: &[usize],
    keys: &[Word],
    visit: &mut Visit,
) -> Result<(), Error> {
    let (ty, change, origins) = origins(scene, source, columns).expect("the source can be passed over");
    let mut stored: Vec<usize> =
        origins.iter().filter_map(|&it| if let Origin::Stored(at) = it { Some(at) } else { None }).collect();
    stored.sort_unstable();
    let mut show = |rows: &Rows, ticks: &[Word]| {
        let ones = if origins.contains(&Origin::IsFirst) { vec![1; ticks.len()] } else { vec![] };
        let column = |origin: &Origin| match origin {
            Origin::Stored(at) => rows.column(stored.partition_point(|other| other < at)),
            Origin::Tick => ticks,
            Origin::IsFirst => &ones,
        };
        ticks.is_empty() || visit(&origins.iter().map(column).collect::<Columns>(), ticks.len())
    };
    let (program, last, mut wants_more) = (scene.program, scene.finished(), true);
    let stored_key =
        |(origin, &key): (&Origin, &Word)| if let Origin::Stored(at) = origin { Some((*at, key)) } else { None };
    let keys: Vec<(usize, Word)> = origins.iter().zip(keys).filter_map(stored_key).collect();
    let cut = Cut { ticks: 0..=last, columns: &stored, keys: &keys };
    let outcome = scene.chronicle.each_stretch_in(program, ty, change, cut, &mut |log| {
        wants_more = show(&log.rows, &log.ticks);
        if wants_more { Ok(()) } else { Err(Error::cancelled()) }
    });
    if !wants_more {
        return Ok(());
    }
    outcome?;
    if let Source::Lifetimes(_) = source {
        let living = state_at(program, scene.chronicle, ty, last)?;
        let rows = Rows::gathered(&living.rows().pick(stored.iter().copied()), &living.slots());
        show(&rows, &vec![ESCHATON; living.len()]);
    }
    Ok(())
}
