//! Those who share the work on a saved history: this thread alone, or the workers of a cluster.
//!
//! Every process of a cluster must make the same calls in the same order, and each gets the same results.

use std::ops::RangeInclusive;
use std::sync::Arc;

use whilom_cluster::{Cluster, Parcel, Unpacker};
use whilom_query::program::{Change, Program};
use whilom_query::value::{Tick, Ty, TypeId, Word};
use whilom_storage::{Block, Column};

use crate::error::{Error, ErrorKind};
use crate::history::{Chronicle, Log, from_block, to_block};
use crate::patterns::Share;
use crate::state::column_types;

#[derive(Clone, Default)]
pub(crate) struct Crew(pub Option<Arc<Cluster>>);

#[doc(hidden)]
impl From<whilom_cluster::Failure> for Error {
    fn from(failure: whilom_cluster::Failure) -> Error {
        Error::new(ErrorKind::Run, failure.0)
    }
}

impl Crew {
    /// The cluster, if it has other processes.
    fn network(&self) -> Option<&Cluster> {
        self.0.as_deref().filter(|cluster| cluster.place().1 > 1)
    }

    pub fn has_peers(&self) -> bool {
        self.network().is_some()
    }

    /// The shares of this process's workers.
    pub fn shares(&self) -> Vec<Share> {
        let ((process, processes), workers) = self.0.as_ref().map_or(((0, 1), 1), |it| (it.place(), it.workers()));
        (0..workers).map(|nth| Share { index: process * workers + nth, of: processes * workers }).collect()
    }

    /// The failure of another process, if there has been one.
    pub fn check(&self) -> Result<(), Error> {
        Ok(self.0.as_ref().map_or(Ok(()), |cluster| cluster.check())?)
    }

    /// Does some work, which every process must describe alike. If it fails here, it fails everywhere.
    pub fn together<T>(&self, what: &[&str], work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let Some(cluster) = &self.0 else { return work() };
        let fingerprint = xxhash_rust::xxh3::xxh3_64(what.join("\0").as_bytes());
        let otherwise = "were given different work\nhelp: give each the same command, and the same files for `--with`";
        cluster.agree(fingerprint, otherwise)?;
        work().inspect_err(|error| {
            let report = error.to_string();
            cluster.give_up(report.strip_prefix("error: ").unwrap_or(&report));
        })
    }

    /// Every process's words.
    pub fn gather(&self, words: &[Word]) -> Result<Vec<Vec<Word>>, Error> {
        let Some(cluster) = self.network() else { return Ok(vec![words.to_vec()]) };
        let mut parcel = Parcel::default();
        parcel.words(words);
        cluster.trade(parcel)?.iter().map(|parcel| Ok(parcel.unpack().words()?.to_vec())).collect()
    }

    /// The least of every process's word.
    pub fn least(&self, word: Word) -> Result<Word, Error> {
        Ok(self.gather(&[word])?.into_iter().flatten().fold(word, Word::min))
    }

    /// The ticks to [`read`](Self::read) at once, given those that one process would. What is sent is held several times
    /// over on its way, so it is less.
    pub fn stride(&self, alone: Tick) -> Result<Tick, Error> {
        self.least(if self.has_peers() { (alone / 4).max(1) } else { alone })
    }

    /// Some kinds of change in some ticks. Each process reads a part of the ticks, and sends it to the others.
    pub fn read(
        &self,
        program: &Program,
        chronicle: &Chronicle,
        tracks: &[(TypeId, Change)],
        ticks: RangeInclusive<Tick>,
    ) -> Result<Vec<Log>, Error> {
        let (process, processes) = self.network().map_or((0, 1), Cluster::place);
        let (first, count) = (*ticks.start(), i128::from(*ticks.end()) - i128::from(*ticks.start()) + 1);
        let before = |nth: usize| (i128::from(first) - 1 + count * nth as i128 / processes as i128) as Tick;
        let own = before(process).saturating_add(1)..=before(process + 1);
        let read = |&(ty, change): &(TypeId, Change)| {
            Ok((chronicle.read(program, ty, change, own.clone())?, column_types(program.ty(ty))))
        };
        self.pool(program, tracks.iter().map(read).collect::<Result<_, Error>>()?)
    }

    /// Merges each log, which comes with its columns' types, with the other processes' in the same position.
    pub fn pool(&self, program: &Program, logs: Vec<(Log, Vec<Ty>)>) -> Result<Vec<Log>, Error> {
        let (logs, types): (Vec<Log>, Vec<Vec<Ty>>) = logs.into_iter().unzip();
        let Some(cluster) = self.network() else { return Ok(logs) };
        let mut parcel = Parcel::default();
        logs.into_iter().zip(&types).for_each(|(log, types)| pack(log, types, program, &mut parcel));
        let mut parts = vec![vec![]; types.len()];
        for parcel in cluster.trade(parcel)? {
            let mut from = parcel.unpack();
            for (parts, types) in parts.iter_mut().zip(&types) {
                parts.push(unpack(&mut from, types, program)?);
            }
        }
        Ok(parts.into_iter().map(Log::merged).collect())
    }
}

/// Like a segment, it has its own texts.
fn pack(log: Log, types: &[Ty], program: &Program, parcel: &mut Parcel) {
    parcel.words(&log.ticks);
    for column in to_block(log.rows, types, &program.vocabulary.texts).columns {
        match column {
            Column::Words(words) => parcel.words(&words),
            Column::Texts { texts, codes } => {
                parcel.words(&codes);
                parcel.word(texts.len() as Word);
                texts.iter().for_each(|text| parcel.text(text));
            }
        }
    }
}

fn unpack(from: &mut Unpacker, types: &[Ty], program: &Program) -> Result<Log, Error> {
    let ticks = from.words()?.to_vec();
    let column = |ty: &Ty| {
        let codes = from.words()?.to_vec();
        if !ty.is_interned() {
            return Ok(Column::Words(codes));
        }
        let texts = (0..from.word()?).map(|_| Ok(from.text()?.into())).collect::<Result<_, Error>>()?;
        Ok(Column::Texts { texts, codes })
    };
    let columns = types.iter().map(column).collect::<Result<_, Error>>()?;
    Ok(Log { rows: from_block(Block { len: ticks.len(), columns }, types, program)?, ticks })
}
