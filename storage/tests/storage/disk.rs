//! A disk in memory that fails at a chosen operation, and forgets some of what was not synced.

use std::io;
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::Mutex;
use redb::{BackendError, StorageBackend};

use crate::generate::Random;

const SECTOR: usize = 512;

type Outcome<T> = Result<T, BackendError>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// One operation fails, as on a full disk. A write gets partway.
    Once,
    /// Nothing more happens, but all that was written stays.
    Kill,
    /// Nothing more happens, and each sector written since the last sync may be lost.
    PowerCut,
}

#[derive(Clone, Debug)]
pub struct Disk(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    bytes: Vec<u8>,
    synced: Vec<u8>,
    unsynced: Vec<Change>,
    operations: usize,
    fail_at: usize,
    failure: Failure,
    random: Random,
}

#[derive(Debug)]
enum Change {
    Write(usize, Vec<u8>),
    Resize(usize),
}

impl Change {
    fn apply(&self, bytes: &mut Vec<u8>) {
        match self {
            Change::Resize(len) => bytes.resize(*len, 0),
            Change::Write(offset, data) => {
                bytes.resize(bytes.len().max(offset + data.len()), 0);
                bytes[*offset..][..data.len()].copy_from_slice(data);
            }
        }
    }
}

impl State {
    fn attempt(&mut self) -> Outcome<()> {
        self.operations += 1;
        let fails =
            self.operations == self.fail_at || (self.operations > self.fail_at && self.failure != Failure::Once);
        if fails { Err(io::Error::from(io::ErrorKind::StorageFull).into()) } else { Ok(()) }
    }

    fn change(&mut self, change: Change) {
        change.apply(&mut self.bytes);
        self.unsynced.push(change);
    }
}

impl Disk {
    /// Operations that change the disk count from 1.
    pub fn failing(fail_at: usize, failure: Failure, seed: u64) -> Disk {
        let (bytes, synced, unsynced) = Default::default();
        let random = Random(seed);
        Disk(Arc::new(Mutex::new(State { bytes, synced, unsynced, operations: 0, fail_at, failure, random })))
    }

    pub fn operations(&self) -> usize {
        self.0.lock().operations
    }

    /// What is found after a restart.
    pub fn remains(&self) -> Vec<u8> {
        let state = &mut *self.0.lock();
        if state.failure != Failure::PowerCut {
            return state.bytes.clone();
        }
        let mut bytes = state.synced.clone();
        let kept_of_ten = state.random.pick(&[0, 5, 9]);
        state.unsynced.iter().filter(|_| state.random.below(10) < kept_of_ten).for_each(|kept| kept.apply(&mut bytes));
        bytes
    }
}

impl StorageBackend for Disk {
    fn len(&self) -> Outcome<u64> {
        Ok(self.0.lock().bytes.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        out.copy_from_slice(&self.0.lock().bytes[offset as usize..][..out.len()]);
        Ok(())
    }

    fn set_len(&self, len: u64) -> Outcome<()> {
        let mut state = self.0.lock();
        state.attempt().map(|()| state.change(Change::Resize(len as usize)))
    }

    fn sync_data(&self) -> Outcome<()> {
        let state = &mut *self.0.lock();
        state.attempt().map(|()| state.unsynced.drain(..).for_each(|change| change.apply(&mut state.synced)))
    }

    fn write(&self, offset: u64, data: &[u8]) -> Outcome<()> {
        let mut state = self.0.lock();
        let outcome = state.attempt();
        let reach = match outcome {
            Ok(()) => data.len(),
            Err(_) if state.operations == state.fail_at => state.random.below(data.len()),
            Err(_) => 0,
        };
        for (number, sector) in data[..reach].chunks(SECTOR).enumerate() {
            state.change(Change::Write(offset as usize + number * SECTOR, sector.to_vec()));
        }
        outcome
    }

    fn try_lock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Outcome<bool> {
        Ok(true)
    }

    fn try_lock_shared_range(&self, _: Bound<u64>, _: Bound<u64>) -> Outcome<bool> {
        Ok(true)
    }

    fn lock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Outcome<()> {
        Ok(())
    }

    fn lock_shared_range(&self, _: Bound<u64>, _: Bound<u64>) -> Outcome<()> {
        Ok(())
    }

    fn unlock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Outcome<()> {
        Ok(())
    }

    fn query_lock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Outcome<bool> {
        Ok(false)
    }
}
