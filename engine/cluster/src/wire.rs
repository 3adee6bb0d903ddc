//! A connection as timely sees it, which never fails.
//!
//! Timely's threads panic at any error, and poison its workers. So this hands over whole messages only, and makes a
//! broken connection look like a peer's orderly end. The workers learn the truth from [`Health`].

use std::io::{self, BufReader, Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;

use timely::communication::allocator::zero_copy::stream::Stream;

use crate::health::Health;

/// Timely's header is six big-endian words. The fifth is the length of the message, and 0 ends the stream.
const HEADER: usize = 48;
const LENGTH_AT: usize = 32;

pub(crate) struct Wire {
    socket: BufReader<TcpStream>,
    peer: usize,
    health: Arc<Health>,
    message: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl Wire {
    pub fn new(socket: TcpStream, peer: usize, health: Arc<Health>) -> Wire {
        Wire { socket: BufReader::new(socket), peer, health, message: Cursor::default(), has_ended: false }
    }

    fn read_message(&mut self) -> io::Result<Vec<u8>> {
        let mut message = vec![0; HEADER];
        self.socket.read_exact(&mut message)?;
        let length = message[LENGTH_AT..][..8].iter().fold(0, |length, &byte| length << 8 | u64::from(byte));
        let read = self.socket.by_ref().take(length).read_to_end(&mut message)?;
        if read as u64 == length { Ok(message) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.message.position() == self.message.get_ref().len() as u64 && !self.has_ended {
            let message = self.read_message().unwrap_or_else(|_| {
                self.health.lose(self.peer);
                vec![0; HEADER]
            });
            self.has_ended = message.len() == HEADER;
            self.message = Cursor::new(message);
        }
        self.message.read(buffer)
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.socket.get_mut().write_all(bytes).is_err() {
            self.health.lose(self.peer);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Wire {
    fn try_clone(&self) -> io::Result<Wire> {
        Ok(Wire::new(self.socket.get_ref().try_clone()?, self.peer, self.health.clone()))
    }

    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.get_ref().shutdown(how).or(Ok(()))
    }
}
