//! Tables as CSV and as JSON Lines.

use std::io::Write;

use rayon::prelude::*;
use whilom_query::value::{ESCHATON, Word};

use super::history::Records;
use super::sheet::{Field, Shape, Sheet};
use super::{Out, Stop};

/// The rows that one task turns into text, and how many such pieces are held at once.
const PIECE_ROWS: usize = 4096;
const PIECES_AT_ONCE: usize = 32;

/// Whether a spreadsheet would run a text as a formula, or the text would be taken for a guarded one. Either gets a
/// `'` in front, which loading takes off. Some spreadsheets trim a cell before they look at it.
pub(crate) fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

pub(super) fn csv(out: &mut Out, records: Records, sheet: &Sheet, raw: bool) -> Result<u64, Stop> {
    let vocabulary = &records.0.program.vocabulary;
    writeln!(out, "{}", sheet.fields.iter().map(|field| &*field.name).collect::<Vec<_>>().join(","))?;
    each_line(out, records, sheet, "\n", |line, at, field, word| {
        line.push_str(if at > 0 { "," } else { "" });
        let start = line.len();
        if field.show(word, vocabulary, line) && field.ty.is_interned() {
            if !raw && needs_guard(&line[start..]) {
                line.insert(start, '\'');
            }
            let text = &line[start..];
            let is_doubtful = text.is_empty() || text.trim().len() < text.len() || crate::load::is_marker(text);
            if is_doubtful || text.contains([',', '"', '\n', '\r']) {
                let quoted = format!("\"{}\"", text.replace('"', "\"\""));
                line.replace_range(start.., &quoted);
            }
        }
    })
}

pub(super) fn json(out: &mut Out, records: Records, sheet: &Sheet) -> Result<u64, Stop> {
    let vocabulary = &records.0.program.vocabulary;
    let string = |text: &str| serde_json::to_string(text).expect("a text always serialises");
    let keys: Vec<String> = sheet.fields.iter().map(|field| string(&field.name) + ":").collect();
    each_line(out, records, sheet, "}\n", |line, at, field, word| {
        line.extend([if at > 0 { "," } else { "{" }, &keys[at]]);
        let start = line.len();
        if !field.show(word, vocabulary, line) {
            line.push_str("null");
        } else if matches!(field.shape, Shape::Text | Shape::Date | Shape::Moment) || word == ESCHATON {
            let quoted = string(&line[start..]);
            line.replace_range(start.., &quoted);
        }
    })
}

/// Writes a line for each row, of what `cell` appends for each field and then `ending`.
fn each_line(
    out: &mut Out,
    records: Records,
    sheet: &Sheet,
    ending: &str,
    cell: impl Fn(&mut String, usize, &Field, Word) + Sync,
) -> Result<u64, Stop> {
    records.each(sheet.ty, sheet.part, &mut |rows| {
        let piece = |&first: &usize| {
            let mut text = String::new();
            for row in first..rows.len().min(first + PIECE_ROWS) {
                for (at, field) in sheet.fields.iter().enumerate() {
                    cell(&mut text, at, field, rows.column(field.from)[row]);
                }
                text.push_str(ending);
            }
            text
        };
        for firsts in (0..rows.len()).step_by(PIECE_ROWS).collect::<Vec<_>>().chunks(PIECES_AT_ONCE) {
            let pieces: Vec<String> = firsts.par_iter().map(piece).collect();
            pieces.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
        Ok(())
    })
}
