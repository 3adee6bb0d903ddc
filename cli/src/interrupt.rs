//! Ctrl-C. The first stops the world's running call, so that the world can be closed in order. A second, or one that
//! comes when no world is open, ends the process: a world file holds only whole ticks, so that is safe too.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use whilom::Canceller;

use crate::failure::{Failure, Result};

/// What shells report for a process that SIGINT ended.
pub const EXIT_CODE: u8 = 130;

static PRESSED: AtomicBool = AtomicBool::new(false);
static IDLE: AtomicBool = AtomicBool::new(false);
static GUARDED: Mutex<Guarded> = Mutex::new(Guarded { cancellers: Vec::new(), patient: false });

struct Guarded {
    cancellers: Vec<Canceller>,
    patient: bool,
}

fn guarded() -> MutexGuard<'static, Guarded> {
    GUARDED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Installs the handler.
pub fn listen() {
    // Without a handler Ctrl-C ends the process at once, which a world file survives.
    let _ = ctrlc::set_handler(|| {
        let guarded = guarded();
        let again = PRESSED.swap(true, Relaxed);
        if guarded.cancellers.is_empty() || !guarded.patient && (again || IDLE.load(Relaxed)) {
            std::process::exit(EXIT_CODE.into());
        }
        guarded.cancellers.iter().for_each(Canceller::cancel);
    });
}

/// From now on Ctrl-C stops this world's calls.
pub fn guard(canceller: Canceller) {
    guarded().cancellers.push(canceller);
}

/// From now on no Ctrl-C ends the process. For the shell, whose world may be nowhere else.
pub fn never_exit() {
    guarded().patient = true;
}

/// Waits for input, which cannot be cancelled. Ctrl-C meanwhile ends the process, unless it is never to exit.
pub fn while_idle<T>(wait: impl FnOnce() -> T) -> T {
    IDLE.store(true, Relaxed);
    let input = wait();
    IDLE.store(false, Relaxed);
    input
}

/// Fails if Ctrl-C was pressed. For loops of the command's own.
pub fn check() -> Result {
    if PRESSED.load(Relaxed) { Err(Failure::Interrupted) } else { Ok(()) }
}

/// Forgets a Ctrl-C that has been dealt with.
pub fn reset() {
    let guarded = guarded();
    PRESSED.store(false, Relaxed);
    guarded.cancellers.iter().for_each(Canceller::reset);
}
