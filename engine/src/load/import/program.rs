//! Writes drafts as a program.

use whilom_query::program::{DateOrder, DecimalMark, FileColumn, TimeFormat};
use whilom_query::value::NONE;

use super::draft::{Draft, Field, Kind};
use super::sheet::Sort;
use super::times::{self, Clock};
use super::words::{self, Namer};
use crate::load::cell::is_absent;
use crate::load::names::best_matches;

const WIDTH: usize = 120;
/// A column of texts is an enum if it has at most this many, each on average in at least this many rows.
const MAX_VARIANTS: usize = 12;
const ROWS_PER_VARIANT: usize = 10;

pub(super) fn write(drafts: &[Draft], namer: &mut Namer) -> String {
    let mut text = String::from(
        "// A starter, inferred from the data. Rename what reads badly and drop what is not needed.\n\
         // Run it with `--out` to keep the world, or open it with `whilom repl`.\n",
    );
    let mut sheets: Vec<&Draft> = drafts.iter().collect();
    sheets.dedup_by(|a, b| std::ptr::eq(a.sheet, b.sheet));
    let moments = sheets.iter().flat_map(|it| it.times.clocks().flat_map(|clock| clock.moments(it.sheet)));
    let calendar = times::calendar(moments);
    if let Some((unit, start)) = &calendar {
        text += &format!("\ncalendar tick = 1 {unit}, start = \"{start}\";\n");
    }
    let mut writer = Writer { namer, enums: vec![], has_calendar: calendar.is_some() };
    text + &drafts.iter().map(|draft| writer.statements(draft)).collect::<String>()
}

struct Writer<'n> {
    namer: &'n mut Namer,
    /// Those that have been declared, with their variants.
    enums: Vec<(String, Vec<String>)>,
    has_calendar: bool,
}

impl Writer<'_> {
    fn statements(&mut self, draft: &Draft) -> String {
        let (mut namer, known_enums) = (Namer::default(), self.enums.len());
        let (mut columns, mut mapped) = (vec![], vec![]);
        for (at, field) in draft.fields.iter().enumerate() {
            let is_id = at == 0 && draft.kind == Kind::Existent;
            let name = namer.claim(&if is_id { "id".into() } else { field_name(draft, field) });
            columns.push(format!("{name}: {}", self.type_of(draft, field, &name, is_id)));
            mapped.extend(mapping(draft, field, &name));
        }
        let mut notes = vec![format!("{}: {} of its rows.", draft.sheet.path.escape_debug(), draft.rows.len())];
        if draft.only.is_none() {
            notes[0] = format!(
                "{}: {} row{}.",
                draft.sheet.path.escape_debug(),
                draft.rows.len(),
                if draft.rows.len() == 1 { "" } else { "s" }
            );
        }
        if draft.kind == Kind::Event && draft.has_repeats() {
            let name = namer.claim("row");
            columns.push(format!("{name}: int"));
            mapped.push(format!("{name}: #row"));
            notes.push(format!("`{name}` keeps apart those that are the same."));
        }
        let undated = draft.undated_rows();
        notes.extend((undated > 0).then(|| format!("`lenient` skips the {undated} with no time.")));
        notes
            .extend((draft.surplus > 0).then(|| format!("A type has no room for its last {} columns.", draft.surplus)));

        let keyword = match draft.kind {
            Kind::Event => "event",
            Kind::Existent => "existent",
            Kind::Relation => "relation",
            Kind::Table => "table",
        };
        let mut text = format!("\n// {}\n", notes.join(" "));
        for (name, variants) in &self.enums[known_enums..] {
            text += &filled(listed(&format!("enum {name} {{ "), variants, " }"));
        }
        text += &filled(listed(&format!("{keyword} {}(", draft.name), &columns, ");"));
        let load = format!("load {}", draft.name);
        let mut load = if mapped.is_empty() { vec![load] } else { listed(&(load + "("), &mapped, ")") };
        load.push(format!("from {}", words::quoted(&draft.sheet.path)));
        load.extend(self.time(draft).into_iter().chain(options(draft, undated > 0)));
        load.last_mut().expect("it has a file").push(';');
        text + &filled(load)
    }

    fn type_of(&mut self, draft: &Draft, field: &Field, name: &str, is_id: bool) -> String {
        let mut optional = field.optional;
        let base = match (&field.names, draft.column(field).sort) {
            (Some(existent), _) => existent.clone(),
            (_, Sort::Int) => "int".into(),
            (_, Sort::Float) => "float".into(),
            (_, Sort::Bool) => "bool".into(),
            (_, Sort::Text) if !is_id && let Some((variants, has_gaps)) = variants(draft, field) => {
                optional |= has_gaps;
                self.enum_of(name, variants)
            }
            (_, Sort::Date | Sort::Text) => "text".into(),
        };
        base + if optional { "?" } else { "" }
    }

    fn enum_of(&mut self, field: &str, variants: Vec<String>) -> String {
        if let Some((name, _)) = self.enums.iter().find(|(_, known)| *known == variants) {
            return name.clone();
        }
        let name = self.namer.claim(&words::capitalised(field));
        self.enums.push((name.clone(), variants));
        name
    }

    fn time(&self, draft: &Draft) -> Option<String> {
        let clock = |clock: &Clock| {
            let column = words::column(&draft.sheet.columns[clock.column].source);
            match clock.format {
                TimeFormat::Unix(units) if let Some((name, _)) = TimeFormat::UNIX.iter().find(|it| it.1 == units) => {
                    format!("{name}({column})")
                }
                TimeFormat::Year => format!("year({column})"),
                TimeFormat::Ticks if self.has_calendar => format!("ticks({column})"),
                _ => column,
            }
        };
        let start = draft.times.start.iter().map(clock).reduce(|a, b| format!("{a} ?? {b}"))?;
        Some(draft.times.end.as_ref().map_or(format!("at {start}"), |end| format!("during ({start}, {})", clock(end))))
    }
}

fn field_name(draft: &Draft, field: &Field) -> String {
    match &draft.column(field).name {
        name if words::is_word(name) => name.clone(),
        name if name.is_empty() => format!("c{}", field.column + 1),
        name => format!("c{name}"),
    }
}

/// Nothing if the field finds its column by its own name.
fn mapping(draft: &Draft, field: &Field, name: &str) -> Option<String> {
    let named = |source: &FileColumn| if let FileColumn::Named(name) = source { name.clone() } else { String::new() };
    let names: Vec<String> = draft.sheet.columns.iter().map(|column| named(&column.source)).collect();
    let is_found = best_matches(name, &names) == [field.column] && !names[field.column].contains('.');
    (!is_found).then(|| format!("{name}: {}", words::column(&draft.column(field).source)))
}

/// The variants that read all of a field's texts, if they are few and wordy, and whether any text is no value.
fn variants(draft: &Draft, field: &Field) -> Option<(Vec<String>, bool)> {
    let distinct = draft.distinct(field);
    let filled = draft.rows.iter().filter(|&&row| draft.column(field).words[row] != NONE).count();
    let is_few = distinct.len() <= MAX_VARIANTS && distinct.len() * ROWS_PER_VARIANT <= filled;
    let is_label = draft.column(field).is_called(&["name", "id", "comment", "comments", "note", "notes"]);
    let texts = distinct.iter().filter(|_| is_few && !is_label).map(|&word| draft.sheet.text(word));
    // `None` and `NA` may be a level and a country.
    let (gaps, texts): (Vec<_>, Vec<_>) =
        texts.partition(|text| is_absent(text) && !text.chars().all(char::is_alphabetic));
    let variant =
        |text: &str| if text.chars().all(char::is_uppercase) { text.into() } else { words::capitalised(text) };
    let mut variants: Vec<String> = texts.iter().map(|text| variant(text)).collect();
    variants.sort_unstable();
    let reads = |text: &str| {
        let is_wordy = text.len() <= 24
            && text.chars().all(|c| c.is_alphanumeric() || " _-".contains(c))
            && text.trim_matches('-') == text;
        is_wordy
            && words::is_word(&variant(text))
            && matches!(best_matches(text, &variants)[..], [only] if variants[only] == variant(text))
    };
    (variants.len() > 1 && texts.iter().all(|text| reads(text))).then(|| (variants.clone(), !gaps.is_empty()))
}

fn options(draft: &Draft, has_undated: bool) -> impl Iterator<Item = String> {
    let options = &draft.sheet.options;
    let column = |at: usize| words::column(&draft.sheet.columns[at].source);
    let all = [
        draft.only.as_ref().map(|(at, text)| format!("when {} == {}", column(*at), words::quoted(text))),
        (options.lenient || has_undated).then(|| "lenient".into()),
        options.missing.as_ref().map(|all| match &all.iter().map(|it| words::quoted(it)).collect::<Vec<_>>()[..] {
            [only] => format!("missing {only}"),
            several => format!("missing [{}]", several.join(", ")),
        }),
        options.dates.map(|order| if order == DateOrder::DayFirst { "day_first" } else { "month_first" }.into()),
        options.decimal.map(|mark| format!("decimal \"{}\"", if mark == DecimalMark::Comma { ',' } else { '.' })),
        options.encoding.as_ref().map(|label| format!("encoding {}", words::quoted(label))),
    ];
    all.into_iter().flatten()
}

/// Items with commas between them, as pieces between which a line may break.
fn listed(open: &str, items: &[String], close: &str) -> Vec<String> {
    let piece = |(at, item): (usize, &String)| {
        [if at == 0 { open } else { "" }, item, if at + 1 == items.len() { close } else { "," }].concat()
    };
    if items.is_empty() { vec![[open, close].concat()] } else { items.iter().enumerate().map(piece).collect() }
}

fn filled(pieces: Vec<String>) -> String {
    let mut lines: Vec<String> = vec![];
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if line.chars().count() + piece.chars().count() < WIDTH => line.extend([" ", &piece]),
            Some(_) => lines.push(format!("    {piece}")),
            None => lines.push(piece),
        }
    }
    lines.join("\n") + "\n"
}
