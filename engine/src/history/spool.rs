//! Rows that are made once and read a stretch at a time, kept in a temporary file.

use whilom_query::program::Program;
use whilom_query::value::{Tick, Ty};
use whilom_storage::{Batch, Head, Store, Stream};

use super::Log;
use crate::error::Error;

pub(crate) struct Spool {
    pub(super) store: Store,
    last: Tick,
}

impl Spool {
    /// For rows through a tick.
    pub fn new(last: Tick) -> Result<Spool, Error> {
        Ok(Spool { store: Store::temporary()?, last })
    }

    /// Adds rows that are later than those that a stream has.
    pub fn add(&self, stream: Stream, log: Log, types: &[Ty], program: &Program) -> Result<(), Error> {
        if log.ticks.is_empty() {
            return Ok(());
        }
        let (head, segments) =
            (Head { now: self.last, digest: 0 }, vec![(stream, log.into_segment(types, program, 0))]);
        Ok(self.store.submit(Batch { head, segments, ..Batch::default() })?)
    }

    /// Visits a stream's rows.
    pub fn each_stretch(
        &self,
        stream: &Stream,
        types: &[Ty],
        program: &Program,
        mut visit: impl FnMut(&Log) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let reading = self.store.read()?;
        let mut segments = reading.segments(stream, 0..=self.last, u64::MAX)?;
        segments.try_for_each(|segment| visit(&Log::from_segment(segment?, types, program)?))
    }
}
