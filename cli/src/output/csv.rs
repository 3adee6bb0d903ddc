//! RFC 4180 with `\n`. It is written here because `none` and an empty text must differ, in their quotes alone.

use std::io::Write;

use whilom::Value;

use super::Rows;
use super::text::push_value;
use crate::failure::Result;
use crate::interrupt;

/// With `raw`, texts that look like formulas are left as they are.
pub fn write(out: &mut dyn Write, rows: &dyn Rows, raw: bool) -> Result {
    let names = rows.names();
    let mut line = String::new();
    for row in std::iter::once(None).chain((0..rows.count()).map(Some)) {
        interrupt::check()?;
        line.clear();
        for (column, name) in names.iter().enumerate() {
            if column > 0 {
                line.push(',');
            }
            match row {
                Some(row) => push_cell(&mut line, &rows.value(row, column), raw),
                None => push_text(&mut line, name, raw),
            }
        }
        // An empty line would read as the end of the result.
        line.push_str(if line.is_empty() { "\"\"\n" } else { "\n" });
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}

fn push_cell(line: &mut String, value: &Value, raw: bool) {
    match value {
        Value::None => {}
        Value::Text(text) => push_text(line, text, raw),
        Value::Ref { id, .. } => push_cell(line, id, raw),
        _ => push_value(line, value),
    }
}

fn push_text(line: &mut String, text: &str, raw: bool) {
    let guard = if !raw && is_formula(text) { "'" } else { "" };
    if text.is_empty() || text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
        line.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
    } else {
        line.extend([guard, text]);
    }
}

/// Some spreadsheets trim a cell before they look at it.
fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}
