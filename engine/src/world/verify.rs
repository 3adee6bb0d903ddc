//! Checks a world without simulating it.

use super::World;
use super::copy::head_at;
use crate::error::Error;
use crate::ledger::Ledger;

impl World {
    /// Checks every stored byte against its checksum, and that the digests of the ticks chain to the world's.
    ///
    /// ```
    /// let mut world = whilom::World::from_text("event Beat(n: int); Beat(now) when true;", &Default::default())?;
    /// world.step(10)?;
    /// world.verify()?;
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn verify(&mut self) -> Result<(), Error> {
        self.on_pool(World::flush)?;
        let store = &self.chronicle.store;
        store.verify()?;
        // A writer may have gone on since the world was opened, and it is the file that is judged.
        let (ledger, reading) = (Ledger::latest(store)?.1, store.read()?);
        let (head, streams) = (reading.head()?, reading.streams()?);
        if head_at(&reading, head.now)? != head {
            return Err(Error::inconsistent("the digests of its ticks do not make its own digest"));
        }
        match ledger
            .loads()
            .find(|load| !streams.iter().any(|it| it.stream == load.stream() && it.last == load.last_tick))
        {
            Some(load) => {
                Err(Error::inconsistent(format!("its ledger lacks rows of `{}` that were loaded", load.type_name)))
            }
            None => Ok(()),
        }
    }
}
