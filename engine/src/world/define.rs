//! Adds statements to a world that has begun.

use std::path::Path;
use std::sync::Arc;

use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::{Kind, Program, TypeDef};
use whilom_query::source::Source;

use super::fit::refuse_former_names;
use super::open::{source_file, warnings_of};
use super::{Home, World};
use crate::Phrase;
use crate::error::{Error, ErrorKind};
use crate::ledger::{NewFiles, Record, source_records};

/// What a view or pattern means, to tell whether a new clause or `def` has changed it.
fn meaning(program: &Program, def: &TypeDef) -> String {
    match &def.kind {
        Kind::Pattern(index) => format!("{:?}", program.patterns[*index]),
        kind => format!("{kind:?}"),
    }
}

/// Whether a revision can change what happens, and not only what is seen of it.
fn is_causal(old: &Program, new: &Program) -> bool {
    let causes = |it: &Program| {
        format!("{:?}", (&it.rules, &it.invariants, &it.loads, &it.tree.refinements, &it.tree.keeps, it.tree.budget))
    };
    new.types[old.types.len()..].iter().any(|def| !def.is_derived()) || causes(old) != causes(new)
}

impl World {
    /// Adds statements to the program.
    ///
    /// A view or pattern covers the whole history, and like a `def`, `fn` or constant it lasts only while the world is
    /// open. Types and rules take effect from the next tick, and are recorded with all that was defined before them.
    ///
    /// ```
    /// let mut world = whilom::World::from_text("relation Lit(n: int); start Lit(now) for 2 when true;", &Default::default())?;
    /// world.step(5)?;
    /// world.define("view Even(n) when Lit(n), n % 2 == 0;")?;
    /// assert_eq!(world.query("Even(n) at 3")?.value(0, 0), whilom::Value::Int(2));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn define(&mut self, statements: &str) -> Result<(), Error> {
        self.define_source(Source { name: "<statement>".into(), text: statements.into() })
    }

    /// The same for the statements in a file.
    #[doc = example!(files:
        r#"std::fs::write(folder.join("more.wh"), "view Asked(p) when Ask(p) at _;")?;"#,
        r#"world.define_file(folder.join("more.wh"))?;"#,
        r#"assert_eq!(world.query("Asked(p)")?.len(), 2);"#,
    )]
    pub fn define_file(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.define_source(source_file(path.as_ref())?)
    }

    fn define_source(&mut self, mut source: Source) -> Result<(), Error> {
        // The ledger finds a source by its name.
        let is_taken =
            |name: &str| self.ledger.has_file(name) || self.program.sources.0.iter().any(|it| *it.name == *name);
        let mut names =
            (1..).map(|nth| if nth == 1 { source.name.to_string() } else { format!("{} ({nth})", source.name) });
        source.name = names.find(|name| !is_taken(name)).expect("the names go on").into();
        let (mut sources, mut files) = self.unrecorded.clone();
        sources.push(source);
        self.on_pool(|world| {
            let texts = world.program.vocabulary.texts.clone();
            let program = Arc::new(world.ledger.compile(world.ledger.records().len(), &sources, &mut files, texts)?);
            let (is_causal, warnings) =
                (is_causal(&world.program, &program), warnings_of(&program, world.program.sources.0.len()));
            if is_causal && world.has_not_begun() {
                return world.begin_again(sources, files);
            }
            world.refuse_rewriting(&program)?;
            if is_causal {
                world.begin_change()?;
                world.revise(source_records(sources, files).collect())?;
                world.make_durable()?;
            } else {
                refuse_former_names(&world.ledger, &world.recorded, &program)?;
                world.redefine(program, (sources, files))?;
            }
            world.warnings.extend(warnings);
            Ok(())
        })
    }

    /// Whether it could be made again from a longer program with nothing lost.
    fn has_not_begun(&self) -> bool {
        let is_unseen = self.home == Home::Nowhere && self.chronicle.taps.is_empty();
        is_unseen && self.now() == 0 && self.ledger.through(-1).len() == self.ledger.records().len()
    }

    fn begin_again(&mut self, further: Vec<Source>, mut files: NewFiles) -> Result<(), Error> {
        let mut sources = vec![];
        for (_, record) in self.ledger.records() {
            match record {
                Record::File(name, text) => _ = files.insert(name.clone(), text.clone()),
                Record::Source(name) => sources
                    .extend(files.remove(name).map(|text| Source { name: name.as_str().into(), text: text.into() })),
                _ => {}
            }
        }
        let mut world = World::create([sources, further].concat(), files, &self.options)?;
        world.meter.cancelled = self.meter.cancelled.clone();
        (world.outlet, world.keeping.retained) = (self.outlet.take(), self.keeping.retained);
        *self = world;
        self.renew_outlet()
    }

    /// Refuses what would change recorded history.
    fn refuse_rewriting(&self, new: &Program) -> Result<(), Error> {
        let Some(at) = self.first_altered(new).filter(|&at| at < self.recorded.types.len()) else { return Ok(()) };
        let def = &self.program.types[at];
        let message = format!("`{}` is part of this world's history, so what it means cannot be changed", def.name);
        let refusal = Diagnostic::error(def.span, message).help("define a view of another name that reads it");
        Err(Error::placed(ErrorKind::Program, &new.sources, refusal))
    }

    /// The position of the first type to which a new program gives another meaning.
    fn first_altered(&self, new: &Program) -> Option<usize> {
        let old = &*self.program;
        (0..old.types.len())
            .find(|&at| new.types.get(at).is_none_or(|def| meaning(old, &old.types[at]) != meaning(new, def)))
    }

    /// Moves to a program that has the ledger's and these sources, and gives its new views and patterns their history.
    pub(super) fn redefine(&mut self, program: Arc<Program>, unrecorded: (Vec<Source>, NewFiles)) -> Result<(), Error> {
        let mut twin = program.clone();
        if self.crew.has_peers() {
            let (records, mut files) = (self.ledger.records().len(), unrecorded.1.clone());
            twin = Arc::new(self.ledger.compile(records, &unrecorded.0, &mut files, Arc::default())?);
        }
        self.move_to([&program, &twin], self.ledger.seed(), self.first_altered(&program).is_some())?;
        self.unrecorded = unrecorded;
        Ok(())
    }

    /// An input that needs a definition which the ledger lacks has that recorded first.
    pub(super) fn record_input(&mut self, input: &Phrase) -> Result<(), Error> {
        if !self.unrecorded.0.is_empty() && input.as_input(&self.recorded).is_err() {
            let (sources, files) = self.unrecorded.clone();
            self.revise(source_records(sources, files).collect())?;
        }
        self.ledger.add(self.now(), Record::Input(input.clone()));
        Ok(())
    }
}
