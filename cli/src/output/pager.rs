//! Stdout for one result in the shell: it holds lines back until it knows whether they fit the screen.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

/// Lines that the prompt and the line that was typed take.
const MARGIN: usize = 2;

pub enum Pager {
    Holding {
        held: Vec<u8>,
        lines_left: usize,
    },
    Paging(Child),
    /// There is no pager to be had.
    Direct,
}

impl Pager {
    pub fn new(height: usize) -> Self {
        Self::Holding { held: Vec::new(), lines_left: height.saturating_sub(MARGIN) }
    }
}

/// Starts `$PAGER`, or `less`. An empty `$PAGER` means none.
fn spawn() -> Option<Child> {
    let pager = std::env::var("PAGER").unwrap_or_else(|_| "less".into());
    let mut words = pager.split_whitespace();
    let mut command = Command::new(words.next()?);
    if std::env::var_os("LESS").is_none() {
        // Show colours, leave the page on the screen, quit on Ctrl-C, and say how to leave.
        command.env("LESS", "FRXKPs?e(end):more?pB (%pB\\%)..\\: space goes on, q stops");
    }
    command.args(words).env("LESSCHARSET", "utf-8").stdin(Stdio::piped()).spawn().ok()
}

impl Write for Pager {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Holding { held, lines_left } => {
                held.extend(bytes);
                match lines_left.checked_sub(bytes.iter().filter(|&&byte| byte == b'\n').count()) {
                    Some(left) => *lines_left = left,
                    None => {
                        let held = std::mem::take(held);
                        *self = spawn().map_or(Self::Direct, Self::Paging);
                        self.write_all(&held)?;
                    }
                }
                Ok(bytes.len())
            }
            Self::Paging(child) => child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write(bytes),
            Self::Direct => io::stdout().write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Self::Holding { held, .. } = self {
            io::stdout().write_all(&std::mem::take(held))?;
        }
        io::stdout().flush()
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        if let Self::Paging(child) = self {
            // Waiting closes its input first. However it ends, the shell goes on.
            let _ = child.wait();
        }
    }
}
