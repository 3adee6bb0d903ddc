//! One existent's history, in the words of the program's `tell` statements.

use whilom_query::program::{Change, Telling};
use whilom_query::value::{Base, TypeId, Word};

use super::telling::{Cue, tell};
use super::{Beat, Outlook, event_name, stop_if_cancelled};
use crate::answer::Value;
use crate::error::Error;
use crate::exec::Scene;
use crate::table::Rows;

/// Each recorded event that names an existent and that a `tell` applies to, by tick and then by sentence.
pub(crate) fn life(outlook @ Outlook { scene, .. }: Outlook, who: (TypeId, Word)) -> Result<Vec<Beat>, Error> {
    let (program, mut beats) = (scene.program, vec![]);
    let is_alike = |a: &Telling, b: &Telling| (a.ty, a.change) == (b.ty, b.change);
    let kinds = program
        .tellings
        .iter()
        .enumerate()
        .filter(|(at, it)| !program.tellings[..*at].iter().any(|other| is_alike(it, other)));
    for (_, kind) in kinds {
        let (ticks, rows) = events_naming(scene, kind.ty, kind.change, who)?;
        let formulas: Vec<_> =
            program.tellings.iter().rev().filter(|it| is_alike(it, kind)).map(|it| &it.sentence).collect();
        let cue = |(at, &tick)| Cue { tick, row: rows.row(at).to_vec(), formulas: formulas.clone() };
        let cues: Vec<Cue> = ticks.iter().enumerate().map(cue).collect();
        for (sentence, Cue { tick, row, .. }) in tell(outlook, &cues)?.into_iter().zip(cues).filter(|it| it.0.is_some())
        {
            let columns = program.ty(kind.ty).columns.iter().zip(row);
            let values =
                columns.map(|(column, word)| (column.name.clone(), Value::of(program, column.ty, word))).collect();
            beats.push(Beat { tick, event: event_name(program, kind.ty, kind.change), values, sentence });
        }
    }
    beats.sort_by(|a, b| (a.tick, &a.sentence).cmp(&(b.tick, &b.sentence)));
    Ok(beats)
}

/// The ticks and rows of one kind of event. Of a symmetric row's two orders, it has the one with the existent first.
fn events_naming(
    scene: &Scene,
    ty: TypeId,
    change: Change,
    (existent, id): (TypeId, Word),
) -> Result<(Vec<i64>, Rows), Error> {
    let def = scene.program.ty(ty);
    let can_name = |&at: &usize| {
        matches!(def.columns[at].ty.base, Base::Ref { of, .. } if of == existent) && !(def.symmetric && at == 1)
    };
    let columns: Vec<usize> = (0..def.columns.len()).filter(can_name).collect();
    let (mut ticks, mut rows) = (vec![], Rows::new(def.columns.len()));
    if !columns.is_empty() {
        scene.chronicle.each_stretch(scene.program, ty, change, 0..=scene.now, &mut |log| {
            let naming = log.rows.positions(|row| columns.iter().any(|&column| log.rows.column(column)[row] == id));
            ticks.extend(naming.iter().map(|&row| log.ticks[row as usize]));
            rows.extend_at(&log.rows.columns(..), &naming);
            stop_if_cancelled(scene)
        })?;
    }
    Ok((ticks, rows))
}
