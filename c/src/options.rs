//! How a world is made or opened.

use std::ffi::{c_char, c_void};

use whilom::{Options, Value};

use crate::border::{Result, WhilomStatus, boxed, free, guard, null, string};
use crate::values::{NOTHING, Strings, WhilomValue};

/// The settings of a world. One may serve for several, and need not outlast them.
pub struct WhilomOptions(Options);

/// Answers an `extern fn`, on the thread that steps the world. It sets `*result` and returns true, or fails the tick by
/// returning false, with a text in `*result` if it has a message. That text is copied after it returns, so it must not
/// be on its stack. It must not throw or jump out.
pub type WhilomFunction = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        arguments: *const WhilomValue,
        count: usize,
        result: *mut WhilomValue,
    ) -> bool,
>;

struct Context(*mut c_void);

// SAFETY: it is only handed back to the host, on a thread from which the host has called.
unsafe impl Send for Context {}
unsafe impl Sync for Context {}

pub(crate) unsafe fn or_default(options: *const WhilomOptions) -> Options {
    unsafe { options.as_ref() }.map(|it| it.0.clone()).unwrap_or_default()
}

unsafe fn change(options: *mut WhilomOptions, with: impl FnOnce(Options) -> Result<Options>) -> WhilomStatus {
    guard(|| {
        let WhilomOptions(options) = unsafe { options.as_mut() }.ok_or_else(|| null("options"))?;
        *options = with(options.clone())?;
        Ok(())
    })
}

/// The default settings.
#[unsafe(no_mangle)]
pub extern "C" fn whilom_options_new() -> *mut WhilomOptions {
    boxed(WhilomOptions(Options::default()))
}

/// Frees settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_options_free(options: *mut WhilomOptions) {
    unsafe { free(options) }
}

/// The seed of every draw. It is 0 unless it is given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_options_seed(options: *mut WhilomOptions, seed: u64) -> WhilomStatus {
    unsafe { change(options, |it| Ok(it.seed(seed))) }
}

/// How many threads rules run on: all cores unless it is given. It never changes a result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_options_threads(options: *mut WhilomOptions, threads: usize) -> WhilomStatus {
    unsafe { change(options, |it| Ok(it.threads(threads))) }
}

/// Overrides a constant with an expression of its type. A text needs no quotes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_options_set(
    options: *mut WhilomOptions,
    name: *const c_char,
    value: *const c_char,
) -> WhilomStatus {
    unsafe { change(options, |it| Ok(it.set(string(name, "name")?, string(value, "value")?))) }
}

/// Swaps the file of a type's `load`, or adds one. For a saved world it appends rows that are later than now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_options_load(
    options: *mut WhilomOptions,
    type_name: *const c_char,
    path: *const c_char,
) -> WhilomStatus {
    unsafe { change(options, |it| Ok(it.load(string(type_name, "type_name")?, string(path, "path")?))) }
}

/// Whether a saved world refuses every change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_options_read_only(options: *mut WhilomOptions, read_only: bool) -> WhilomStatus {
    unsafe { change(options, |it| Ok(it.read_only(read_only))) }
}

/// Supplies an `extern fn`. `context` may be null, and must last as long as the worlds that use it and their forks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_options_function(
    options: *mut WhilomOptions,
    name: *const c_char,
    function: WhilomFunction,
    context: *mut c_void,
) -> WhilomStatus {
    let supply = |options: Options| {
        let (function, context) = (function.ok_or_else(|| null("function"))?, Context(context));
        Ok(options.function(unsafe { string(name, "name") }?, move |values: Vec<Value>| {
            let (mut strings, mut result, context) = (Strings::default(), NOTHING, &context);
            let arguments: Vec<WhilomValue> = values.iter().map(|it| strings.value(it)).collect();
            // SAFETY: the arguments and their strings outlast the call, and the reading of a result that points into them.
            let succeeded = unsafe { function(context.0, arguments.as_ptr(), arguments.len(), &mut result) };
            match unsafe { result.read() }.map_err(|failure| failure.1.replacen("error: ", "", 1))? {
                value if succeeded => Ok(value),
                Value::Text(message) => Err(message.to_string().into()),
                _ => Err("it returned false".into()),
            }
        }))
    };
    unsafe { change(options, supply) }
}
