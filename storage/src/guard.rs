//! Turns faults and redb's panics into errors.
//!
//! redb trusts the pages that it reads, and may panic on a damaged one. Every call into it runs under [`guard`].

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use crate::error::{Error, Fault, Section};

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and reports its fault or panic against `section` of the file.
pub(crate) fn guard<T>(path: &Path, section: Section, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Error> {
    catch(work).map_err(|fault| fault.at(path, section))
}

/// Runs `work`, and takes a panic as a sign of a damaged page.
pub(crate) fn catch<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_panic(work).unwrap_or(Err(Fault::BAD_PAGE))
}

/// Runs a decoder that may panic on damaged bytes. If it does, there is no result and nothing is printed.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    silence_guarded_panics();
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    outcome.ok()
}

/// A caught panic would still print itself. All other panics go on to the hook that was there before.
fn silence_guarded_panics() {
    static HOOK: Once = Once::new();
    // The hook cannot be changed while a panic unwinds.
    if std::thread::panicking() {
        return;
    }
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                previous(info);
            }
        }));
    });
}
