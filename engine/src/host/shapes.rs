//! How results serialise: as `--format json` prints them. A key that does not apply is left out.

use serde::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};

use super::Row;
use crate::{Answer, Beat, Change, Reason, Stories, Story, TypeInfo};

/// Writes an object of the entries that are `Some`.
macro_rules! object {
    ($out:expr, { $($key:literal: $value:expr,)* }) => {{
        let mut map = $out.serialize_map(None)?;
        $(if let Some(value) = $value {
            map.serialize_entry($key, &value)?;
        })*
        map.end()
    }};
}

/// An object with its keys in order.
struct Named<'p, T>(&'p [(String, T)]);

impl<T: Serialize> Serialize for Named<'_, T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

/// A list with an object for each row.
impl Serialize for Answer {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (names, mut list) = (self.names(), out.serialize_seq(Some(self.len()))?);
        self.rows().try_for_each(|values| list.serialize_element(&Row { names: &names, values: &values }))?;
        list.end()
    }
}

/// An object with `tick`, `type`, `kind` and `row`.
impl Serialize for Change {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        object!(out, {
            "tick": Some(self.tick()),
            "type": Some(self.type_name()),
            "kind": Some(self.kind().name()),
            "row": Some(Row { names: self.columns(), values: self.values() }),
        })
    }
}

/// A list with an object for each story.
impl Serialize for Stories {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.iter().map(|story| Told(self.pattern(), story)))
    }
}

struct Told<'s>(&'s str, &'s Story);

impl Serialize for Told<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Told(pattern, story) = self;
        object!(out, {
            "pattern": Some(pattern),
            "tick": Some(story.tick()),
            "bindings": Some(Named(story.bindings())),
            "headline": story.headline(),
            "score": story.score(),
            "terms": story.score().map(|_| Named(story.terms())),
            "similar": story.score().map(|_| story.similar()),
            "awaits": story.awaits(),
            "deadline": story.deadline(),
            "stages": Some(story.stages()),
        })
    }
}

/// An object with `tick`, `event`, `values` and `sentence`.
impl Serialize for Beat {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        object!(out, {
            "tick": Some(self.tick()),
            "event": Some(self.event()),
            "values": Some(Named(self.values())),
            "sentence": self.sentence(),
        })
    }
}

/// An object with `text`, `file`, `line`, `fact`, `tick`, `holds` and `because`.
impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        object!(out, {
            "text": Some(self.text()),
            "file": self.place().map(|(file, _)| file),
            "line": self.place().map(|(_, line)| line),
            "fact": self.fact().map(|(fact, _)| fact),
            "tick": self.fact().map(|(_, tick)| tick),
            "holds": self.holds(),
            "because": Some(self.because()),
        })
    }
}

/// An object with `name`, `kind`, `columns`, `transient` and `symmetric`.
impl Serialize for TypeInfo {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        object!(out, {
            "name": Some(&self.name),
            "kind": Some(self.kind),
            "columns": Some(Named(&self.columns)),
            "transient": Some(self.transient),
            "symmetric": Some(self.symmetric),
        })
    }
}
