//! Reads a world from another thread while it steps.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use whilom_storage::Store;

use super::{Home, World};
use crate::Options;
use crate::error::Error;
use crate::ledger::Ledger;

/// The store in which readers find a world's commits. It changes when the world is saved.
pub(super) type Outlet = Arc<Mutex<Arc<Store>>>;

/// Sees what a [`World`] has committed, from any thread, and never holds the world up.
///
/// ```
/// let mut world = whilom::World::from_text("event Beat(n: int); Beat(now) when true;", &Default::default())?;
/// let mut reader = world.reader()?;
/// let stepping = std::thread::spawn(move || world.step(1000));
/// let seen = reader.latest()?;
/// assert_eq!(seen.query("n = count { Beat(_) at _ }")?.value(0, 0), whilom::Value::Int(seen.now()));
/// stepping.join().unwrap()?;
/// assert_eq!(reader.latest()?.now(), 1000);
/// # Ok::<(), whilom::Error>(())
/// ```
#[derive(Debug)]
pub struct Reader {
    outlet: Outlet,
    options: Options,
    seen: Option<World>,
}

impl Reader {
    /// The world as of its latest commit, for reading only. It stays there until this is called again.
    ///
    /// A call that changes the world commits when it returns, and a long run about every second. Views and patterns
    /// that are defined here last until the world's program is revised.
    #[doc = example!("let mut reader = world.reader()?;", "world.step(1)?;", "assert_eq!(reader.latest()?.now(), 6);")]
    pub fn latest(&mut self) -> Result<&mut World, Error> {
        let store = self.outlet.lock().clone();
        let known = self.seen.take().filter(|world| Arc::ptr_eq(&world.chronicle.store, &store));
        let world = match known.map(World::refreshed).transpose()?.flatten() {
            Some(world) => world,
            None => World::of_store(store, Path::new("this world"), &self.options)?,
        };
        Ok(self.seen.insert(world))
    }
}

/// Another reader of the same world.
impl Clone for Reader {
    fn clone(&self) -> Reader {
        Reader { outlet: self.outlet.clone(), options: self.options.clone(), seen: None }
    }
}

impl World {
    /// A handle for reading this world from another thread while it steps.
    #[doc = example!(
        "let mut reader = world.reader()?;",
        r#"let asking = std::thread::spawn(move || reader.latest()?.query("Person(p)"));"#,
        "world.step(100)?;",
        "assert_eq!(asking.join().unwrap()?.len(), 2);",
    )]
    pub fn reader(&mut self) -> Result<Reader, Error> {
        self.on_pool(World::flush)?;
        let outlet = match &self.outlet {
            Some(outlet) => outlet.clone(),
            None => self.outlet.insert(Arc::new(Mutex::new(self.store_for_readers()?))).clone(),
        };
        Ok(Reader { outlet, options: self.options.clone().read_only(true), seen: None })
    }

    /// Readers open a file for themselves, so that none keeps its write lock once the world is closed.
    fn store_for_readers(&self) -> Result<Arc<Store>, Error> {
        match &self.home {
            Home::Writing(path) => Ok(Arc::new(Store::open_reader(path)?)),
            Home::Nowhere | Home::Reading(_) => Ok(self.chronicle.store.clone()),
        }
    }

    /// Tells the readers that the world has moved to another store.
    pub(super) fn renew_outlet(&mut self) -> Result<(), Error> {
        let Some(outlet) = self.outlet.clone() else { return Ok(()) };
        self.flush()?;
        *outlet.lock() = self.store_for_readers()?;
        Ok(())
    }

    /// A reader's world at its store's latest commit, unless that has another program.
    fn refreshed(mut self) -> Result<Option<World>, Error> {
        Ok(self.refresh()?.then_some(self))
    }

    /// Moves a world that is only read to the last tick that another process has committed to its file, unless that has
    /// another program.
    #[doc(hidden)]
    pub fn follow_writer(&mut self) -> Result<(), Error> {
        if matches!(self.home, Home::Reading(_)) && self.chronicle.store.read()?.head()? != self.chronicle.head {
            self.refresh()?;
        }
        Ok(())
    }

    /// Tells whether the program is still the same.
    fn refresh(&mut self) -> Result<bool, Error> {
        let (head, ledger) = Ledger::latest(&self.chronicle.store)?;
        if ledger.revisions() != self.ledger.revisions() {
            return Ok(false);
        }
        self.ledger = ledger;
        if std::mem::replace(&mut self.chronicle.head, head) != head {
            (self.machine, self.recalled) = (None, None);
            self.on_pool(|world| world.move_to([&world.program.clone(); 2], world.ledger.seed(), true))?;
        }
        Ok(true)
    }
}
