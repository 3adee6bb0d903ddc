//! Where calls come in: every failure becomes a status and a report, and no panic gets out.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use whilom::ErrorKind;

/// How a call ended: one of the constants from `WHILOM_OK` to `WHILOM_PANIC`.
pub type WhilomStatus = i32;

/// It succeeded.
pub const WHILOM_OK: WhilomStatus = 0;
/// A program, query or input is wrong as written.
pub const WHILOM_PROGRAM: WhilomStatus = 1;
/// A data file cannot be read.
pub const WHILOM_DATA: WhilomStatus = 2;
/// A tick or query failed as it ran. The world stays as of the last tick that finished.
pub const WHILOM_RUN: WhilomStatus = 3;
/// A world's file cannot be read or written.
pub const WHILOM_STORAGE: WhilomStatus = 4;
/// The call asks for something that cannot be, or has a null pointer or a string that is not UTF-8.
pub const WHILOM_REQUEST: WhilomStatus = 5;
/// whilom_cancel() stopped it.
pub const WHILOM_CANCELLED: WhilomStatus = 6;
/// A bug in Whilom. The world can only be closed, and its file holds whole ticks.
pub const WHILOM_PANIC: WhilomStatus = 7;

#[derive(Debug)]
pub(crate) struct Failure(pub WhilomStatus, pub String);

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) fn refusal(message: impl std::fmt::Display) -> Failure {
    Failure(WHILOM_REQUEST, format!("error: {message}"))
}

impl From<whilom::Error> for Failure {
    fn from(error: whilom::Error) -> Failure {
        let status = match error.kind() {
            ErrorKind::Program => WHILOM_PROGRAM,
            ErrorKind::Data => WHILOM_DATA,
            ErrorKind::Run => WHILOM_RUN,
            ErrorKind::Storage => WHILOM_STORAGE,
            ErrorKind::Cancelled => WHILOM_CANCELLED,
            _ => WHILOM_REQUEST,
        };
        Failure(status, error.to_string())
    }
}

thread_local! {
    static REPORT: RefCell<CString> = RefCell::default();
}

/// The report of this thread's last call that failed. It is never null, and lasts until another fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn whilom_error() -> *const c_char {
    REPORT.try_with(|report| report.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn whilom_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> WhilomStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure(WHILOM_PANIC, format!("error: a bug in Whilom: {}", cause.unwrap_or("a panic"))))
    });
    let Err(Failure(status, report)) = outcome else { return WHILOM_OK };
    // A host may call while its thread ends, when there is nowhere left to keep a report.
    _ = REPORT.try_with(|kept| kept.replace(c_string(&report)));
    status
}

/// The same for a function that makes something, which is null if it fails.
pub(crate) unsafe fn giving<T>(out: *mut *mut T, body: impl FnOnce() -> Result<*mut T>) -> WhilomStatus {
    guard(|| {
        if out.is_null() {
            return Err(refusal("the place for the result is null"));
        }
        // SAFETY: a pointer that is not null is valid, though what it points to may not be initialised.
        unsafe { out.write(std::ptr::null_mut()) };
        body().map(|made| unsafe { out.write(made) })
    })
}

pub(crate) fn boxed<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

/// Drops what [`boxed`] gave.
pub(crate) unsafe fn free<T>(pointer: *mut T) {
    guard(|| {
        // SAFETY: the host gives back what it was given, once.
        drop((!pointer.is_null()).then(|| unsafe { Box::from_raw(pointer) }));
        Ok(())
    });
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

pub(crate) fn null(what: &str) -> Failure {
    refusal(format!("`{what}` is null"))
}

pub(crate) unsafe fn string<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    if pointer.is_null() {
        return Err(null(what));
    }
    // SAFETY: a string that is not null ends with a zero.
    utf8(unsafe { CStr::from_ptr(pointer) }.to_bytes(), what)
}

pub(crate) fn utf8<'a>(bytes: &'a [u8], what: &str) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|cause| refusal(format!("`{what}` is not UTF-8 from byte {}", cause.valid_up_to())))
}

pub(crate) unsafe fn items<'a, T>(pointer: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(what)),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(refusal(format!("`{what}` cannot be {count} long"))),
        // SAFETY: the host has that many.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}
