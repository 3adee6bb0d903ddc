//! Making, running and closing a world.

use std::ffi::c_char;
use std::sync::{Mutex, TryLockError};

use whilom::{Canceller, Fork, World};

use crate::border::{Failure, Result, WHILOM_PANIC, WhilomStatus, boxed, giving, guard, null, refusal, string};
use crate::options::{WhilomOptions, or_default};
use crate::values::{WhilomParameter, phrase};

/// A program and its history.
pub struct WhilomWorld {
    world: Mutex<World>,
    canceller: Canceller,
}

/// Stands for a world's last tick.
pub const WHILOM_NOW: i64 = -1;

pub(crate) fn tick_in(world: &World, tick: i64) -> i64 {
    if tick == WHILOM_NOW { world.now() } else { tick }
}

fn handle(world: World) -> *mut WhilomWorld {
    boxed(WhilomWorld { canceller: world.canceller(), world: Mutex::new(world) })
}

fn busy() -> Failure {
    refusal("the world is busy with another call")
}

pub(crate) unsafe fn with<T>(world: *mut WhilomWorld, work: impl FnOnce(&mut World) -> Result<T>) -> Result<T> {
    match unsafe { world.as_ref() }.ok_or_else(|| null("world"))?.world.try_lock() {
        Ok(mut world) => work(&mut world),
        Err(TryLockError::WouldBlock) => Err(busy()),
        Err(TryLockError::Poisoned(_)) => {
            Err(Failure(WHILOM_PANIC, "error: this world has met a bug in Whilom, and can only be closed".into()))
        }
    }
}

/// Compiles a program's text, reads its data and runs tick 0. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_from_text(
    program: *const c_char,
    options: *const WhilomOptions,
    world: *mut *mut WhilomWorld,
) -> WhilomStatus {
    unsafe { giving(world, || Ok(handle(World::from_text(string(program, "program")?, &or_default(options))?))) }
}

/// The same for a program's file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_from_file(
    path: *const c_char,
    options: *const WhilomOptions,
    world: *mut *mut WhilomWorld,
) -> WhilomStatus {
    unsafe { giving(world, || Ok(handle(World::from_file(string(path, "path")?, &or_default(options))?))) }
}

/// Opens a saved world, which goes on in its file. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_open(
    path: *const c_char,
    options: *const WhilomOptions,
    world: *mut *mut WhilomWorld,
) -> WhilomStatus {
    unsafe { giving(world, || Ok(handle(World::open(string(path, "path")?, &or_default(options))?))) }
}

/// A new world with the same history through a tick, or `WHILOM_NOW`, and the same functions. It has no file yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_fork(world: *mut WhilomWorld, tick: i64, fork: *mut *mut WhilomWorld) -> WhilomStatus {
    unsafe { giving(fork, || with(world, |it| Ok(handle(it.fork(&Fork::at(tick_in(it, tick)))?)))) }
}

/// Moves a world that has no file into one. From then on each change is on the disk when its call returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_save(world: *mut WhilomWorld, path: *const c_char, replace: bool) -> WhilomStatus {
    guard(|| unsafe { with(world, |it| Ok(it.save(string(path, "path")?, replace)?)) })
}

/// Closes a world and frees it, even if its last snapshot cannot be written. Only a busy world is left open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_close(world: *mut WhilomWorld) -> WhilomStatus {
    guard(|| {
        let Some(open) = (unsafe { world.as_ref() }) else { return Ok(()) };
        if matches!(open.world.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(busy());
        }
        // SAFETY: it came from `handle`, and no call is using it.
        match unsafe { Box::from_raw(world) }.world.into_inner() {
            Ok(world) => Ok(world.close()?),
            Err(poisoned) => {
                // A world writes nothing if it is dropped by a panic, and this one may be half way through a tick.
                _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || {
                    let _dropped = poisoned;
                    std::panic::resume_unwind(Box::new(()))
                }));
                Ok(())
            }
        }
    })
}

/// The last tick that has finished, or -1 if the world is null or busy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_now(world: *mut WhilomWorld) -> i64 {
    unsafe { tick_of(world, |it| Some(it.now())) }
}

/// The last tick in which a loaded row occurs, starts or ends, or -1 if there is none or the world is null or busy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_last_loaded_tick(world: *mut WhilomWorld) -> i64 {
    unsafe { tick_of(world, World::last_loaded_tick) }
}

unsafe fn tick_of(world: *mut WhilomWorld, read: fn(&World) -> Option<i64>) -> i64 {
    let mut found = None;
    guard(|| unsafe { with(world, |it| Ok(read(it))) }.map(|tick| found = tick));
    found.unwrap_or(-1)
}

/// Runs this many more ticks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_step(world: *mut WhilomWorld, ticks: i64) -> WhilomStatus {
    guard(|| unsafe { with(world, |it| Ok(it.step(ticks)?)) })
}

/// Gives an input, `HEADS [when BODY]`, which takes effect in the next tick. `parameters` may be null if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_input(
    world: *mut WhilomWorld,
    text: *const c_char,
    parameters: *const WhilomParameter,
    count: usize,
) -> WhilomStatus {
    guard(|| unsafe { with(world, |it| Ok(it.input(phrase(text, parameters, count)?)?)) })
}

/// Adds statements to the program. A view or pattern covers the whole history.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_define(world: *mut WhilomWorld, statements: *const c_char) -> WhilomStatus {
    guard(|| unsafe { with(world, |it| Ok(it.define(string(statements, "statements")?)?)) })
}

/// From any thread, makes the call that is running, or else the next, fail with `WHILOM_CANCELLED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_cancel(world: *mut WhilomWorld) {
    unsafe { world.as_ref() }.iter().for_each(|it| it.canceller.cancel());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::border::{WHILOM_OK, whilom_error};

    /// No input is known to make a world panic, so C cannot test this.
    #[test]
    fn a_panic_becomes_a_status_and_its_world_can_only_be_closed() {
        let world = handle(World::from_text("", &Default::default()).unwrap());
        unsafe {
            assert_eq!(guard(|| with(world, |_| panic!("slot {} is free", 3))), WHILOM_PANIC);
            assert_eq!(string(whilom_error(), "").unwrap(), "error: a bug in Whilom: slot 3 is free");
            assert_eq!(whilom_step(world, 1), WHILOM_PANIC);
            assert_eq!(whilom_close(world), WHILOM_OK);
        }
    }
}
