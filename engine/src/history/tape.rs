//! Plays the chronicle back a tick at a time, reading a bounded stretch of it at once.

use whilom_query::program::{Change, Program};
use whilom_query::value::{Tick, TypeId};

use super::{Chronicle, Log};
use crate::crew::Crew;
use crate::error::Error;
use crate::state::Delta;

/// About how many rows are read at once.
const ROWS_AT_ONCE: u64 = 1 << 20;

pub(crate) struct Tape {
    tracks: Vec<Track>,
    /// The last tick that has been read, and the last that is wanted.
    read_through: Tick,
    last: Tick,
    stride: Tick,
    crew: Crew,
}

struct Track {
    ty: TypeId,
    change: Change,
    log: Log,
    played: usize,
}

impl Tape {
    /// For these kinds of change, in the ticks after `before` and through `last`.
    pub fn new(
        program: &Program,
        chronicle: &Chronicle,
        tracks: &[(TypeId, Change)],
        before: Tick,
        last: Tick,
    ) -> Result<Tape, Error> {
        let stride = stride(program, chronicle, &tracks.iter().map(|&(ty, _)| ty).collect::<Vec<_>>())?;
        let tracks = tracks.iter().map(|&(ty, change)| Track { ty, change, log: Log::default(), played: 0 }).collect();
        Ok(Tape { tracks, read_through: before, last, stride, crew: Crew::default() })
    }

    /// Has a crew share the reading. Each of its processes must play the tape alike.
    pub fn read_by(self, crew: &Crew) -> Result<Tape, Error> {
        Ok(Tape { stride: crew.stride(self.stride)?, crew: crew.clone(), ..self })
    }

    /// The next tick that has a change.
    pub fn next_tick(&mut self, program: &Program, chronicle: &Chronicle) -> Result<Option<Tick>, Error> {
        loop {
            let next = self.tracks.iter().filter_map(|track| track.log.ticks.get(track.played)).min();
            if next.is_some() || self.read_through >= self.last {
                return Ok(next.copied());
            }
            let ticks = self.read_through + 1..=self.last.min(self.read_through.saturating_add(self.stride));
            let kinds: Vec<_> = self.tracks.iter().map(|track| (track.ty, track.change)).collect();
            self.tracks.iter_mut().for_each(|track| (track.log, track.played) = Default::default());
            let logs = self.crew.read(program, chronicle, &kinds, ticks.clone())?;
            self.tracks.iter_mut().zip(logs).for_each(|(track, log)| track.log = log);
            self.read_through = *ticks.end();
        }
    }

    /// Hands over the changes of a tick that is not after the next.
    pub fn play(&mut self, tick: Tick, mut take: impl FnMut(TypeId, Change, &[&[i64]], usize)) {
        for Track { ty, change, log, played } in &mut self.tracks {
            if let Some((columns, len)) = log.next_rows(played, tick) {
                take(*ty, *change, &columns, len);
            }
        }
    }
}

/// Hands `take` one type's changes of some kinds, for each tick after `before` and through `last` that has any.
pub(super) fn each_delta(
    program: &Program,
    chronicle: &Chronicle,
    (ty, kinds): (TypeId, &[Change]),
    (before, last): (Tick, Tick),
    mut take: impl FnMut(Tick, &Delta),
) -> Result<(), Error> {
    if before >= last {
        return Ok(());
    }
    let tracks: Vec<_> = kinds.iter().map(|&change| (ty, change)).collect();
    let (mut tape, mut delta) = (Tape::new(program, chronicle, &tracks, before, last)?, Delta::new(program.ty(ty)));
    while let Some(tick) = tape.next_tick(program, chronicle)? {
        delta.clear();
        tape.play(tick, |_, change, columns, len| _ = delta.table_mut(change).insert(columns, len));
        take(tick, &delta);
    }
    Ok(())
}

/// How many ticks hold about as many changes of these types as are read at once.
pub(crate) fn stride(program: &Program, chronicle: &Chronicle, types: &[TypeId]) -> Result<Tick, Error> {
    let rows = chronicle.stored_rows(program, types)?;
    Ok((chronicle.head.now / (1 + rows / ROWS_AT_ONCE) as Tick).saturating_add(1).max(1))
}
