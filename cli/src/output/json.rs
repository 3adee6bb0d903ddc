//! JSON Lines: one object a row, with its keys in the order of the columns.

use std::io::Write;

use whilom::Value;

use super::Rows;
use super::text;
use crate::failure::Result;
use crate::interrupt;

pub fn write(out: &mut dyn Write, rows: &dyn Rows) -> Result {
    let keys: Vec<String> = rows.names().into_iter().map(|name| string(name) + ":").collect();
    let mut line = String::new();
    for row in 0..rows.count() {
        interrupt::check()?;
        line.clear();
        line.push('{');
        for (column, key) in keys.iter().enumerate() {
            line.extend([if column > 0 { "," } else { "" }, key]);
            push_value(&mut line, &rows.value(row, column));
        }
        line.push_str("}\n");
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}

/// A text as a JSON string.
pub fn string(text: &str) -> String {
    serde_json::to_string(text).expect("a text always serialises")
}

/// `none` is `null`, a reference is its id, and `eschaton` and variants are strings.
pub fn push_value(line: &mut String, value: &Value) {
    match value {
        Value::None => line.push_str("null"),
        Value::Int(_) | Value::Float(_) | Value::Bool(_) => text::push_value(line, value),
        Value::Text(text) | Value::Variant(text) => line.push_str(&string(text)),
        Value::Ref { id, .. } => push_value(line, id),
        _ => line.push_str(&string(&value.to_string())),
    }
}
