//! Reads the chronicle, wherever its ticks are: in the store, waiting for a commit, or trimmed and to be rebuilt.

use std::ops::RangeInclusive;

use whilom_query::program::{Change, Program};
use whilom_query::value::{Tick, Ty, TypeId, Word};
use whilom_storage::gauge::Gauge;
use whilom_storage::{Part, Reading, Segment, Stream};

use super::{Chronicle, digest_stream, kind_of, stream};
use crate::error::Error;
use crate::history::{Log, from_block};
use crate::state::column_types;
use crate::table::Rows;

type Visit<'v, T> = &'v mut dyn FnMut(T) -> Result<(), Error>;

/// The part of a stream that is wanted.
#[derive(Clone)]
pub(in crate::history) struct Cut<'a> {
    pub ticks: RangeInclusive<Tick>,
    /// Ascending. The others are not read from the store.
    pub columns: &'a [usize],
    /// Columns, each with a word. Segments in which no row has that are skipped, but other rows may still come.
    pub keys: &'a [(usize, Word)],
}

impl Chronicle {
    /// One kind of a type's changes in some ticks.
    pub fn read(
        &self,
        program: &Program,
        ty: TypeId,
        change: Change,
        ticks: RangeInclusive<Tick>,
    ) -> Result<Log, Error> {
        let mut log = Log::new(column_types(program.ty(ty)).len());
        self.each_stretch(program, ty, change, ticks.clone(), &mut |stretch| {
            log.extend(stretch, &ticks);
            Ok(())
        })?;
        Ok(log)
    }

    /// The same changes a stretch at a time, so that they are never all in memory.
    pub fn each_stretch(
        &self,
        program: &Program,
        ty: TypeId,
        change: Change,
        ticks: RangeInclusive<Tick>,
        visit: &mut dyn FnMut(&Log) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let all: Vec<usize> = (0..column_types(program.ty(ty)).len()).collect();
        self.each_stretch_of(program, ty, change, ticks, &all, visit)
    }

    /// The same with only some columns, ascending.
    pub fn each_stretch_of(
        &self,
        program: &Program,
        ty: TypeId,
        change: Change,
        ticks: RangeInclusive<Tick>,
        columns: &[usize],
        visit: &mut dyn FnMut(&Log) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.each_stretch_in(program, ty, change, Cut { ticks, columns, keys: &[] }, visit)
    }

    pub(in crate::history) fn each_stretch_in(
        &self,
        program: &Program,
        ty: TypeId,
        change: Change,
        cut: Cut,
        visit: &mut dyn FnMut(&Log) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (def, all) = (program.ty(ty), column_types(program.ty(ty)));
        let (stream, types) = (stream(def, change), cut.columns.iter().map(|&at| all[at]).collect::<Vec<Ty>>());
        let stored = &mut |mut segment: Segment| {
            let mut places = 0..;
            segment.block.columns.retain(|_| places.next().is_some_and(|at| cut.columns.contains(&at)));
            visit(&Log::from_segment(segment, &types, program)?)
        };
        if let Some(spool) = self.deferred(def)? {
            each_segment(&spool.store.read()?, &stream, cut.clone(), stored)?;
        }
        if self.is_own(def) {
            self.each_own_segment(&stream, cut.clone(), stored)?;
        } else if let Some(scratch) = &self.scratch {
            each_segment(&scratch.read()?, &stream, cut.clone(), stored)?;
        }
        let open = self.open.get(&def.name).map(|logs| &logs[kind_of(change)]);
        visit(&open.map_or_else(|| Log::new(cut.columns.len()), |open| open.part(&cut.ticks, cut.columns)))
    }

    /// How many changes of one kind a type has had through a tick.
    pub fn count(&self, program: &Program, ty: TypeId, change: Change, last: Tick) -> Result<usize, Error> {
        let (def, reading) = (program.ty(ty), self.store.read()?);
        let stream = stream(def, change);
        if self.is_own(def) && reading.stream_trimmed_before(&stream).is_none() {
            let open = self.open.get(&def.name).map_or(0, |logs| logs[kind_of(change)].span(&(0..=last)).len());
            return Ok(reading.segments(&stream, 0..=last, 0)?.row_count()? as usize + open);
        }
        let mut count = 0;
        self.each_stretch_of(program, ty, change, 0..=last, &[], &mut |log| {
            count += log.ticks.len();
            Ok(())
        })?;
        Ok(count)
    }

    fn each_own_segment(&self, stream: &Stream, cut: Cut, visit: Visit<Segment>) -> Result<(), Error> {
        let (reading, (mut first, last)) = (self.store.read()?, cut.ticks.clone().into_inner());
        if let Some(kept) = reading.stream_trimmed_before(stream).filter(|&kept| first < kept && first <= last) {
            let lost = first..=last.min(kept - 1);
            let rebuilt = (self.rebuild)(&self.store, &stream.name, lost.clone())?;
            each_segment(&rebuilt.read()?, stream, Cut { ticks: lost, ..cut }, visit)?;
            first = kept;
        }
        each_segment(&reading, stream, Cut { ticks: first..=last, ..cut }, visit)
    }

    /// Rows that are stored in the ledger.
    pub fn read_ledger(
        &self,
        program: &Program,
        stream: &Stream,
        types: &[Ty],
        ticks: RangeInclusive<Tick>,
    ) -> Result<Log, Error> {
        let (mut log, all) = (Log::new(types.len()), Vec::from_iter(0..types.len()));
        each_segment(
            &self.store.read()?,
            stream,
            Cut { ticks: ticks.clone(), columns: &all, keys: &[] },
            &mut |segment| {
                log.extend(&Log::from_segment(segment, types, program)?, &ticks);
                Ok(())
            },
        )?;
        Ok(log)
    }

    /// The digests of the ticks that changed something.
    pub fn digests(&self, program: &Program, ticks: RangeInclusive<Tick>) -> Result<Log, Error> {
        let mut log = self.read_ledger(program, &digest_stream(), &[Ty::INT], ticks.clone())?;
        log.extend(&self.digests, &ticks);
        Ok(log)
    }

    /// How many changes of these types are stored.
    pub fn stored_rows(&self, program: &Program, types: &[TypeId]) -> Result<u64, Error> {
        let (mut rows, mut spools) = (0, vec![]);
        for (at, &ty) in types.iter().enumerate() {
            spools.extend(self.deferred(program.ty(ty))?.filter(|_| !types[..at].contains(&ty)));
        }
        for store in [&*self.store].into_iter().chain(&self.scratch).chain(spools.iter().map(|it| &it.store)) {
            let streams = store.read()?.streams()?;
            let is_wanted =
                |it: &Stream| it.part == Part::Chronicle && types.iter().any(|&ty| program.ty(ty).name == it.name);
            rows += streams.iter().filter(|it| is_wanted(&it.stream)).map(|it| it.rows).sum::<u64>();
        }
        Ok(rows)
    }

    /// The last snapshot that is not after a tick.
    pub fn snapshot_by(&self, tick: Tick) -> Result<Option<Tick>, Error> {
        Ok(self.store.read()?.snapshots()?.into_iter().rfind(|&it| it <= tick))
    }

    /// A part of a snapshot, if it has it.
    pub fn snapshot_rows(
        &self,
        program: &Program,
        tick: Tick,
        name: &str,
        types: &[Ty],
    ) -> Result<Option<Rows>, Error> {
        self.store.read()?.snapshot_part(tick, name)?.map(|block| from_block(block, types, program)).transpose()
    }
}

fn each_segment(
    reading: &Reading,
    stream: &Stream,
    Cut { ticks, columns, keys }: Cut,
    visit: Visit<Segment>,
) -> Result<(), Error> {
    if ticks.is_empty() {
        return Ok(());
    }
    let first = (*ticks.start()).max(0);
    let gauge = Gauge::new(format_args!("reading {}", stream.name), first.abs_diff(*ticks.end()), "ticks");
    let segments = reading.segments(stream, ticks, columns.iter().fold(0, |mask, &at| mask | 1 << at.min(63)))?;
    keys.iter().fold(segments, |segments, &(at, key)| segments.within(at, key..=key)).try_for_each(|segment| {
        let segment = segment?;
        gauge.set(segment.ticks.last().map_or(0, |&last| last.abs_diff(first)));
        visit(segment)
    })
}
