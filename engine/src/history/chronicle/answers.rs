//! What the host has answered to each `extern fn`, tick by tick. The answers are part of the ledger, so a tick that runs
//! again takes them from here and needs no host.

use std::ops::{DerefMut, RangeInclusive};

use hashbrown::HashMap;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use whilom_query::program::{Extern, Program};
use whilom_query::value::scalar::Fault;
use whilom_query::value::{Tick, Ty, Word};
use whilom_storage::{Part, Segment, Stream};

use super::Chronicle;
use crate::error::Error;
use crate::history::Log;

const PREFIX: &str = "answers ";

/// Whether a stream holds a function's answers.
pub(crate) fn holds_answers(stream: &Stream) -> bool {
    stream.part == Part::Ledger && stream.name.starts_with(PREFIX)
}

/// It is named for the whole signature, which a revision may change.
fn stream(program: &Program, function: &Extern) -> Stream {
    let parameters: Vec<String> = function.parameters.iter().map(|&ty| program.type_name(ty)).collect();
    let name = format!("{PREFIX}{}({}): {}", function.name, parameters.join(", "), program.type_name(function.result));
    Stream { part: Part::Ledger, name, kind: 0 }
}

pub(crate) type Arguments = SmallVec<[Word; 4]>;

#[derive(Default)]
pub(crate) struct Answers {
    sheets: Mutex<Vec<Sheet>>,
    /// In a replay, the ticks through this one have their answers in the store before they run.
    pub copied_through: Option<Tick>,
}

/// One function's answers.
pub(crate) struct Sheet {
    stream: Stream,
    /// Those of its arguments, and then of its result.
    types: Vec<Ty>,
    /// The tick of `known`.
    tick: Option<Tick>,
    /// Whether that tick is running for the first time. If not, `known` has all that there will be.
    pub is_live: bool,
    pub known: HashMap<Arguments, Word>,
    /// Why a call failed in that tick, after which no more are made.
    pub failure: Option<Fault>,
    /// Of the ticks that have finished, what is not yet handed to the store.
    open: Log,
    /// What was last read, and the ticks that it has whole.
    read: Option<(RangeInclusive<Tick>, Log)>,
}

impl Answers {
    /// Keeps the answers of a tick that has finished, and forgets those of one that has failed. It gives their words.
    pub(super) fn finish_tick(&mut self, tick: Tick) -> usize {
        let mut words = 0;
        for sheet in self.sheets.get_mut().iter_mut().filter(|sheet| sheet.is_live) {
            if sheet.tick == Some(tick) {
                let mut known: Vec<_> = sheet.known.drain().collect();
                // Columns in order take less room.
                known.sort_unstable();
                words += known.len() * (sheet.types.len() + 1);
                known.into_iter().for_each(|(given, answer)| sheet.open.rows.push(given.into_iter().chain([answer])));
                sheet.open.ticks.resize(sheet.open.rows.len(), tick);
            }
            (sheet.tick, sheet.is_live) = (None, false);
        }
        words
    }

    /// What waits for the store. The rest is forgotten, since a commit may reclaim the words of texts.
    pub(super) fn take_segments(&mut self, program: &Program, revision: usize) -> Vec<(Stream, Segment)> {
        let sheets = self.sheets.get_mut().drain(..).filter(|sheet| !sheet.open.ticks.is_empty());
        sheets.map(|sheet| (sheet.stream, sheet.open.into_segment(&sheet.types, program, revision))).collect()
    }
}

impl Chronicle {
    /// A function's answers in a tick. One thread has them at a time.
    pub fn answers_in(
        &self,
        program: &Program,
        function: &Extern,
        tick: Tick,
    ) -> Result<impl DerefMut<Target = Sheet>, Error> {
        let (stream, mut sheets) = (stream(program, function), self.answers.sheets.lock());
        let at = sheets.iter().position(|sheet| sheet.stream == stream).unwrap_or(sheets.len());
        if at == sheets.len() {
            let types: Vec<Ty> = function.parameters.iter().copied().chain([function.result]).collect();
            let (open, known) = (Log::new(types.len()), HashMap::new());
            sheets.push(Sheet { stream, types, tick: None, is_live: false, known, failure: None, open, read: None });
        }
        let mut sheet = MutexGuard::map(sheets, |sheets| &mut sheets[at]);
        if sheet.tick != Some(tick) {
            self.turn_to(&mut sheet, program, tick)?;
        }
        Ok(sheet)
    }

    fn turn_to(&self, sheet: &mut Sheet, program: &Program, tick: Tick) -> Result<(), Error> {
        let recorded = self.head.now.max(self.answers.copied_through.unwrap_or(-1));
        (sheet.tick, sheet.is_live, sheet.failure) = (None, tick > recorded, None);
        sheet.known.clear();
        if !sheet.is_live {
            if !sheet.read.as_ref().is_some_and(|(ticks, _)| ticks.contains(&tick)) {
                sheet.read = Some(self.read_answers(sheet, program, tick..=recorded)?);
            }
            let answer = sheet.types.len() - 1;
            for log in sheet.read.iter().map(|(_, log)| log).chain([&sheet.open]) {
                let rows = log.span(&(tick..=tick)).map(|at| log.rows.row(at));
                sheet.known.extend(rows.map(|row| (row[..answer].into(), row[answer])));
            }
        }
        sheet.tick = Some(tick);
        Ok(())
    }

    /// The stored answers of the first of these ticks, and of as many more as come with them.
    fn read_answers(
        &self,
        sheet: &Sheet,
        program: &Program,
        ticks: RangeInclusive<Tick>,
    ) -> Result<(RangeInclusive<Tick>, Log), Error> {
        let (reading, mut log) = (self.store.read()?, Log::new(sheet.types.len()));
        for segment in reading.segments(&sheet.stream, ticks.clone(), u64::MAX)? {
            log.extend(&Log::from_segment(segment?, &sheet.types, program)?, &ticks);
            if let Some(&last) = log.ticks.last().filter(|last| *last > ticks.start()) {
                return Ok((*ticks.start()..=last - 1, log));
            }
        }
        Ok((ticks, log))
    }
}
