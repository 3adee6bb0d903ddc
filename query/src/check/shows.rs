//! `show`: the roles of a type's columns, and the colours of an enum's variants.

use super::Checker;
use super::names::{Item, repeated};
use crate::diagnostic::Diagnostic;
use crate::program::{Kind, Look, TypeDef};
use crate::suggest::nearest_or_all;
use crate::syntax::ast::{Name, Show, Statement};
use crate::value::{Base, EnumId, TypeId};

const ROLES: &[&str] = &["label", "x", "y", "size", "on", "colour", "born", "parents", "child", "partners", "observer"];

type Checked<T = ()> = Result<T, Box<Diagnostic>>;

fn refuse<T>(name: &Name, message: String, help: impl Into<String>) -> Checked<T> {
    Err(Box::new(Diagnostic::error(name.span, message).help(help)))
}

impl Checker {
    pub(super) fn show(&mut self, statement: &Statement, show: &Show) {
        let (names, name) = (&self.program.names, &show.name);
        let outcome = match (names.items.get(&name.text), repeated(show.entries.iter().map(|(key, _)| key))) {
            _ if names.broken.contains(&name.text) => Ok(()),
            (_, Some(key)) => refuse(key, format!("`{}` is given twice", key.text), "keep one"),
            (Some(Item::Type(id)), _) if names.unsettled.contains(id) => Ok(()),
            (Some(&Item::Type(id)), _) => self.show_type(id, show),
            (Some(&Item::Enum(id)), _) => show.entries.iter().try_for_each(|entry| self.show_variant(id, entry)),
            _ => {
                let known = self.program.types.iter().map(|it| &*it.name).filter(|it| !it.contains('.'));
                let help = nearest_or_all(&name.text, "the types", known);
                refuse(name, format!("there is no type or enum `{}`", name.text), help)
            }
        };
        if let Err(error) = outcome {
            self.error(statement, *error);
        }
    }

    fn show_variant(&mut self, id: EnumId, (variant, values): &(Name, Vec<Name>)) -> Checked {
        let def = &self.program.vocabulary.enums[id.0 as usize];
        let Some(at) = def.variants.iter().position(|it| *it == variant.text) else {
            let help = nearest_or_all(&variant.text, "its variants", def.variants.iter().map(String::as_str));
            return refuse(variant, format!("`{}` has no variant `{}`", def.name, variant.text), help);
        };
        let is_hex = |digits: &str| digits.len() == 6 && digits.bytes().all(|it| it.is_ascii_hexdigit());
        let Some(colour) = values.first().filter(|it| it.text.strip_prefix('#').is_some_and(is_hex)) else {
            let help = format!("write six hexadecimal digits, as in `{}: \"#3a7ca5\"`", variant.text);
            return refuse(values.first().unwrap_or(variant), format!("`{}` needs a colour", variant.text), help);
        };
        self.program.shown.colours.push((id, at, colour.text.clone()));
        Ok(())
    }

    fn show_type(&mut self, id: TypeId, show: &Show) -> Checked {
        let (def, mut look) = (self.program.ty(id), self.program.shown.looks.get(&id).cloned().unwrap_or_default());
        show.entries.iter().try_for_each(|(role, columns)| give_role(&mut look, def, role, columns))?;
        self.program.shown.looks.insert(id, look.clone());
        let (def, whole) = (self.program.ty(id), self.program.look(id));
        let base = |at: usize| def.columns[at].ty.base;
        let is_placed = whole.x.is_some() || whole.on.is_some();
        let (lack, help) = match whole.child {
            _ if look.x.or(look.y).or(look.size).is_some() && whole.x.is_none() => {
                ("needs both an `x` and a `y`", "name a column for each, as in `x: east, y: south`")
            }
            None if !look.parents.is_empty() || look.child.is_some() => (
                "needs both `parents` and a `child`",
                "name columns for each, as in `parents: [dam, sire], child: foal`",
            ),
            Some(child) if whole.parents.iter().any(|&at| base(at) != base(child)) => {
                ("has parents of another type than their child", "choose columns of one type")
            }
            _ if look.partners && (def.is_event() || def.columns.len() < 2 || base(0) != base(1)) => {
                ("cannot hold `partners`", "they are the first two columns of a type that lasts, and have one type")
            }
            _ if look.observer && !(is_placed && matches!(def.kind, Kind::Existent | Kind::Event)) => {
                ("cannot be the `observer`", "that is an existent or an event, with `x` and `y` or with `on`")
            }
            _ => return Ok(()),
        };
        refuse(&show.name, format!("`{}` {lack}", def.name), help)
    }
}

fn give_role(look: &mut Look, def: &TypeDef, role: &Name, columns: &[Name]) -> Checked {
    let several = |what: &str, fits: fn(Base) -> bool| -> Checked<Vec<usize>> {
        if columns.is_empty() {
            return refuse(role, format!("`{}` needs a column", role.text), format!("write `{}: COLUMN`", role.text));
        }
        columns.iter().map(|name| column(def, role, name, (what, fits))).collect()
    };
    let one = |what: &str, fits: fn(Base) -> bool| match several(what, fits)?[..] {
        [at] => Ok(Some(at)),
        _ => refuse(role, format!("`{}` takes one column", role.text), "leave out the others"),
    };
    let flag = || match columns {
        [] => Ok(true),
        _ => refuse(role, format!("`{}` takes no column", role.text), "write the word alone"),
    };
    let number = || one("a number", |base| matches!(base, Base::Int | Base::Float));
    match &*role.text {
        "label" | "born" if !matches!(def.kind, Kind::Existent) => {
            return refuse(
                role,
                format!("`{}` is for an existent, and `{}` is not one", role.text, def.name),
                "leave it out",
            );
        }
        "label" => look.label = several("a text", |base| base == Base::Text)?,
        "x" => look.x = number()?,
        "y" => look.y = number()?,
        "size" => look.size = number()?,
        "on" => look.on = one("a reference", |base| matches!(base, Base::Ref { .. }))?,
        "colour" | "color" => look.colour = one("", |_| true)?,
        "born" => look.born = one("an int", |base| base == Base::Int)?,
        "parents" => look.parents = several("", |_| true)?,
        "child" => look.child = one("", |_| true)?,
        "partners" => look.partners = flag()?,
        "observer" => look.observer = flag()?,
        other => {
            let help = nearest_or_all(other, "the roles", ROLES.iter().copied());
            return refuse(role, format!("there is no role `{other}`"), help);
        }
    }
    Ok(())
}

fn column(def: &TypeDef, role: &Name, name: &Name, (what, fits): (&str, fn(Base) -> bool)) -> Checked<usize> {
    match def.columns.iter().position(|it| it.name == name.text) {
        Some(at) if fits(def.columns[at].ty.base) => Ok(at),
        Some(_) => {
            refuse(name, format!("`{}` is {what}, and `{}` is not", role.text, name.text), "choose another column")
        }
        None => {
            let help = nearest_or_all(&name.text, "its columns", def.columns.iter().map(|it| &*it.name));
            refuse(name, format!("`{}` has no column `{}`", def.name, name.text), help)
        }
    }
}
