//! An explanation in each format.

use whilom::{Reason, Value};

use super::text::harmless_lines;
use super::{Format, Printer, Sheet, json};
use crate::failure::Result;

pub fn print(reason: &Reason, printer: &mut Printer) -> Result {
    match printer.format {
        Format::Table => printer.text(&harmless_lines(&reason.to_string())),
        Format::Json => printer.text(&(object(reason) + "\n")),
        Format::Csv => {
            let mut sheet = Sheet::new(&["level", "text", "file", "line", "fact", "tick", "holds"]);
            add_rows(&mut sheet, reason, 0);
            printer.rows(&sheet, None)
        }
    }
}

/// A row for each line of the tree, in the order in which they print.
fn add_rows(sheet: &mut Sheet, reason: &Reason, level: i64) {
    let pair = |it: Option<(&str, i64)>| {
        it.map_or([Value::None, Value::None], |(text, int)| [Value::Text(text.into()), Value::Int(int)])
    };
    let place = pair(reason.place().map(|(file, line)| (file, line as i64)));
    let first = [Value::Int(level), Value::Text(reason.text().into())];
    sheet.push(
        first
            .into_iter()
            .chain(place)
            .chain(pair(reason.fact()))
            .chain([reason.holds().map_or(Value::None, Value::Bool)]),
    );
    reason.because().iter().for_each(|reason| add_rows(sheet, reason, level + 1));
}

/// The tree as one JSON object, without the keys that a line has no value for.
pub fn object(reason: &Reason) -> String {
    let mut fields = vec![format!(r#""text":{}"#, json::string(reason.text()))];
    fields.extend(reason.place().map(|(file, line)| format!(r#""file":{},"line":{line}"#, json::string(file))));
    fields.extend(reason.fact().map(|(fact, tick)| format!(r#""fact":{},"tick":{tick}"#, json::string(fact))));
    fields.extend(reason.holds().map(|holds| format!(r#""holds":{holds}"#)));
    let because: Vec<String> = reason.because().iter().map(object).collect();
    format!(r#"{{{},"because":[{}]}}"#, fields.join(","), because.join(","))
}
