//! A type for some rows of a file: its kind, its fields, and the existents that they name.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use whilom_query::limits::MAX_COLUMNS;
use whilom_query::value::{NONE, Word};

use super::sheet::{Column, Sheet, Sort};
use super::times::Times;
use super::words::{self, Namer};

/// The names of a log's column that says what each row is, and the most types that it may make.
const KINDS: &[&str] = &["kind", "type", "event", "event_type", "event_kind", "event_name", "action"];
const MAX_KINDS: usize = 100;
const IDS: &[&str] = &["id", "uid", "uuid", "key", "code"];
/// Any small int is some id, so a column of ints names an existent only if it is called as one would be.
const ROLES: &[&str] = &[
    "id",
    "a",
    "b",
    "c",
    "from",
    "to",
    "source",
    "src",
    "target",
    "dst",
    "who",
    "by",
    "actor",
    "agent",
    "subject",
    "object",
    "sender",
    "receiver",
    "recipient",
    "owner",
    "parent",
    "mother",
    "father",
    "child",
    "spouse",
    "partner",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Event,
    Existent,
    Relation,
    Table,
}

pub(super) struct Field {
    pub column: usize,
    pub optional: bool,
    /// The existent that it names.
    pub names: Option<String>,
}

pub(super) struct Draft<'s> {
    pub sheet: &'s Sheet,
    pub name: String,
    pub kind: Kind,
    /// In a log, the column and the text that its rows have there.
    pub only: Option<(usize, String)>,
    pub rows: Vec<usize>,
    pub times: Times,
    /// An existent's id is the first.
    pub fields: Vec<Field>,
    /// The columns for which a type has no room.
    pub surplus: usize,
}

impl<'s> Draft<'s> {
    /// One for the file, or for each kind of row if it is a log.
    pub fn all(sheet: &'s Sheet, name: &str, namer: &mut Namer) -> Vec<Self> {
        let times = Times::of(sheet);
        let is_kind = |it: &Column| it.sort == Sort::Text && KINDS.contains(&&*it.name) && !it.words.contains(&NONE);
        let column = sheet.columns.iter().position(is_kind).filter(|_| !times.start.is_empty() && !times.lasts);
        let (mut kinds, mut places) = (Vec::<(String, Vec<usize>)>::new(), HashMap::new());
        for (row, &word) in column.iter().flat_map(|&at| sheet.columns[at].words.iter().enumerate()) {
            // As a load's `when` compares.
            let text = sheet.text(word);
            let place = *places.entry(text.trim().to_lowercase()).or_insert(kinds.len());
            kinds.extend((place == kinds.len()).then(|| (text.trim().into(), vec![])));
            kinds[place].1.push(row);
        }
        match column.filter(|_| (2..=MAX_KINDS).contains(&kinds.len())) {
            None => vec![Self::new(sheet, namer.claim(name), times, None, (0..sheet.rows).collect())],
            Some(column) => {
                let draft = |(text, rows): (String, _)| {
                    let name = words::capitalised(&text);
                    let name = name.strip_suffix("Event").filter(|rest| !rest.is_empty()).unwrap_or(&name);
                    Self::new(sheet, namer.claim(name), times.clone(), Some((column, text)), rows)
                };
                kinds.into_iter().map(draft).collect()
            }
        }
    }

    fn new(sheet: &'s Sheet, name: String, times: Times, only: Option<(usize, String)>, rows: Vec<usize>) -> Self {
        let is_taken = |at| times.clocks().any(|it| it.column == at) || only.as_ref().is_some_and(|it| it.0 == at);
        let fields = (0..sheet.columns.len()).filter(|&at| !is_taken(at)).filter_map(|column| {
            let gaps = rows.iter().filter(|&&row| sheet.columns[column].words[row] == NONE).count();
            (only.is_none() || gaps < rows.len()).then_some(Field { column, optional: gaps > 0, names: None })
        });
        let fields = fields.collect();
        let mut draft = Self { sheet, name, kind: Kind::Table, only, rows, times, fields, surplus: 0 };
        draft.kind = match draft.fields.iter().position(|field| draft.is_id(field)) {
            _ if !draft.times.start.is_empty() && !draft.times.lasts => Kind::Event,
            Some(id) => {
                draft.fields[..=id].rotate_right(1);
                Kind::Existent
            }
            None if draft.times.start.is_empty() => Kind::Table,
            None if draft.times.end.is_none() => Kind::Event,
            None => Kind::Relation,
        };
        // One is kept for `#row`.
        draft.surplus = draft.fields.len().saturating_sub(MAX_COLUMNS - 1);
        draft.fields.truncate(MAX_COLUMNS - 1);
        draft
    }

    pub fn column(&self, field: &Field) -> &'s Column {
        &self.sheet.columns[field.column]
    }

    pub fn distinct(&self, field: &Field) -> HashSet<Word> {
        self.rows.iter().map(|&row| self.column(field).words[row]).filter(|&word| word != NONE).collect()
    }

    fn is_id(&self, field: &Field) -> bool {
        let (column, is_first) = (self.column(field), field.column == self.fields[0].column);
        let is_named = column.name == "id" || is_first && column.is_called(IDS);
        let is_whole = !field.optional && matches!(column.sort, Sort::Int | Sort::Text);
        is_named && is_whole && self.distinct(field).len() == self.rows.len()
    }

    /// A field's distinct values, in a form that compares across files.
    fn values(&self, field: &Field) -> HashSet<String> {
        let is_text = self.column(field).sort == Sort::Text;
        let shown = |word| if is_text { self.sheet.text(word).to_string() } else { word.to_string() };
        self.distinct(field).into_iter().map(shown).collect()
    }

    pub fn undated_rows(&self) -> usize {
        let rows = self.rows.iter().filter(|_| !self.times.start.is_empty());
        rows.filter(|&&row| self.times.start_of(self.sheet, row).is_none()).count()
    }

    /// Whether two events are the same, and would be merged.
    pub fn has_repeats(&self) -> bool {
        let (hasher, mut seen) = (DefaultHashBuilder::default(), HashSet::new());
        !self.rows.iter().all(|&row| {
            let words = self.fields.iter().map(|field| self.column(field).words[row]);
            seen.insert(words.fold(hasher.hash_one(self.times.start_of(self.sheet, row)), |hash, word| {
                hasher.hash_one((hash, word))
            }))
        })
    }
}

/// Makes a reference of each field whose values are an existent's ids, or nearly all are.
pub(super) fn join(drafts: &mut [Draft]) {
    let existents = drafts.iter().filter(|draft| draft.kind == Kind::Existent);
    let ids = |it: &Draft| (it.name.clone(), it.column(&it.fields[0]).sort, it.values(&it.fields[0]));
    let existents: Vec<_> = existents.map(ids).collect();
    for draft in drafts {
        for at in usize::from(draft.kind == Kind::Existent)..draft.fields.len() {
            let column = draft.column(&draft.fields[at]);
            if existents.iter().all(|it| it.1 != column.sort) {
                continue;
            }
            let values = draft.values(&draft.fields[at]);
            let has_name = |name: &str| column.name.contains(&words::snake(name));
            // `order_id` is no `Person`, though `actor_id` may be.
            let has_role = column.name.split('_').all(|word| ROLES.contains(&word) || word.parse::<u32>().is_ok());
            let fitting = existents.iter().filter(|(name, sort, ids)| {
                let known = values.iter().filter(|&value| ids.contains(value)).count();
                let is_called =
                    *sort == Sort::Text || has_name(name) || has_role && column.name != "id" && !column.name.is_empty();
                *sort == column.sort && is_called && known > 0 && known * 20 >= values.len() * 19
            });
            let (named, others): (Vec<_>, Vec<_>) = fitting.partition(|it| has_name(&it.0));
            draft.fields[at].names =
                if let ([only], _) | ([], [only]) = (&named[..], &others[..]) { Some(only.0.clone()) } else { None };
        }
        // A relation's rows hold only while all that they name exists.
        if draft.kind == Kind::Relation && draft.fields.iter().any(|field| field.optional && field.names.is_some()) {
            draft.kind = Kind::Table;
        }
    }
}
