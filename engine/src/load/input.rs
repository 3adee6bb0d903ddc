//! Opens a data file as a stream of text, as often as it has to be read.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, Take};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use whilom_storage::gauge::Gauge;

use super::document::{Unlisted, is_document};
use super::encoding::{self, Transcoder};
use super::problem::Problem;

/// The most bytes taken from a pipe, which has to be held in memory.
const MAX_PIPED_BYTES: u64 = 1 << 30;
/// A gzip file may grow by this factor, beyond [`FREE_EXPANSION`] bytes. Real tables stay far under it.
const MAX_EXPANSION: u64 = 200;
const FREE_EXPANSION: u64 = 64 << 20;
/// How much of a text is looked at to tell whether it is one JSON list.
const DOCUMENT_HEAD_BYTES: u64 = 64 << 10;

const WORLD: &[u8] = b"redb\x1a\n";
const GZIP: &[u8] = b"\x1f\x8b";
/// Files that are taken for tables by mistake, by their first bytes.
const NOT_TEXT: [(&[u8], &str); 12] = [
    (WORLD, "a saved world"),
    (b"<?xml ", "XML"),
    (b"<!DOCTYPE html", "a web page"),
    (b"PK\x03\x04", "a zip archive or a workbook"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"PAR1\x15", "a Parquet file inside gzip"),
    (b"ARROW1\0\0", "an Arrow or Feather file"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ\0", "compressed with xz"),
    (b"BZh91AY", "compressed with bzip2"),
    (b"\xff\xfe\0\0", "UTF-32 text"),
];

pub(super) type Stream = Box<dyn Read + Send>;

pub(super) trait Seekable: Read + Seek + Send {}
impl<T: Read + Seek + Send> Seekable for T {}

/// Where a file's bytes come from.
pub(super) enum Input {
    File(PathBuf),
    Piped(Arc<[u8]>),
}

/// A file that reports how much of it has been read.
struct Gauged(File, Gauge);

impl Gauged {
    fn open(path: &Path) -> io::Result<Self> {
        let (file, name) = (File::open(path)?, path.file_name().unwrap_or_default().display());
        let gauge = Gauge::new(format_args!("loading {name}"), file.metadata()?.len(), "bytes");
        Ok(Self(file, gauge))
    }
}

impl Read for Gauged {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.add(count as u64))
    }
}

impl Seek for Gauged {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl Input {
    pub fn new(path: &Path) -> Result<Self, Problem> {
        let kind = path.metadata().map_err(unreadable)?.file_type();
        if kind.is_file() {
            return Ok(Self::File(path.into()));
        }
        if kind.is_dir() {
            return Err(Problem::new("it is a folder, not a file"));
        }
        let mut bytes = Vec::new();
        File::open(path).and_then(|pipe| pipe.take(MAX_PIPED_BYTES + 1).read_to_end(&mut bytes)).map_err(unreadable)?;
        if bytes.len() as u64 > MAX_PIPED_BYTES {
            return Err(Problem::new("it is a pipe that gives more than 1 GiB").help("save the data to a file"));
        }
        Ok(Self::Piped(bytes.into()))
    }

    /// The bytes as they are.
    pub fn bytes(&self) -> Result<Box<dyn Seekable>, Problem> {
        Ok(match self {
            Self::File(path) => Box::new(Gauged::open(path).map_err(unreadable)?),
            Self::Piped(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    /// The text as UTF-8. A file that shows no encoding is read as `encoding`, and UTF-8 is passed on unchecked.
    pub fn open(&self, encoding: &'static Encoding) -> Result<Stream, Problem> {
        let (mut head, mut rest) = split_head(self.bytes()?)?;
        if head.starts_with(GZIP) {
            (head, rest) = split_head(Box::new(Gunzip::new(Box::new(Cursor::new(head).chain(rest)))))?;
        }
        if let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| head.starts_with(magic)) {
            let help = match head.starts_with(WORLD) {
                true => "`whilom export` writes its history as tables",
                false => "save it as CSV, JSON Lines or Parquet",
            };
            return Err(Problem::new(format!("it is {what}")).help(help));
        }
        let encoding = encoding::evident(&head).unwrap_or(encoding);
        head.drain(..Encoding::for_bom(&head).map_or(0, |(_, length)| length));
        let bytes = Cursor::new(head).chain(rest);
        let mut text: Stream = if encoding == UTF_8 {
            Box::new(bytes)
        } else {
            Box::new(Transcoder::new(BufReader::new(bytes), encoding))
        };
        let mut head = Vec::new();
        text.by_ref().take(DOCUMENT_HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
        let (is_document, text) = (is_document(&head), Cursor::new(head).chain(text));
        Ok(if is_document { Box::new(Unlisted::new(BufReader::new(text))) } else { Box::new(text) })
    }
}

/// Enough bytes to tell what a file is, and the rest.
fn split_head(mut stream: Stream) -> Result<(Vec<u8>, Stream), Problem> {
    let mut head = Vec::new();
    stream.by_ref().take(16).read_to_end(&mut head).map_err(unreadable)?;
    Ok((head, stream))
}

pub(super) fn unreadable(error: io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::NotFound => Problem::new("there is no such file")
            .help("a `load` finds its file relative to the program, and `--load` relative to the current folder"),
        _ => Problem::new(format!("it cannot be read: {error}")),
    }
}

/// Unpacks gzip, and stops a file that grows out of all proportion.
struct Gunzip {
    /// Its `Take` counts the packed bytes.
    decoder: MultiGzDecoder<Take<Stream>>,
    unpacked: u64,
}

impl Gunzip {
    fn new(packed: Stream) -> Self {
        Self { decoder: MultiGzDecoder::new(packed.take(u64::MAX)), unpacked: 0 }
    }
}

impl Read for Gunzip {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let damaged = |error| io::Error::other(format!("its gzip data is damaged or cut short ({error})"));
        let count = self.decoder.read(into).map_err(damaged)?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > FREE_EXPANSION + MAX_EXPANSION * packed {
            let limit = format!("it unpacks to more than {MAX_EXPANSION} times its size, so unpack it first");
            return Err(io::Error::other(limit));
        }
        Ok(count)
    }
}
