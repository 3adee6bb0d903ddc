//! Lists a file's columns: a table's, a Parquet file's, or every path to a value in JSON Lines.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use hashbrown::HashSet;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use whilom_query::program::FileColumn;

use crate::load::blocks::{BLOCK_BYTES, Blocks};
use crate::load::input::Input;
use crate::load::json::without_python;
use crate::load::layout::Found;
use crate::load::parquet::Parquet;
use crate::load::problem::Problem;
use crate::load::{file, layout};

/// The items of a JSON list that become columns.
const MAX_ITEMS: usize = 4;
/// More keys than this are data, such as ids, and not columns.
const MAX_PATHS: usize = 1000;
const MAX_OMISSIONS: usize = 10;

pub(super) fn find(path: &Path, input: &Input, encoding: Option<&str>) -> Result<Found, Problem> {
    let named = |names: Vec<String>| Found {
        columns: names.into_iter().map(|name| (FileColumn::Named(name.clone()), Some(name))).collect(),
        ..Found::default()
    };
    if let Some(parquet) = Parquet::open(input)? {
        return Ok(named(parquet.names()));
    }
    let mut blocks = Blocks::new(input.open(file::likely_encoding(input, encoding)?)?, BLOCK_BYTES);
    let head = String::from_utf8_lossy(blocks.head().map_err(|halt| halt.problem(1))?).into_owned();
    if !layout::is_json(path, &head)? {
        return Ok(layout::columns(&head));
    }
    let mut paths = Paths::default();
    while let Ok(Some(block)) = blocks.next() {
        for line in without_python(&String::from_utf8_lossy(&block)).split(['\n', '\r']) {
            // A bad line is reported when the file is read.
            _ = (&mut paths).deserialize(&mut serde_json::Deserializer::from_str(line));
            paths.here.clear();
        }
    }
    let (mixed, names): (Vec<_>, Vec<_>) = paths.found.into_iter().partition(|name| paths.nested.contains(name));
    let mixed = mixed.iter().map(|name| format!("`{name}` is left out where it is not a list or an object"));
    let cut = paths.cut.iter().map(|name| format!("only the first {MAX_ITEMS} items of `{name}` are taken"));
    let omissions = mixed.chain(cut).take(MAX_OMISSIONS).collect();
    if head.trim_start().starts_with('[') {
        let positions = names.iter().filter_map(|name| name.parse::<usize>().ok());
        return Ok(Found {
            columns: positions.map(|at| (FileColumn::Position(at + 1), None)).collect(),
            omissions,
            ..Found::default()
        });
    }
    Ok(Found { omissions, ..named(names) })
}

#[derive(Default)]
struct Paths {
    /// The path to the value that is being visited, with a `.` before each step.
    here: String,
    /// Those to plain values, in the order in which they were first met.
    found: Vec<String>,
    seen: HashSet<String>,
    /// Those to objects and lists.
    nested: HashSet<String>,
    /// Those to lists that are too long.
    cut: BTreeSet<String>,
}

impl Paths {
    fn note_value<E>(&mut self) -> Result<(), E> {
        if let Some(path) = self.here.get(1..).filter(|&path| self.found.len() < MAX_PATHS && !self.seen.contains(path))
        {
            self.seen.insert(path.into());
            self.found.push(path.into());
        }
        Ok(())
    }

    fn note_nested(&mut self) {
        if let Some(path) = self.here.get(1..).filter(|_| self.nested.len() < MAX_PATHS) {
            self.nested.get_or_insert_with(path, |path| path.into());
        }
    }

    fn within<T>(&mut self, step: &str, visit: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.here.len();
        self.here.extend([".", step]);
        let visited = visit(self);
        self.here.truncate(length);
        visited
    }
}

impl<'a> DeserializeSeed<'a> for &mut Paths {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Paths {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        self.note_value()
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        self.note_value()
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        self.note_value()
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        self.note_value()
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        self.note_value()
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        self.note_nested();
        while let Some(key) = object.next_key::<String>()? {
            self.within(&key, |paths| object.next_value_seed(paths))?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        self.note_nested();
        for position in 0..if self.here.is_empty() { MAX_PATHS } else { MAX_ITEMS } {
            if self.within(&position.to_string(), |paths| list.next_element_seed(paths))?.is_none() {
                return Ok(());
            }
        }
        while list.next_element::<IgnoredAny>()?.is_some() {
            if let Some(path) =
                self.here.get(1..).filter(|&it| self.cut.len() < MAX_OMISSIONS && !self.cut.contains(it))
            {
                self.cut.insert(path.into());
            }
        }
        Ok(())
    }
}
