//! A pattern's open stories, gathered from the matchers of every worker.

use whilom_query::program::{Change, Pattern, Program};
use whilom_query::value::{Tick, Ty};
use whilom_storage::Stream;

use crate::crew::Crew;
use crate::error::Error;
use crate::history::{Log, Spool, stream};
use crate::patterns::Matcher;
use crate::table::Rows;

/// About how many partial matches of one worker are made into stories at once.
const AT_ONCE: usize = 1 << 17;

/// Rows as [`Matcher::open_stories`] gives them. All but the last batch wait in a file.
pub(crate) struct OpenStories {
    types: Vec<Ty>,
    stream: Stream,
    spool: Option<Spool>,
    rest: Rows,
}

impl OpenStories {
    pub fn gather(program: &Program, pattern: &Pattern, matchers: &[&Matcher], crew: &Crew) -> Result<Self, Error> {
        let record = program.ty(pattern.record);
        let types: Vec<Ty> = record.columns.iter().map(|column| column.ty.or_none()).chain([Ty::INT]).collect();
        let mut open = OpenStories { stream: stream(record, Change::Occur), spool: None, rest: Rows::default(), types };
        let most = matchers.iter().map(|matcher| matcher.held()).max().unwrap_or(0);
        let batches = 1 - crew.least(-((most / AT_ONCE) as Tick))?;
        let mut own: Vec<_> = matchers.iter().map(|it| it.open_stories(program, batches as usize)).collect();
        for batch in 0..batches {
            let mut log = Log::new(open.types.len());
            own.iter_mut().filter_map(Iterator::next).for_each(|rows| log.add(batch, &rows));
            let log = Log::merged(crew.pool(program, vec![(log, open.types.clone())])?);
            if batch + 1 == batches {
                open.rest = log.rows;
            } else {
                let spool = open.spool.take().map_or_else(|| Spool::new(batches), Ok)?;
                open.spool.insert(spool).add(open.stream.clone(), log, &open.types, program)?;
            }
        }
        Ok(open)
    }

    pub(super) fn each(
        &self,
        program: &Program,
        mut visit: impl FnMut(&Rows) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(spool) = &self.spool {
            spool.each_stretch(&self.stream, &self.types, program, |log| visit(&log.rows))?;
        }
        visit(&self.rest)
    }
}
