//! The threads on which a world works.

use std::thread::{Builder, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Error;

/// Room for the deepest plan.
const STACK: usize = 64 << 20;

/// They have ended when this has been dropped, so that a host can then unload the library.
pub(super) struct Threads {
    // Dropping the pool is what ends them, so it stands first.
    pub pool: ThreadPool,
    _handles: Handles,
}

struct Handles(Vec<JoinHandle<()>>);

impl Threads {
    pub fn start(count: usize) -> Result<Threads, Error> {
        let mut handles = Handles(vec![]);
        let builder = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|thread| {
            handles.0.push(Builder::new().name("whilom".into()).stack_size(STACK).spawn(|| thread.run())?);
            Ok(())
        });
        let pool = builder.build().map_err(|error| Error::request(format!("cannot start {count} threads: {error}")))?;
        Ok(Threads { pool, _handles: handles })
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        // A worker passes each panic on to the call whose work it was.
        self.0.drain(..).for_each(|handle| _ = handle.join());
    }
}
