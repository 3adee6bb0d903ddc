//! What the command and its shell need beyond running and asking.

use std::path::Path;
use std::sync::Arc;

use whilom_query::plan::Reads;
use whilom_query::program::{Change, Kind};
use whilom_query::source::Source;
use whilom_query::syntax::token::tokens;
use whilom_query::value::TypeId;
use whilom_storage::{Head, Store};

use super::describe::label_in;
use super::open::{compile_new, source_file};
use super::{Home, World};
use crate::error::Error;
use crate::ledger::NewFiles;
use crate::{Options, Value};

/// Finds the mistakes in a run's program, count of ticks and queries before any data is read or file replaced. A bad
/// count is the only [`Request`](crate::ErrorKind::Request) error.
pub fn rehearse(path: &Path, options: &Options, count: Option<&str>, queries: &[String]) -> Result<(), Error> {
    let (ledger, program) = compile_new(vec![source_file(path)?], NewFiles::new(), options)?;
    queries.iter().try_for_each(|query| program.query(query).map(drop))?;
    let Some(count) = count.filter(|count| count.parse::<u32>().is_err()) else { return Ok(()) };
    let (store, head) = (Store::temporary()?, Head { now: 0, digest: 0 });
    World::assemble(ledger, program, store, head, Home::Nowhere, options)?.parse_count(count).map(drop)
}

/// The text of a program's file, in whatever encoding it was saved.
pub fn read_program(path: &Path) -> Result<String, String> {
    crate::ledger::read_source(path)
}

impl World {
    /// Each enum that the program declares, with its variants in order.
    #[doc = example!(r#"assert_eq!(world.enums(), [("Tone".into(), vec!["Warm".into(), "Cold".into()])]);"#)]
    pub fn enums(&self) -> Vec<(String, Vec<String>)> {
        self.program.vocabulary.enums.iter().map(|it| (it.name.clone(), it.variants.clone())).collect()
    }

    /// The [`label`](Self::label) that each value had at a tick, or has now if it had none then. For many it is far
    /// quicker than asking one by one.
    #[doc = example!(
        r#"assert_eq!(world.labels(&[Value::reference("Person", 2), Value::Int(2)], 0), [Some("Bo".into()), None]);"#,
    )]
    pub fn labels(&mut self, values: &[Value], tick: i64) -> Vec<Option<String>> {
        let mut labels = self.labels_in(values, tick);
        let is_wanting = |&at: &usize| labels[at].is_none() && matches!(values[at], Value::Ref { .. });
        let wanting: Vec<usize> = (0..values.len()).filter(is_wanting).collect();
        if tick != self.now() && !wanting.is_empty() {
            let later = self.labels_in(&wanting.iter().map(|&at| values[at].clone()).collect::<Vec<_>>(), self.now());
            wanting.into_iter().zip(later).for_each(|(at, label)| labels[at] = label);
        }
        labels
    }

    fn labels_in(&mut self, values: &[Value], tick: i64) -> Vec<Option<String>> {
        let is_named = |ty: &TypeId| {
            values.iter().any(|it| matches!(it, Value::Ref { of, .. } if **of == *self.program.ty(*ty).name))
        };
        let existents = self.program.type_ids().filter(|&ty| matches!(self.program.ty(ty).kind, Kind::Existent));
        let labelled = existents.filter(is_named).filter(|&ty| !self.program.look(ty).label.is_empty());
        let reads = Reads { state: labelled.collect(), ..Reads::default() };
        if reads.state.is_empty() {
            return vec![None; values.len()];
        }
        let labels =
            self.with_scene(tick, &reads, None, |scene| Ok(values.iter().map(|it| label_in(scene, it)).collect()));
        labels.unwrap_or_else(|_| vec![None; values.len()])
    }

    /// Each tick through `last` in which a recorded event or pattern occurred, with how often. It reads no column.
    #[doc(hidden)]
    pub fn occurrences(&mut self, name: &str, last: i64) -> Result<Vec<(i64, usize)>, Error> {
        let ty = self.program.find(name).ok_or_else(|| Error::request(format!("there is no type `{name}`")))?;
        self.with_scene(last, &Reads { history: vec![ty], ..Reads::default() }, None, |scene| {
            let mut counts = vec![];
            scene.chronicle.each_stretch_of(scene.program, ty, Change::Occur, 0..=last, &[], &mut |log| {
                counts.extend(log.ticks.chunk_by(i64::eq).map(|run| (run[0], run.len())));
                Ok(())
            })?;
            Ok(counts)
        })
    }

    /// Removes a view, pattern, `def` or `fn` that [`define`](Self::define) added, unless something still reads it.
    ///
    /// ```
    /// let mut world = whilom::World::from_text("table Lamp(n: int); Lamp(2);", &Default::default())?;
    /// world.define("view Even(n) when Lamp(n), n % 2 == 0;")?;
    /// world.forget("Even")?;
    /// assert!(world.query("Even(n)").is_err());
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn forget(&mut self, name: &str) -> Result<(), Error> {
        let (before, mut files) = self.unrecorded.clone();
        let sources: Vec<Source> = before.iter().map(|source| without(source, name)).collect();
        if sources.iter().zip(&before).all(|(new, old)| new.text == old.text) {
            return Err(Error::request(format!(
                "`{name}` is not a view, pattern, `def` or `fn` that was added to this world and is still unrecorded"
            )));
        }
        self.on_pool(|world| {
            let texts = world.program.vocabulary.texts.clone();
            let program = world.ledger.compile(world.ledger.records().len(), &sources, &mut files, texts);
            let is_read = |error| Error::request(format!("something still reads `{name}`. Without it:\n{error}"));
            world.redefine(Arc::new(program.map_err(is_read)?), (sources, files))
        })
    }
}

/// A source with spaces in place of the statements that define a name, so that the others keep their spans.
fn without(source: &Source, name: &str) -> Source {
    let mut text = source.text.to_string();
    for statement in whilom_query::syntax::parse(0, &source.text).0.statements {
        let words: Vec<&str> =
            tokens(&source.text, statement.span).iter().map(|it| &source.text[it.span.range()]).collect();
        if matches!(words[..], ["view" | "pattern" | "def" | "fn", defined, ..] if defined == name) {
            text.replace_range(statement.span.range(), &" ".repeat(statement.span.range().len()));
        }
    }
    Source { name: source.name.clone(), text: text.into() }
}
