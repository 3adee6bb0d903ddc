//! JSON objects, one to a line, on stdin and stdout.

use std::io::{self, BufRead, Read, Write};

use serde::Serialize;
use serde_json::{Map, Value as Json};

use crate::interrupt;

const LONGEST: u64 = 32 << 20;

pub type Object = Map<String, Json>;

/// The next line that is not empty, or what is wrong with it. Nothing at the end of the input.
pub fn read() -> io::Result<Option<Result<Object, String>>> {
    let (mut input, mut line) = (io::stdin().lock(), vec![]);
    loop {
        line.clear();
        if interrupt::while_idle(|| input.by_ref().take(LONGEST).read_until(b'\n', &mut line))? == 0 {
            return Ok(None);
        }
        if line.len() as u64 == LONGEST && !line.ends_with(b"\n") {
            interrupt::while_idle(|| input.skip_until(b'\n'))?;
            return Ok(Some(Err(format!("the line is too long: the limit is {} MiB", LONGEST >> 20))));
        }
        // .NET and PowerShell begin a stream with a byte order mark.
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if text.contains(&0) {
            return Ok(Some(Err("the line has zero bytes, as UTF-16 does: requests are UTF-8".into())));
        }
        if !text.is_empty() {
            return Ok(Some(
                serde_json::from_slice(text).map_err(|cause| format!("the line is not a JSON object: {cause}")),
            ));
        }
    }
}

/// Writes a line at once, since the host is waiting for it.
pub fn write(object: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    serde_json::to_writer(&mut out, object)?;
    out.write_all(b"\n")?;
    out.flush()
}
