//! Why a command stopped, what the user is told, and the exit code.

use std::io;

use whilom::ErrorKind;

use crate::output::messages;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// An error in a program, query, data file or world.
    World(whilom::Error),
    /// The same, found by the command itself.
    Refused(String),
    /// A wrong call.
    Usage(String),
    /// Two worlds differ, as the results have shown.
    Differs,
    /// Ctrl-C.
    Interrupted,
    /// Whoever read the results has gone, which is no error.
    ClosedPipe,
}

impl Failure {
    /// For an argument that only a world can judge, such as a date.
    pub fn bad_argument(flag: &str, error: &whilom::Error) -> Self {
        Self::about(flag, error, Self::Usage)
    }

    /// One of the library's plain errors, after the name of what it is about.
    pub fn about(what: &str, error: &whilom::Error, kind: fn(String) -> Self) -> Self {
        kind(format!("{what}: {}", error.message()))
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::World(_) | Self::Refused(_) | Self::Differs => 1,
            Self::Usage(_) => 2,
            Self::Interrupted => crate::interrupt::EXIT_CODE,
        }
    }

    /// Tells the user, on stderr.
    pub fn report(&self) {
        match self {
            Self::World(error) => messages::rendered(|colour| error.render(colour)),
            Self::Refused(text) | Self::Usage(text) => messages::error(text),
            Self::Interrupted => messages::plain("interrupted"),
            Self::Differs | Self::ClosedPipe => {}
        }
    }
}

impl From<whilom::Error> for Failure {
    fn from(error: whilom::Error) -> Self {
        if error.kind() == ErrorKind::Cancelled { Self::Interrupted } else { Self::World(error) }
    }
}

/// For errors in writing results. An error in any other file names that file, as [`Failure::Refused`].
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Refused(format!("cannot write the results: {error}")),
        }
    }
}
