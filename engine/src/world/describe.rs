//! What a world is made of.

use whilom_query::plan::Source;
use whilom_query::program::{Change, Domain, Kind, Look, Shape, TypeDef};
use whilom_query::value::{NONE, TypeId, word};
use whilom_storage::{Part, StreamInfo};

use super::{Home, World};
use crate::answer::Value;
use crate::error::Error;
use crate::exec::Scene;
use crate::table::Table;

/// A type that the program declares.
#[doc = example!(
    "let ask = &world.types()[1];",
    r#"assert_eq!((ask.kind, &*ask.declaration), ("event", "event Ask(who: Person);"));"#,
)]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TypeInfo {
    /// Its name.
    pub name: String,
    /// The word that declares it: `event`, `existent`, `domain`, `relation`, `table`, `affinity`, `view` or `pattern`.
    pub kind: &'static str,
    /// Each column's name and type.
    pub columns: Vec<(String, String)>,
    /// Its statement, as written.
    pub declaration: String,
    /// Whether it keeps only the present.
    pub transient: bool,
    /// Whether its first two columns are interchangeable.
    pub symmetric: bool,
    /// For the child of a domain, the column that names its owner.
    pub owner: Option<String>,
    /// For a domain, each summary field's name and kind: `population`, `total`, `bounds` or `shares`.
    pub summary: Vec<(String, &'static str)>,
    /// How it is drawn.
    #[doc(hidden)]
    pub look: Look,
}

/// The facts about a world's file.
#[doc = example!(
    "let Info { now, seed, parent, .. } = world.info()?;",
    "assert_eq!((now, seed, parent), (5, 0, None));",
)]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The version of the file format.
    pub format: u32,
    /// The semantics number under which its last tick ran.
    pub semantics: u32,
    /// Its seed.
    pub seed: u64,
    /// Its last tick.
    pub now: i64,
    /// The digest of its history through `now`.
    pub digest: u64,
    /// If it is a fork, the name of its parent's file.
    pub parent: Option<String>,
    /// If it is a fork, the last tick that it shares with its parent.
    pub forked_at: Option<i64>,
    /// The tick before which its chronicle is trimmed, if it is.
    pub trimmed_before: Option<i64>,
    /// The size of each type, in the program's order.
    pub types: Vec<TypeSize>,
}

/// How much the chronicle has of one type.
#[doc = example!(
    "let ask = &world.info()?.types[1];",
    r#"assert_eq!((&*ask.name, ask.rows), ("Ask", 2));"#,
)]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TypeSize {
    /// The type's name.
    pub name: String,
    /// One for each occurrence, start, update, end and expiry.
    pub rows: u64,
    /// The space that they take.
    pub bytes: u64,
}

/// The word that declares a type, unless the checker added it.
pub(super) fn keyword(def: &TypeDef) -> Option<&'static str> {
    match def.kind {
        _ if def.name.contains('.') => None,
        Kind::Event => Some("event"),
        Kind::Existent => Some("existent"),
        Kind::Relation(_) | Kind::Follower { .. } => Some("relation"),
        Kind::Table(_) => Some("table"),
        Kind::Affinity(_) => Some("affinity"),
        Kind::View(_) => Some("view"),
        Kind::Pattern(_) => Some("pattern"),
        _ => None,
    }
}

fn summary_fields(def: &TypeDef, domain: &Domain) -> Vec<(String, &'static str)> {
    let population = Some(&def.columns[domain.population]).filter(|it| !it.is_hidden());
    let fields = domain.fields.iter().map(|field| match field.shape {
        Shape::Total => (field.name.clone(), "total"),
        Shape::Bounds { .. } => (field.name.clone(), "bounds"),
        Shape::Shares { .. } => (field.name.clone(), "shares"),
    });
    population.map(|it| (it.name.clone(), "population")).into_iter().chain(fields).collect()
}

/// The name of the existent that a reference is to, in a scene that has the state of its type.
pub(super) fn label_in(scene: &Scene, value: &Value) -> Option<String> {
    let Value::Ref { of, id } = value else { return None };
    let (ty, texts) = (scene.program.find(of)?, &scene.program.vocabulary.texts);
    let columns = Some(scene.program.look(ty).label).filter(|columns| !columns.is_empty())?;
    let id = match &**id {
        Value::Int(int) => word::from_int(*int)?,
        other => texts.intern(&other.to_string()),
    };
    let find = |table: &Table| table.index(&[0]).matches(&[&[id]], 1).next().map(|it| table.rows().row(it.1 as usize));
    let ended = || find(scene.history.for_scan(scene, Source::Log(ty, Change::End), None).ok()??.table());
    let row = find(scene.state.table(ty)).or_else(ended)?;
    let words: Vec<_> = columns.into_iter().filter(|&at| row[at] != NONE).map(|at| texts.get(row[at])).collect();
    Some(words.join(" ")).filter(|label| !label.is_empty())
}

impl World {
    /// The types that the program declares, in order.
    #[doc = example!(r#"assert!(world.types().iter().map(|it| &it.name).eq(["Person", "Ask", "Tell", "Reply"]));"#)]
    pub fn types(&self) -> Vec<TypeInfo> {
        let describe = |(ty, def): (TypeId, &TypeDef)| {
            let domain = self.program.tree.domain(ty);
            let mut columns: Vec<_> =
                def.columns[..def.shown()].iter().map(|it| (it.name.clone(), self.program.type_name(it.ty))).collect();
            // Inside, an id is a reference to its own existent.
            if matches!(def.kind, Kind::Existent) {
                columns[0].1 = if def.columns[0].ty.is_interned() { "text" } else { "int" }.into();
            }
            Some(TypeInfo {
                name: def.name.clone(),
                kind: if domain.is_some() { "domain" } else { keyword(def)? },
                owner: self.program.tree.child(ty).map(|child| def.columns[child.column].name.clone()),
                summary: domain.map_or_else(Vec::new, |domain| summary_fields(def, domain)),
                transient: def.transient,
                symmetric: def.symmetric,
                look: self.program.look(ty),
                columns,
                declaration: self.program.sources.text(def.span).into(),
            })
        };
        self.program.type_ids().zip(&self.program.types).filter_map(describe).collect()
    }

    /// The facts about the world's file.
    #[doc = example!("assert_eq!(world.info()?.digest, world.fork(&Fork::at(5))?.info()?.digest);")]
    pub fn info(&mut self) -> Result<Info, Error> {
        if self.home == Home::Nowhere {
            self.commit(false)?;
        }
        let streams = self.chronicle.store.read()?.streams()?;
        let size = |def: &TypeDef| {
            let own = || streams.iter().filter(|it| it.stream.part == Part::Chronicle && it.stream.name == def.name);
            let total = |of: fn(&StreamInfo) -> u64| own().map(of).sum();
            TypeSize { name: def.name.clone(), rows: total(|it| it.rows), bytes: total(|it| it.bytes) }
        };
        Ok(Info {
            format: whilom_storage::FORMAT,
            semantics: self.ledger.semantics(self.now()),
            seed: self.ledger.seed(),
            now: self.now(),
            digest: self.chronicle.head.digest,
            parent: self.ledger.parent().map(|(name, _)| name.to_string()),
            forked_at: self.ledger.parent().map(|(_, tick)| tick),
            trimmed_before: self.chronicle.store.read()?.trimmed_before()?,
            types: self.recorded.types.iter().filter(|def| keyword(def).is_some()).map(size).collect(),
        })
    }

    /// The name of the existent that a reference is to: the `label` that a `show` statement gives it, or else its
    /// `name`, or its text features that are names, or its first.
    #[doc = example!(r#"assert_eq!(world.label(&Value::reference("Person", 2)).as_deref(), Some("Bo"));"#)]
    pub fn label(&mut self, value: &Value) -> Option<String> {
        self.labels(std::slice::from_ref(value), self.now()).pop()?
    }
}
