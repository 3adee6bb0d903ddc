//! `.types` and `.describe`: what a world is made of.

use whilom::{TypeInfo, Value, World};

use super::{Command, Takes};
use crate::failure::{Failure, Result};
use crate::output::text::harmless_lines;
use crate::output::{Format, Sheet};
use crate::shell::Shell;
use crate::shell::phrases::{any_row, is_event};

pub const TYPES: Command = Command {
    name: "types",
    argument: "",
    summary: "list the types, views and patterns, with their columns",
    details: "`.describe` shows one of them in full.",
    takes: Takes::Word(&[]),
    run: types,
};

pub const DESCRIBE: Command = Command {
    name: "describe",
    argument: "NAME",
    summary: "show a type's declaration, and how many rows it has",
    details: "It also lists an enum's variants.

  .describe Person",
    takes: Takes::Type,
    run: describe,
};

/// The type of that name, or an error that suggests one.
pub fn named(world: &World, name: &str) -> Result<TypeInfo> {
    let types = world.types();
    types.iter().find(|ty| ty.name == name).cloned().ok_or_else(|| {
        let help = match super::nearest(name, types.iter().map(|ty| ty.name.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`.types` lists them".into(),
        };
        Failure::Refused(format!("there is no type `{name}`\nhelp: {help}"))
    })
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

fn types(shell: &mut Shell, _: &str) -> Result {
    let mut sheet = Sheet::new(&["name", "kind", "columns"]);
    for ty in shell.world.types() {
        let columns: Vec<String> = ty.columns.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        sheet.push([text(&ty.name), text(ty.kind), text(&columns.join(", "))]);
    }
    shell.printer.rows(&sheet, None)
}

fn describe(shell: &mut Shell, name: &str) -> Result {
    if let Some((_, variants)) = shell.world.enums().into_iter().find(|(known, _)| known == name) {
        let mut sheet = Sheet::new(&["variant"]);
        variants.iter().for_each(|variant| sheet.push([text(variant)]));
        return shell.printer.rows(&sheet, None);
    }
    let ty = named(&shell.world, name)?;
    if shell.printer.format == Format::Table {
        let rows = rows(shell, &ty)?;
        return shell.printer.text(&format!("{}{rows}\n", harmless_lines(&ty.declaration)));
    }
    let mut sheet = Sheet::new(&["column", "type"]);
    ty.columns.iter().for_each(|(name, ty)| sheet.push([text(name), text(ty)]));
    shell.printer.rows(&sheet, None)
}

fn rows(shell: &mut Shell, ty: &TypeInfo) -> Result<String> {
    if ty.transient && (shell.at.is_some() || is_event(ty)) {
        return Ok("its past is not kept".into());
    }
    let mut count = |time: &str| Ok(shell.ask(&format!("n = count {{ {} {time} }}", any_row(ty)))?.value(0, 0));
    let counts: Result<String> = match ty {
        _ if ty.transient => count("").map(|now| format!("rows: {now} now")),
        _ if is_event(ty) => count("at _").map(|ever| format!("rows: {ever} so far")),
        _ => Ok(format!("rows: {} now, {} lifetimes so far", count("")?, count("during (_, _)")?)),
    };
    counts
}
