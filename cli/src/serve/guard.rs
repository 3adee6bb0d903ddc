//! Who is answered. Any page in the user's browser can send requests to this machine, and any of its users can connect.

use std::fmt;

use hyper::header::{HOST, HeaderMap, ORIGIN};

/// A secret that is the first part of every path. So the pages' relative addresses carry it, and no cookie is needed,
/// which a browser would also send to every other port.
pub struct Token(String);

impl Token {
    pub fn new() -> Result<Self, getrandom::Error> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)?;
        Ok(Self(format!("{:032x}", u128::from_be_bytes(bytes))))
    }

    /// What follows the token in a path that begins with it. The time taken does not tell how much of it was right.
    pub fn admit<'p>(&self, path: &'p str) -> Option<&'p str> {
        let (given, rest) = path.strip_prefix('/')?.split_at_checked(self.0.len())?;
        let difference = given.bytes().zip(self.0.bytes()).fold(0, |all, (a, b)| std::hint::black_box(all | a ^ b));
        (difference == 0).then_some(rest)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// Refuses a request that reached us by another name, or that another site's page has sent. Any port is accepted in
/// `Host`, since a tunnel may change it.
pub fn check_sender(headers: &HeaderMap) -> Result<(), &'static str> {
    let hosts: Vec<_> = headers.get_all(HOST).iter().collect();
    let host = if let [only] = hosts[..] { only.to_str().unwrap_or("") } else { "" };
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    if !matches!(name, "127.0.0.1" | "localhost") || port.parse::<u16>().is_err() {
        return Err("`Host` must be 127.0.0.1 or localhost");
    }
    if headers.get_all(ORIGIN).iter().any(|origin| origin.as_bytes().strip_prefix(b"http://") != Some(host.as_bytes()))
    {
        return Err("`Origin` must be this server");
    }
    Ok(())
}
