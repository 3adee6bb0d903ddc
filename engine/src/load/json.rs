//! Picks the wanted values out of JSON Lines, and builds no tree. Cell `n` of a record is the plan's source `n`.

use std::borrow::Cow;
use std::fmt;

use hashbrown::HashMap;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use whilom_query::program::FileColumn;

use super::names::{Likeness, likeness};
use super::plan::Plan;
use super::record::{Flaw, Form, Record, Records};
use super::table::after_line_end;

/// Python writes `NaN` and `Infinity`, which are not JSON. The first becomes `null`, and the second a string, which is
/// an error only if it is read as a number.
pub(super) fn without_python(text: &str) -> Cow<'_, str> {
    const SPELLINGS: [(&str, &str); 3] =
        [("NaN", "null"), ("Infinity", "\"Infinity\""), ("-Infinity", "\"-Infinity\"")];
    if !text.contains("NaN") && !text.contains("Infinity") {
        return Cow::Borrowed(text);
    }
    let (mut out, mut copied, mut in_string, mut escaped) = (String::new(), 0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' | b'\r' => in_string = false,
            b'"' if !escaped => in_string = !in_string,
            b'N' | b'I' | b'-' if !in_string && at >= copied => {
                if let Some((python, json)) = SPELLINGS.iter().find(|(python, _)| text[at..].starts_with(python)) {
                    out.extend([&text[copied..at], json]);
                    copied = at + python.len();
                }
            }
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
    }
    Cow::Owned(out + &text[copied..])
}

/// A cell that is looked for, and the dotted path to it from some object or list.
struct Wanted {
    cell: usize,
    path: String,
}

/// What is wanted of the value under one key.
#[derive(Default)]
struct Member {
    cells: Vec<(usize, Likeness)>,
    within: Level,
}

/// What is wanted of an object or list.
#[derive(Default)]
struct Level {
    wanted: Vec<Wanted>,
    /// By the keys met so far, so that names are matched once for each block.
    by_key: HashMap<String, Member>,
    by_position: Vec<Member>,
}

impl Member {
    /// A key may be the whole of a path, as in flattened JSON, or its first step.
    fn new(key: &str, wanted: &[Wanted]) -> Self {
        let mut member = Self::default();
        for &Wanted { cell, ref path } in wanted {
            let least = if path.contains('.') { Likeness::Loose } else { Likeness::Letters };
            if let Some(likeness) = likeness(path, key).filter(|&likeness| likeness >= least) {
                member.cells.push((cell, likeness));
            } else if let Some((_, rest)) = path.split_once('.').filter(|(step, _)| likeness(step, key).is_some()) {
                member.within.wanted.push(Wanted { cell, path: rest.into() });
            }
        }
        member
    }

    fn is_wanted(&self) -> bool {
        !(self.cells.is_empty() && self.within.wanted.is_empty())
    }
}

pub(super) struct JsonLines<'a> {
    rest: &'a str,
    lines: u64,
    top: Level,
    /// For each cell, how well the key that filled it matched.
    found: Vec<Option<Likeness>>,
    /// For each cell, whether any line has had its key.
    met: Vec<bool>,
    reads_lists: bool,
}

impl<'a> JsonLines<'a> {
    pub fn new(text: &'a str, plan: &Plan) -> Self {
        let wanted = plan.sources.iter().enumerate().filter_map(|(cell, source)| match &source.column {
            FileColumn::Named(name) => Some(Wanted { cell, path: name.clone() }),
            FileColumn::Position(position) => Some(Wanted { cell, path: position.saturating_sub(1).to_string() }),
            FileColumn::RowNumber => None,
        });
        let top = Level { wanted: wanted.collect(), ..Level::default() };
        let reads_lists = plan.widest_position() > 0;
        Self {
            rest: text,
            lines: 0,
            top,
            found: vec![None; plan.sources.len()],
            met: vec![false; plan.sources.len()],
            reads_lists,
        }
    }

    fn next_line(&mut self) -> &'a str {
        let text = self.rest;
        let Some(end) = memchr::memchr2(b'\n', b'\r', text.as_bytes()) else { return std::mem::take(&mut self.rest) };
        self.rest = &text[after_line_end(text.as_bytes(), end)..];
        self.lines += 1;
        &text[..end]
    }

    fn read(&mut self, line: &'a str, record: &mut Record<'a>) -> Result<(), String> {
        match (line.trim_ascii_start().as_bytes()[0], self.reads_lists) {
            (b'[', false) => return Err("this line starts a JSON list, not an object".into()),
            (b'{', true) => return Err("this line is a JSON object, and `#1` and the like read lists".into()),
            _ => {}
        }
        self.found.fill(None);
        Picker { level: &mut self.top, found: &mut self.found, record }.pick_from(line).map_err(|error| {
            let text = error.to_string();
            let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
            format!("this is not valid JSON: {cause}, at character {}", error.column())
        })
    }
}

impl<'a> Records<'a> for JsonLines<'a> {
    fn next(&mut self, record: &mut Record<'a>) -> bool {
        while !self.rest.is_empty() {
            record.reset(self.lines, self.found.len());
            // Each of the files that were joined may have had a byte-order mark.
            let line = self.next_line().trim_start_matches('\u{feff}');
            if !line.trim_ascii().is_empty() {
                record.flaw = self.read(line, record).err().map(Flaw::Json);
                self.met.iter_mut().zip(&self.found).for_each(|(met, found)| *met |= found.is_some());
                return true;
            }
        }
        false
    }

    fn lines(&self) -> u64 {
        self.lines
    }

    fn has_met(&self, cell: usize) -> bool {
        self.met[cell]
    }
}

/// A JSON string, which is copied only if it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Visits one object or list, and fills the cells that are wanted of it.
struct Picker<'a, 'r> {
    level: &'r mut Level,
    found: &'r mut [Option<Likeness>],
    record: &'r mut Record<'a>,
}

impl<'a> Picker<'a, '_> {
    fn pick_from(self, json: &'a str) -> serde_json::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(json);
        parser.deserialize_any(self)?;
        parser.end()
    }
}

fn take<'a>(
    member: &mut Member,
    json: &'a str,
    found: &mut [Option<Likeness>],
    record: &mut Record<'a>,
) -> serde_json::Result<()> {
    for &(cell, likeness) in &member.cells {
        if found[cell] <= Some(likeness) {
            found[cell] = Some(likeness);
            fill(record, cell, json)?;
        }
    }
    if member.within.wanted.is_empty() || !json.starts_with(['{', '[']) {
        return Ok(());
    }
    Picker { level: &mut member.within, found, record }.pick_from(json)
}

fn fill<'a>(record: &mut Record<'a>, cell: usize, json: &'a str) -> serde_json::Result<()> {
    match json.as_bytes()[0] {
        b'n' => record.set(cell, "", Form::Missing),
        b'{' | b'[' => record.set(cell, json, Form::Nested),
        b'"' if json.contains('\\') => {
            let Text(text) = serde_json::from_str(json)?;
            record.set_unescaped(cell, |buffer| buffer.push_str(&text));
        }
        b'"' => record.set(cell, &json[1..json.len() - 1], Form::Text),
        _ => record.set(cell, json, Form::Literal),
    }
    Ok(())
}

impl<'a> Visitor<'a> for Picker<'a, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        let Level { wanted, by_key, .. } = self.level;
        while let Some(Text(key)) = object.next_key()? {
            let member = by_key.entry_ref(&*key).or_insert_with(|| Member::new(&key, wanted));
            if member.is_wanted() {
                let value: &RawValue = object.next_value()?;
                take(member, value.get(), self.found, self.record).map_err(serde::de::Error::custom)?;
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        let Level { wanted, by_position, .. } = self.level;
        let mut position = 0;
        while let Some(value) = list.next_element::<&RawValue>()? {
            if position == by_position.len() {
                by_position.push(Member::new(&position.to_string(), wanted));
            }
            take(&mut by_position[position], value.get(), self.found, self.record).map_err(serde::de::Error::custom)?;
            position += 1;
        }
        Ok(())
    }
}
