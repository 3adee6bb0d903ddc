//! Writes a world's history to files that other programs read.

use std::path::{Path, PathBuf};

use whilom_query::plan::Reads;
use whilom_query::program::Change;
use whilom_query::value::{Base, Tick, TypeId};

use super::World;
use super::describe::keyword;
use crate::Export;
use crate::error::Error;
use crate::export::{Lives, Records};
use crate::load::closest;

impl World {
    /// Writes a file for each type into a folder, which is made if it is missing, and gives each with its number of
    /// rows or edges. Beside tables goes `history.wh`, a program that loads them again.
    ///
    /// ```
    /// use whilom::{Export, ExportFormat, World};
    ///
    /// let mut world = World::from_text("event Beat(n: int); Beat(now * now) when true;", &Default::default())?;
    /// world.step(2)?;
    /// let folder = tempfile::tempdir()?;
    /// let written = world.export(&folder, &Export::new(ExportFormat::Csv))?;
    /// assert_eq!(std::fs::read_to_string(&written[0].0)?, "n,tick\n1,1\n4,2\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn export(&mut self, folder: impl AsRef<Path>, export: &Export) -> Result<Vec<(PathBuf, u64)>, Error> {
        let (types, tick, folder) = (self.exported(export)?, export.at.unwrap_or(self.now()), folder.as_ref());
        types.iter().try_for_each(|&ty| self.refuse_faulty(ty, tick))?;
        let lives = self.children_lives(&types, tick)?;
        self.with_scene(tick, &Reads::default(), None, |scene| export.write(Records(*scene, &lives), &types, folder))
    }

    /// The lifetimes of those of some types, and of the types that they name, that belong to a domain.
    fn children_lives(&mut self, types: &[TypeId], tick: Tick) -> Result<Lives, Error> {
        let program = self.program.clone();
        let is_named = |ty: TypeId| {
            let mut columns = types.iter().flat_map(|&it| &program.ty(it).columns);
            columns.any(|column| matches!(column.ty.base, Base::Ref { of, .. } if of == ty))
        };
        let children = program.type_ids().filter(|&ty| program.tree.child(ty).is_some() && !program.ty(ty).transient);
        let lives = children.filter(|&ty| is_named(ty)).map(|ty| {
            let columns: Vec<String> = (0..program.ty(ty).shown()).map(|at| format!("c{at}")).collect();
            let query = format!("{}({}) during (s, e)", program.ty(ty).name, columns.join(", "));
            Ok((ty, self.query_at(&query, tick)?.into_words()))
        });
        lives.collect()
    }

    fn exported(&self, export: &Export) -> Result<Vec<TypeId>, Error> {
        let program = &self.program;
        let declared = || program.type_ids().filter(|&ty| keyword(program.ty(ty)).is_some());
        for name in &export.types {
            let Some(ty) = declared().find(|&ty| program.ty(ty).name == *name) else {
                let close = closest(name, declared().map(|ty| &*program.ty(ty).name));
                let help = close.map_or(String::new(), |close| format!("\nhelp: did you mean `{close}`?"));
                return Err(Error::request(format!("there is no type `{name}`{help}")));
            };
            if program.ty(ty).transient {
                return Err(Error::request(format!("`{name}` is transient, so it has no history to export")));
            }
        }
        let is_wanted = |&ty: &TypeId| match export.types.is_empty() {
            true => export.suits(program.ty(ty)),
            false => export.types.contains(&program.ty(ty).name),
        };
        let types: Vec<TypeId> = declared().filter(is_wanted).collect();
        if types.is_empty() {
            let graphs = "a graph needs a type that has two references, or one that is asked for by name";
            return Err(Error::request(format!("the world has no type to export in this format\nhelp: {graphs}")));
        }
        Ok(types)
    }

    /// Fails as a query would, if a view or pattern has had an error.
    fn refuse_faulty(&mut self, ty: TypeId, tick: Tick) -> Result<(), Error> {
        let Some(faults) = self.program.ty(ty).faults else { return Ok(()) };
        let first = self.with_scene(tick, &Reads::default(), None, |scene| {
            Ok(scene.chronicle.read(scene.program, faults, Change::Start, 0..=tick)?.ticks.first().copied())
        })?;
        let query = format!("{}()", self.program.ty(ty).name);
        first.map_or(Ok(()), |first| self.query_at(&query, first).map(drop))
    }
}
