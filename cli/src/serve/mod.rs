//! The viewer. One thread speaks HTTP, and hands each call of the API to the thread that owns the worlds.

mod api;
mod assets;
mod guard;
mod http;
mod queue;

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

pub use api::{Desk, Exhibit};

use crate::failure::{Failure, Result};
use crate::output::messages;

pub struct Server {
    listener: TcpListener,
    /// The longest that a call may take, its wait for others included.
    timeout: Duration,
}

fn cannot_serve(error: impl std::fmt::Display) -> Failure {
    Failure::Refused(format!("cannot start the server: {error}"))
}

impl Server {
    /// Port 0 is any that is free.
    pub fn bind(port: u16, timeout: Duration) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            Failure::Refused(format!(
                "cannot listen on port {port}: {error}\nhelp: without --port, a free one is taken"
            ))
        })?;
        Ok(Self { listener, timeout })
    }

    /// Prints the address, and answers calls until Ctrl-C.
    pub fn serve(self, desk: &mut Desk) -> Result {
        let (token, (caller, worker)) = (guard::Token::new().map_err(cannot_serve)?, queue::new());
        let address = format!("http://{}/{token}/", self.listener.local_addr().map_err(cannot_serve)?);
        http::spawn(self.listener, http::Site { token, caller, timeout: self.timeout }).map_err(cannot_serve)?;
        writeln!(std::io::stdout(), "{address}")?;
        messages::status(match desk.main.world.is_saved() {
            true => "open this address in a browser; Ctrl-C ends the server",
            false => "open this address in a browser; Ctrl-C ends the server, and without --out nothing is kept",
        });
        worker.work(desk);
        Ok(())
    }
}
