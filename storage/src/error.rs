//! What can go wrong: [`Error`] in the user's words, and the inner [`Fault`] that does not yet know its file.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{FORMAT, Part};

/// Why a world could not be opened, read or written.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is something else.
    #[error("{} is not a Whilom world", path.display())]
    NotAWorld {
        /// The file.
        path: PathBuf,
    },
    /// The file was written by a later release.
    #[error("{} has file format {found}, and this Whilom reads up to format {FORMAT}: upgrade Whilom", path.display())]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// Its format.
        found: u32,
    },
    /// The file does not hold what was written to it.
    #[error("{} is damaged in its {section}: {detail}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// Where the damage was met. There may be more elsewhere.
        section: Section,
        /// What was found.
        detail: String,
    },
    /// Another writer holds the file.
    #[error("{} is locked by another writer", path.display())]
    Locked {
        /// The file.
        path: PathBuf,
    },
    /// A new world would replace a file.
    #[error("{} already exists", path.display())]
    Exists {
        /// The file.
        path: PathBuf,
    },
    /// A reader was asked to write.
    #[error("{} is open for reading only", path.display())]
    ReadOnly {
        /// The file.
        path: PathBuf,
    },
    /// A batch broke the rules of its types. Nothing was written, and the store can still be used.
    #[error("cannot write to {}: {detail}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// The rule that was broken.
        detail: String,
    },
    /// The operating system refused or failed.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: Arc<io::Error>,
    },
}

/// A region of a world file that can be damaged on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// What holds the rest together: redb's header and pages, and the manifest.
    Structure,
    /// The ledger, which nothing can rebuild.
    Ledger,
    /// The chronicle, which can be rebuilt from the ledger.
    Chronicle,
    /// The snapshots, which can be rebuilt from the ledger.
    Snapshots,
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Section::Structure => "structure",
            Section::Ledger => "ledger",
            Section::Chronicle => "chronicle",
            Section::Snapshots => "snapshots",
        })
    }
}

impl From<Part> for Section {
    fn from(part: Part) -> Section {
        match part {
            Part::Ledger => Section::Ledger,
            Part::Chronicle => Section::Chronicle,
        }
    }
}

/// An [`Error`] without its file and section, which `guard` adds.
#[derive(Debug)]
pub(crate) enum Fault {
    NotAWorld,
    NewerFormat(u32),
    Damaged(&'static str),
    Locked,
    Exists,
    Io(io::Error),
}

impl Fault {
    pub const BAD_PAGE: Fault = Fault::Damaged("a page is not as it was written");

    pub fn at(self, path: &Path, section: Section) -> Error {
        let path = path.to_owned();
        match self {
            Fault::NotAWorld => Error::NotAWorld { path },
            Fault::NewerFormat(found) => Error::NewerFormat { path, found },
            Fault::Damaged(detail) => Error::Damaged { path, section, detail: detail.to_owned() },
            Fault::Locked => Error::Locked { path },
            Fault::Exists => Error::Exists { path },
            Fault::Io(cause) => Error::Io { path, cause: Arc::new(cause) },
        }
    }
}

/// Takes in every error of redb's, and `io::Error`.
impl<E: Into<redb::Error>> From<E> for Fault {
    fn from(error: E) -> Fault {
        use redb::Error::*;
        match error.into() {
            DatabaseAlreadyOpen | LockProtocolMismatch => Fault::Locked,
            Io(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Fault::Damaged("the file is cut short"),
            Io(cause) if cause.kind() == io::ErrorKind::InvalidData => Fault::Damaged("the header is not valid"),
            Io(cause) => Fault::Io(cause),
            Corrupted(_) | RepairAborted | UpgradeRequired(_) | LockPoisoned(_) => Fault::BAD_PAGE,
            TableDoesNotExist(_) | TableTypeMismatch(_) | TableIsMultimap(_) | TypeDefinitionChanged(_) => {
                Fault::Damaged("a table is missing")
            }
            other => Fault::Io(io::Error::other(other.to_string())),
        }
    }
}
