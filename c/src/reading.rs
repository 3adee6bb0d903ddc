//! Questions, and the results that a host reads in place.

use std::ffi::{CString, c_char};

use whilom::{Answer, SiftOptions};

use crate::border::{Result, WhilomStatus, boxed, c_string, free, giving, refusal, string};
use crate::values::{Strings, WhilomParameter, WhilomValue, phrase};
use crate::world::{WHILOM_NOW, WhilomWorld, tick_in, with};

/// The rows of a query. It and its strings last until it is freed, whatever becomes of the world.
#[repr(C)]
pub struct WhilomAnswer {
    rows: usize,
    columns: usize,
    /// One for each column.
    names: *const *const c_char,
    /// Row by row: `values[row * columns + column]`.
    values: *const WhilomValue,
}

/// What C sees, and after it what that points to.
#[repr(C)]
pub(crate) struct Owned<T, Rest> {
    pub seen: T,
    pub rest: Rest,
}

type OwnedAnswer = Owned<WhilomAnswer, (Vec<*const c_char>, Vec<WhilomValue>, Strings)>;

fn laid_out(answer: &Answer) -> *mut WhilomAnswer {
    let mut strings = Strings::default();
    let names: Vec<_> = answer.columns().iter().map(|column| strings.keep(column.name())).collect();
    let values: Vec<_> = answer.rows().flatten().map(|value| strings.value(&value)).collect();
    let seen =
        WhilomAnswer { rows: answer.len(), columns: names.len(), names: names.as_ptr(), values: values.as_ptr() };
    boxed::<OwnedAnswer>(Owned { seen, rest: (names, values, strings) }).cast()
}

/// Answers a query as of a tick, or `WHILOM_NOW`. `parameters` may be null if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_query(
    world: *mut WhilomWorld,
    tick: i64,
    text: *const c_char,
    parameters: *const WhilomParameter,
    count: usize,
    answer: *mut *mut WhilomAnswer,
) -> WhilomStatus {
    unsafe {
        giving(answer, || {
            with(world, |it| Ok(laid_out(&it.query_at(phrase(text, parameters, count)?, tick_in(it, tick))?)))
        })
    }
}

/// Frees an answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_answer_free(answer: *mut WhilomAnswer) {
    unsafe { free(answer.cast::<OwnedAnswer>()) }
}

fn as_json(result: &impl serde::Serialize) -> Result<*mut c_char> {
    Ok(c_string(&serde_json::to_string(result).map_err(refusal)?).into_raw())
}

/// A pattern's first or best stories as of a tick, or `WHILOM_NOW`, as a JSON array of what `whilom sift --format json`
/// prints. `partial` lists those that are still open, and `about`, unless it is null, those in which someone of that
/// name or id takes part. A `limit` of `SIZE_MAX` lists all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_sift(
    world: *mut WhilomWorld,
    tick: i64,
    pattern: *const c_char,
    about: *const c_char,
    rank: bool,
    partial: bool,
    limit: usize,
    json: *mut *mut c_char,
) -> WhilomStatus {
    unsafe {
        giving(json, || {
            let options = SiftOptions::default().rank(rank).partial(partial).limit(limit);
            let options = if about.is_null() { options } else { options.about(string(about, "about")?) };
            with(world, |it| as_json(&it.sift(string(pattern, "pattern")?, &options.at(tick_in(it, tick)))?))
        })
    }
}

/// Explains a fact as of a tick, or `WHILOM_NOW`, so many facts deep, as `whilom why --format json` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_why(
    world: *mut WhilomWorld,
    tick: i64,
    fact: *const c_char,
    parameters: *const WhilomParameter,
    count: usize,
    depth: usize,
    json: *mut *mut c_char,
) -> WhilomStatus {
    let tick = Some(tick).filter(|&tick| tick != WHILOM_NOW);
    unsafe { giving(json, || with(world, |it| as_json(&it.why(phrase(fact, parameters, count)?, tick, depth)?))) }
}

/// The warnings since the last call of this, as one string, which is empty if there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_warnings(world: *mut WhilomWorld, report: *mut *mut c_char) -> WhilomStatus {
    let joined = |all: Vec<whilom::Warning>| all.iter().map(|warning| format!("{warning}\n")).collect::<String>();
    unsafe { giving(report, || with(world, |it| Ok(c_string(&joined(it.take_warnings())).into_raw()))) }
}

/// Frees a string that whilom_sift(), whilom_why() or whilom_warnings() gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_string_free(string: *mut c_char) {
    // SAFETY: it came from `into_raw`.
    drop((!string.is_null()).then(|| unsafe { CString::from_raw(string) }));
}
