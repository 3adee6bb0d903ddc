//! What the shell and the viewer both ask of a world: lives, populations and places. All of it is put together from
//! ordinary queries, so it works for any program.

pub mod episodes;
pub mod facts;
pub mod phrases;
pub mod places;
pub mod population;
pub mod subject;

use whilom::{Answer, Phrase, TypeInfo, Value, World};

use crate::failure::{Failure, Result};
use crate::worlds;

/// A world as of a tick.
pub struct Lens<'w> {
    pub world: &'w mut World,
    pub tick: i64,
}

impl Lens<'_> {
    pub fn ask(&mut self, query: impl Into<Phrase>) -> Result<Answer> {
        worlds::ask(self.world, query, Some(self.tick))
    }

    /// Answers a query in which `$who` stands for a reference.
    pub fn ask_about(&mut self, who: &Value, query: String) -> Result<Answer> {
        self.ask(Phrase::new(query).with("who", who.clone()))
    }

    /// Whether a type has rows that last, and that can be read as of this tick.
    pub fn sees(&self, ty: &TypeInfo) -> bool {
        !phrases::is_event(ty) && (!ty.transient || self.tick == self.world.now())
    }

    /// The type of that name.
    pub fn ty(&self, name: &str) -> Result<TypeInfo> {
        let found = self.world.types().into_iter().find(|ty| ty.name == name);
        found.ok_or_else(|| Failure::Refused(format!("there is no type `{name}`")))
    }
}
