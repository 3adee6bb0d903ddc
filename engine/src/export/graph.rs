//! A type as a graph: its rows are the edges, and the existents or values that they join are the nodes.

use std::io;

use hashbrown::HashMap;
use whilom_query::program::{Kind, TypeDef};
use whilom_query::value::{Base, NONE, Ty, TypeId, Vocabulary, Word};

use super::Stop;
use super::history::Records;
use super::sheet::{Field, Part, Shape, Sheet};
use crate::error::Error;
use crate::table::Rows;

/// An attribute's name and how it is written.
pub(super) type Key = (String, Shape);

/// Values as text, each after the position of its key.
pub(super) type Attributes = Vec<(usize, String)>;

/// Takes a batch, a row of it, and the columns of that edge's ends.
type TakeEdge<'t> = &'t mut dyn FnMut(&Rows, usize, [usize; 2]) -> io::Result<()>;

/// A language for graphs. All nodes come before any edge.
pub(super) trait Markup {
    fn begin(&mut self, name: &str, directed: bool, nodes: &[Key], edges: &[Key]) -> io::Result<()>;
    fn node(&mut self, id: &str, label: &str, attributes: &Attributes) -> io::Result<()>;
    fn edge(&mut self, ends: [&str; 2], attributes: &Attributes) -> io::Result<()>;
    fn end(&mut self) -> io::Result<()>;
}

/// The pairs of columns that references join: the first two, or an existent's id and each such feature.
pub(super) fn links(def: &TypeDef) -> Vec<[usize; 2]> {
    let mut references = (0..def.shown()).filter(|&at| matches!(def.columns[at].ty.base, Base::Ref { .. }));
    let Some(from) = references.next() else { return vec![] };
    references.take(if matches!(def.kind, Kind::Existent) { usize::MAX } else { 1 }).map(|to| [from, to]).collect()
}

/// A type that is asked for by name may also join plain values, in its first two columns.
fn ends(def: &TypeDef) -> Vec<[usize; 2]> {
    match links(def) {
        none if none.is_empty() && def.identity() >= 2 => vec![[0, 1]],
        links => links,
    }
}

pub(super) fn check(def: &TypeDef) -> Result<(), Error> {
    if ends(def).is_empty() {
        return Err(Error::request(format!("`{}` is not a graph: it has no two columns to join", def.name)));
    }
    Ok(())
}

/// Gives the number of edges. Without `ended`, only the rows that exist in the last tick count.
pub(super) fn write(to: &mut dyn Markup, records: Records, sheet: &Sheet, ended: bool) -> Result<u64, Stop> {
    let (program, def) = (records.0.program, records.0.program.ty(sheet.ty));
    let (ends, is_existent) = (ends(def), matches!(def.kind, Kind::Existent));
    let each_edge = |take: TakeEdge| {
        let take = &mut |rows: &Rows| {
            let edges = (0..rows.len()).flat_map(|row| ends.iter().map(move |&ends| (row, ends)));
            let mut whole = edges.filter(|&(row, ends)| ends.iter().all(|&at| rows.column(at)[row] != NONE));
            Ok(whole.try_for_each(|(row, ends)| take(rows, row, ends))?)
        };
        if ended || def.is_event() {
            records.each(sheet.ty, sheet.part, take)
        } else {
            records.each_open(sheet.ty, take)
        }
    };
    let end_of = |rows: &Rows, row: usize, at: usize| (def.columns[at].ty.base, rows.column(at)[row]);

    let mut nodes = Nodes { records, named: HashMap::new(), keys: vec![], existents: vec![] };
    each_edge(&mut |rows, row, ends| {
        ends.into_iter().for_each(|at| nodes.name(end_of(rows, row, at)));
        Ok(())
    })?;
    ends.iter().flatten().for_each(|&at| nodes.note_type(def.columns[at].ty.base));
    let others = sheet.fields.iter().filter(|field| !is_existent && !ends[0].contains(&field.from));
    let others: Vec<&Field> = others.collect();
    let mut keys: Vec<Key> = others.iter().map(|field| (field.name.clone(), field.shape)).collect();
    keys.extend(is_existent.then(|| ("feature".into(), Shape::Text)));

    to.begin(&def.name, !def.symmetric, &nodes.keys, &keys)?;
    nodes.write(to, ended)?;
    let mut count = 0;
    each_edge(&mut |rows, row, ends| {
        let mut attributes = attributes((0..).zip(others.iter().copied()), rows, row, &program.vocabulary);
        attributes.extend(is_existent.then(|| (0, def.columns[ends[1]].name.clone())));
        count += 1;
        to.edge(ends.map(|at| &*nodes.named[&end_of(rows, row, at)].0), &attributes)
    })?;
    to.end()?;
    Ok(count)
}

/// A column of numbers has no place for `eschaton`, which is left out as `none` is.
fn attributes<'f>(
    fields: impl Iterator<Item = (usize, &'f Field)>,
    rows: &Rows,
    row: usize,
    vocabulary: &Vocabulary,
) -> Attributes {
    let shown = |(key, field): (usize, &Field)| {
        let (word, mut text) = (rows.column(field.from)[row], String::new());
        (word != Word::MAX && field.show(word, vocabulary, &mut text)).then_some((key, text))
    };
    fields.filter_map(shown).collect()
}

struct Nodes<'a> {
    records: Records<'a>,
    /// The ends of edges, each with its id and whether it has been written.
    named: HashMap<(Base, Word), (String, bool)>,
    keys: Vec<Key>,
    /// The existents that edges join, each with its fields' keys.
    existents: Vec<(TypeId, Vec<(usize, Field)>)>,
}

impl Nodes<'_> {
    /// `Person 3` for an existent, and any other value as it prints.
    fn id(&self, (base, word): (Base, Word)) -> String {
        let program = self.records.0.program;
        let value = program.vocabulary.show(Ty::of(base), word);
        if let Base::Ref { of, .. } = base { format!("{} {value}", program.ty(of).name) } else { value }
    }

    fn name(&mut self, node: (Base, Word)) {
        if !self.named.contains_key(&node) {
            self.named.insert(node, (self.id(node), false));
        }
    }

    fn note_type(&mut self, base: Base) {
        let (program, Base::Ref { of, .. }) = (self.records.0.program, base) else { return };
        if program.ty(of).transient || self.existents.iter().any(|&(ty, _)| ty == of) {
            return;
        }
        let mut fields = vec![];
        for field in Sheet::new(program, of, Part::Lifetimes, String::new()).fields {
            let mut key = (field.name.clone(), field.shape);
            while key.0 == "label" || self.keys.iter().any(|other| other.0 == key.0 && other.1 != key.1) {
                key.0.push('_');
            }
            let at = self.keys.iter().position(|other| *other == key).unwrap_or(self.keys.len());
            self.keys.extend((at == self.keys.len()).then_some(key));
            fields.push((at, field));
        }
        self.existents.push((of, fields));
    }

    /// Every existent of the joined types that exists, even with no edge, and whatever else an edge names.
    fn write(&mut self, to: &mut dyn Markup, ended: bool) -> Result<(), Stop> {
        let (records, program) = (self.records, self.records.0.program);
        for (ty, fields) in std::mem::take(&mut self.existents) {
            let (def, names) = (program.ty(ty), program.look(ty).label);
            records.each(ty, Part::Lifetimes, &mut |rows| {
                for row in 0..rows.len() {
                    let node = (def.columns[0].ty.base, rows.column(0)[row]);
                    let is_named = self.named.get_mut(&node).map(|(_, written)| *written = true).is_some();
                    if ended || is_named || rows.column(def.shown() + 1)[row] == NONE {
                        let words = names.iter().map(|&at| rows.column(at)[row]).filter(|&word| word != NONE);
                        let name = words.map(|word| program.vocabulary.texts.get(word)).collect::<Vec<_>>().join(" ");
                        let (id, fields) = (self.id(node), fields.iter().map(|(key, field)| (*key, field)));
                        let label = if name.is_empty() { &id } else { &name };
                        to.node(&id, label, &attributes(fields, rows, row, &program.vocabulary))?;
                    }
                }
                Ok(())
            })?;
        }
        let mut rest: Vec<&str> = self.named.values().filter(|(_, written)| !written).map(|(id, _)| &**id).collect();
        rest.sort_unstable();
        rest.dedup();
        Ok(rest.into_iter().try_for_each(|id| to.node(id, id, &vec![]))?)
    }
}
