//! How far the long passes of this process have come, for whoever shows progress. It is here, at the bottom, so that
//! every layer can report without a callback being handed down through all of them. Nothing depends on it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static RUNNING: Mutex<Vec<Arc<Pass>>> = Mutex::new(Vec::new());

/// Work of a known size.
#[derive(Debug)]
pub struct Pass {
    /// Such as `reading Talk`.
    pub doing: String,
    /// A plural, such as `ticks`, or `parts` if only their share of the total means anything.
    pub unit: &'static str,
    /// How many there are to do.
    pub total: u64,
    /// When it began.
    pub began: Instant,
    done: AtomicU64,
}

impl Pass {
    /// How many are done.
    pub fn done(&self) -> u64 {
        self.done.load(Relaxed).min(self.total)
    }
}

/// Reports on a pass until it is dropped. It does nothing unless someone watches.
#[derive(Debug)]
pub struct Gauge(Option<Arc<Pass>>);

fn running() -> MutexGuard<'static, Vec<Arc<Pass>>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has passes report from now on.
pub fn watch() {
    IS_WATCHED.store(true, Relaxed);
}

/// Of the passes that are under way, the one that has run longest, of which any others are parts.
pub fn outermost() -> Option<Arc<Pass>> {
    running().iter().find(|pass| (1..pass.total).contains(&pass.done())).cloned()
}

impl Gauge {
    /// Begins a pass.
    pub fn new(doing: std::fmt::Arguments, total: u64, unit: &'static str) -> Gauge {
        if total <= 1 || !IS_WATCHED.load(Relaxed) {
            return Gauge(None);
        }
        let pass = Arc::new(Pass { doing: doing.to_string(), unit, total, began: Instant::now(), done: 0.into() });
        running().push(pass.clone());
        Gauge(Some(pass))
    }

    /// So many more are done.
    pub fn add(&self, more: u64) {
        self.0.iter().for_each(|pass| _ = pass.done.fetch_add(more, Relaxed));
    }

    /// So many are done in all.
    pub fn set(&self, done: u64) {
        self.0.iter().for_each(|pass| pass.done.store(done, Relaxed));
    }
}

impl Drop for Gauge {
    fn drop(&mut self) {
        if let Some(own) = &self.0 {
            running().retain(|pass| !Arc::ptr_eq(pass, own));
        }
    }
}
