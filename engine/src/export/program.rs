//! The program that loads an export again: the calendar, the enums and the types, with no rules of the world's own.

use std::path::PathBuf;

use whilom_query::program::{Constraint, Kind, Program, TypeDef};
use whilom_query::value::{Base, Calendar, TickLength, Ty};

use super::sheet::{Part, Sheet, shown};
use crate::exec::Scene;

/// `written` has each sheet's number of rows. With `raw`, their formulas are not guarded.
pub(super) fn write(scene: &Scene, sheets: &[Sheet], written: &[(PathBuf, u64)], raw: bool) -> String {
    let (program, name) = (scene.program, super::PROGRAM);
    let mut text = format!(
        "// Loads the history that was exported to this folder. Views and patterns are plain tables and events here, and\n\
         // no value decays.\n//\n//     whilom run {name} --ticks {} --out history.whdb\n\n",
        scene.now
    );
    text.extend(program.vocabulary.calendar.map(calendar));
    for it in &program.vocabulary.enums {
        text += &format!("enum {} {{ {} }}\n", it.name, it.variants.join(", "));
    }
    let writer = Writer { program, sheets, options: if raw { " raw" } else { "" } };
    text.extend(sheets.iter().zip(written).map(|(sheet, &(_, rows))| writer.statements(sheet, rows)));
    text
}

fn calendar(Calendar { start, length }: Calendar) -> String {
    const SECOND: i128 = 1_000_000_000;
    let units = [("day", 86_400 * SECOND), ("hour", 3600 * SECOND), ("minute", 60 * SECOND), ("second", SECOND)];
    let (count, unit) = match length {
        TickLength::Months(months) => (months.to_string(), "month"),
        TickLength::Nanoseconds(nanos) => match units.iter().find(|(_, size)| nanos % size == 0) {
            Some(&(unit, size)) => ((nanos / size).to_string(), unit),
            None => (format!("{}.{:09}", nanos / SECOND, nanos % SECOND).trim_end_matches('0').into(), "second"),
        },
    };
    let start = if start == start.start_of_day() { start.date().to_string() } else { start.to_string() };
    format!("calendar tick = {count} {unit}{}, start = \"{start}\";\n", if count == "1" { "" } else { "s" })
}

struct Writer<'a> {
    program: &'a Program,
    sheets: &'a [Sheet],
    options: &'a str,
}

impl Writer<'_> {
    fn statements(&self, sheet: &Sheet, rows: u64) -> String {
        let def = self.program.ty(sheet.ty);
        match (sheet.part, &def.kind) {
            // Loading a file with no rows draws a warning.
            (Part::Changes, _) if rows == 0 => String::new(),
            _ if rows == 0 => format!("\n{}", self.declaration(def)),
            // What changes a child while it sleeps is not among its changes, so they would undo its last values.
            (Part::Changes, _) if self.program.tree.child(sheet.ty).is_some() => String::new(),
            (Part::Changes, Kind::Affinity(_)) => self.load(&def.name, sheet),
            (Part::Changes, _) => self.features(def, sheet),
            _ => format!("\n{}{}", self.declaration(def), self.load(&def.name, sheet)),
        }
    }

    fn declaration(&self, def: &TypeDef) -> String {
        let keyword = match def.kind {
            _ if def.is_event() => "event",
            Kind::Affinity(_) => "affinity",
            Kind::Existent => "existent",
            Kind::Relation(_) | Kind::Follower { .. } => "relation",
            _ => "table",
        };
        let mut options = match def.kind {
            Kind::Relation(Constraint::Exclusive) => " exclusive",
            _ if def.symmetric => " symmetric",
            _ => "",
        }
        .to_string();
        if let Some(key) = def.key() {
            let names: Vec<&str> = key.iter().map(|&at| &*def.columns[at].name).collect();
            options += &format!(" key({})", names.join(", "));
        }
        format!("{keyword} {}({}){options};\n", def.name, self.columns(def, keyword == "existent"))
    }

    fn columns(&self, def: &TypeDef, declares_id: bool) -> String {
        let columns = shown(def).iter().enumerate().map(|(at, column)| {
            let is_declared = |of| self.sheets.iter().any(|sheet| sheet.ty == of) && !(declares_id && at == 0);
            let ty = match column.ty.base {
                Base::Ref { of, text } if !is_declared(of) => {
                    Ty { base: if text { Base::Text } else { Base::Int }, ..column.ty }
                }
                Base::Nothing => Ty::INT.or_none(),
                _ => column.ty,
            };
            format!("{}: {}", column.name, self.program.type_name(ty))
        });
        columns.collect::<Vec<_>>().join(", ")
    }

    fn load(&self, name: &str, sheet: &Sheet) -> String {
        let columns = shown(self.program.ty(sheet.ty));
        let renamed = columns.iter().zip(&sheet.fields).filter(|(column, field)| column.name != field.name);
        let renamed: Vec<String> = renamed.map(|(column, field)| format!("{}: {}", column.name, field.name)).collect();
        let fields = if renamed.is_empty() { String::new() } else { format!("({})", renamed.join(", ")) };
        let ticks = |at: usize| format!("ticks({})", sheet.fields[columns.len() + at].name);
        let time = match sheet.part {
            Part::Lifetimes => format!("during ({}, {})", ticks(0), ticks(1)),
            Part::Events | Part::Changes => format!("at {}", ticks(0)),
        };
        format!("load {name}{fields} from \"{}\" {time}{};\n", sheet.file, self.options)
    }

    /// A load cannot set a feature, so the changes are loaded as an event, on which a rule does.
    fn features(&self, def: &TypeDef, sheet: &Sheet) -> String {
        let mut event = format!("{}Change", def.name);
        while self.program.find(&event).is_some() || self.program.vocabulary.enums.iter().any(|it| it.name == event) {
            event.push('_');
        }
        // `x.start` is always the lifetime's, so a feature of that name has never been set.
        let features = shown(def).iter().enumerate().skip(1).filter(|(_, it)| !matches!(&*it.name, "start" | "end"));
        let heads: Vec<String> = features.map(|(at, column)| format!("set x.{} = v{at}", column.name)).collect();
        let values: Vec<String> = (1..def.shown()).map(|at| format!("v{at}")).collect();
        format!(
            "transient event {event}({});\n{}{}\n    when {event}(x, {});\n",
            self.columns(def, false),
            self.load(&event, sheet),
            heads.join(",\n"),
            values.join(", ")
        )
    }
}
