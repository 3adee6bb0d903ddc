//! Finds how a file's text is encoded, and turns it into UTF-8.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The text of a whole file in UTF-8, UTF-16 or Windows-1252, without its byte-order mark.
pub fn decode_text(bytes: &[u8]) -> Result<String, String> {
    let encoding = match evident(bytes) {
        Some(encoding) => encoding,
        None if str::from_utf8(bytes).is_ok() => UTF_8,
        None if Survey::default().with(bytes).is_western() => WINDOWS_1252,
        None => return Err("its text is not UTF-8, UTF-16 or Windows-1252: save it as UTF-8".into()),
    };
    match encoding.decode_with_bom_removal(bytes) {
        (text, false) => Ok(text.into_owned()),
        (_, true) => Err(malformed(encoding)),
    }
}

/// A stream in which UTF-16 has become UTF-8. It waits for no more bytes than the first that come.
pub fn unicode_stream<'s>(mut stream: impl BufRead + 's) -> io::Result<Box<dyn BufRead + 's>> {
    Ok(match evident(stream.fill_buf()?) {
        Some(encoding) => Box::new(io::BufReader::new(Transcoder::new(stream, encoding))),
        None => Box::new(stream),
    })
}

/// The encoding that a file's first bytes show: by a byte-order mark, or by the zeros of Latin letters in UTF-16.
pub(super) fn evident(head: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_bom(head).map(|(encoding, _)| encoding).or(match head {
        [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
        _ => None,
    })
}

fn malformed(encoding: &'static Encoding) -> String {
    format!("it has bytes that are not {} text", encoding.name())
}

/// What the bytes above ASCII say of a text that is not UTF-8. Any bytes decode as Windows-1252, so without this a
/// Cyrillic or Japanese file, or a UTF-8 one with a damaged line, would turn to nonsense in silence.
#[derive(Clone, Copy, Default)]
pub(super) struct Survey {
    high: usize,
    /// Those that Western text would hardly have.
    unlikely: usize,
}

impl Survey {
    /// Takes in more whole lines.
    pub fn with(mut self, bytes: &[u8]) -> Self {
        for run in bytes.split(u8::is_ascii).filter(|run| !run.is_empty()) {
            let unassigned = run.iter().any(|byte| matches!(byte, 0x81 | 0x83 | 0x8d | 0x8f | 0x90 | 0x9d));
            self.high += run.len();
            if run.len() >= 4 || unassigned || str::from_utf8(run).is_ok() {
                self.unlikely += run.len();
            }
        }
        self.unlikely += bytes.windows(3).filter(|&three| is_misplaced(three)).count();
        self
    }

    pub fn is_western(self) -> bool {
        self.unlikely * 10 <= self.high
    }
}

/// A sign such as `³` inside a word, as Polish has in Windows-1250, or `Ž` after a small letter, as a Mac has for `é`.
fn is_misplaced(three: &[u8]) -> bool {
    let is_letter = |byte: u8| byte.is_ascii_alphabetic() || byte >= 0xc0;
    match *three {
        [before, 0x87..=0x89 | 0x98 | 0xa5 | 0xaf | 0xb3 | 0xb9 | 0xbe | 0xbf, after] => {
            is_letter(before) && is_letter(after)
        }
        [before, 0x8a | 0x8c | 0x8e | 0x9f, _] => before.is_ascii_lowercase(),
        _ => false,
    }
}

/// Reads another encoding as UTF-8.
pub(super) struct Transcoder<R> {
    source: R,
    decoder: Decoder,
    decoded: io::Cursor<Vec<u8>>,
    finished: bool,
}

impl<R: BufRead> Transcoder<R> {
    pub fn new(source: R, encoding: &'static Encoding) -> Self {
        let decoder = encoding.new_decoder_with_bom_removal();
        Self { source, decoder, decoded: io::Cursor::default(), finished: false }
    }

    fn decode_more(&mut self) -> io::Result<()> {
        let bytes = self.source.fill_buf()?;
        self.finished = bytes.is_empty();
        self.decoded.set_position(0);
        let text = self.decoded.get_mut();
        text.resize(3 * bytes.len() + 16, 0);
        let (result, read, written) = self.decoder.decode_to_utf8_without_replacement(bytes, text, self.finished);
        text.truncate(written);
        self.source.consume(read);
        match result {
            DecoderResult::Malformed(..) => Err(io::Error::other(malformed(self.decoder.encoding()))),
            _ => Ok(()),
        }
    }
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty() && !self.finished {
            self.decode_more()?;
        }
        self.decoded.read(into)
    }
}
