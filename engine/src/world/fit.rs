//! Whether a new program can take over a world's history and state. Types are matched by name.

use std::mem::discriminant;

use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::{Cond, Field, Kind, Pattern, Program, Read, Shape, TypeDef};
use whilom_query::value::{Base, Ty};

use super::describe::keyword;
use crate::error::{Error, ErrorKind};
use crate::ledger::Ledger;
use crate::machine::statement;
use crate::patterns::Matcher;

fn refusal(program: &Program, diagnostic: Diagnostic) -> Error {
    Error::placed(ErrorKind::Program, &program.sources, diagnostic)
}

/// Refuses a program under which what is stored would be lost or misread.
pub(super) fn refuse_misfit(old: &Program, new: &Program) -> Result<(), Error> {
    if old.vocabulary.calendar.is_some_and(|calendar| new.vocabulary.calendar != Some(calendar)) {
        return Err(Error::new(
            ErrorKind::Program,
            "the calendar cannot be changed: it gives recorded ticks their dates",
        ));
    }
    for was in old.types.iter().filter(|def| keyword(def).is_some()) {
        let name = &was.name;
        match new.find(name).map(|ty| new.ty(ty)) {
            None if was.is_derived() => {}
            None => {
                let message = format!("`{name}` is part of this world's history, and the new program lacks it");
                return Err(refusal(old, Diagnostic::error(was.span, message).help("keep its declaration")));
            }
            Some(def) => {
                let Some(reason) = misfit((old, was), (new, def)) else { continue };
                let error =
                    Diagnostic::error(def.span, format!("`{name}` does not fit this world's history: {reason}"));
                let help = if def.is_derived() {
                    "give it a new name"
                } else {
                    "keep it as it was, and add a type of a new name"
                };
                return Err(refusal(new, error.help(help)));
            }
        }
    }
    let is_known = |span| old.loads.iter().any(|load| statement(old, load.span) == statement(new, span));
    new.loads.iter().find(|load| !is_known(load.span)).map_or(Ok(()), |load| {
        let error = Diagnostic::error(load.span, "a `load` cannot be added to a world that has begun");
        Err(refusal(new, error.help("append later rows with `run WORLD --load`")))
    })
}

/// Refuses a type that takes the name of a view or pattern that was dropped, whose history is still stored.
pub(super) fn refuse_former_names(ledger: &Ledger, old: &Program, new: &Program) -> Result<(), Error> {
    let former = ledger.former_types()?;
    let is_reused =
        |def: &&TypeDef| keyword(def).is_some() && former.contains(&def.name) && old.find(&def.name).is_none();
    new.types.iter().find(is_reused).map_or(Ok(()), |def| {
        let message = format!("`{}` was the name of a view or pattern earlier in this world's history", def.name);
        Err(refusal(new, Diagnostic::error(def.span, message).help("give it a new name")))
    })
}

/// Why a type cannot take over from an older one.
fn misfit((old, was): (&Program, &TypeDef), (new, def): (&Program, &TypeDef)) -> Option<String> {
    let law = |def: &TypeDef| def.decay().map(|it| (it.rate.is_some(), it.period, it.toward));
    let is_same_kind = match (&was.kind, &def.kind) {
        (Kind::Follower { affinity: a, .. }, Kind::Follower { affinity: b, .. }) => old.ty(*a).name == new.ty(*b).name,
        (a, b) => discriminant(a) == discriminant(b),
    };
    let has_same_options = (was.symmetric, was.transient) == (def.symmetric, def.transient)
        && !matches!((&was.kind, &def.kind), (Kind::Relation(a), Kind::Relation(b)) | (Kind::Table(a), Kind::Table(b)) if a != b);
    if !is_same_kind || !has_same_options {
        return Some(format!("it was `{}`", old.sources.text(was.span).lines().next().unwrap_or_default()));
    }
    let place = |program: &Program, def: &TypeDef| {
        let kin = program.tree.get(program.find(&def.name)?)?;
        let fields =
            kin.domain.as_ref().map(|it| (it.population, it.fields.iter().map(|it| it.column).collect::<Vec<_>>()));
        Some((kin.child.as_ref().map(|it| it.column), fields))
    };
    if place(old, was) != place(new, def) {
        return Some("its owner and its summary fields cannot be changed".into());
    }
    let shares = |program: &Program, def: &TypeDef| {
        let fields =
            program.find(&def.name).and_then(|ty| program.tree.domain(ty)).into_iter().flat_map(|it| &it.fields);
        let counted = |it: &Field| if let Shape::Shares { variants, .. } = it.shape { variants } else { 0 };
        fields.map(|it| (it.name.clone(), counted(it))).collect::<Vec<_>>()
    };
    let mut pairs = shares(old, was).into_iter().zip(shares(new, def));
    if let Some(((name, _), _)) = pairs.find(|(a, b)| a.0 == b.0 && a.1 != b.1 && a.1.min(b.1) > 0) {
        return Some(format!("`shares {name}` stores a count for each variant, so its enum cannot gain or lose one"));
    }
    if law(was) != law(def) {
        return Some("it would decay by another law, and only the `N` of `decay N per D` can be changed".into());
    }
    if let Some(reason) = column_misfit((old, was), (new, def)) {
        return Some(reason);
    }
    let (&Kind::Pattern(a), &Kind::Pattern(b)) = (&was.kind, &def.kind) else { return None };
    (outline(old, a) != outline(new, b)).then(|| "its stages are not those that its matches have gone through".into())
}

fn column_misfit((old, was): (&Program, &TypeDef), (new, def): (&Program, &TypeDef)) -> Option<String> {
    let base = |program: &Program, ty: Ty| (discriminant(&ty.base), program.type_name(Ty::of(ty.base)));
    let fits =
        was.columns.len() == def.columns.len()
            && was.columns.iter().zip(&def.columns).all(|(a, b)| {
                a.name == b.name && base(old, a.ty) == base(new, b.ty) && (b.ty.optional || !a.ty.optional)
            });
    if !fits {
        let written = |at: usize, ty: Ty| match (&was.kind, at) {
            (Kind::Existent, 0) if ty.is_interned() => Ty::TEXT,
            (Kind::Existent, 0) => Ty::INT,
            _ => ty,
        };
        let columns = was.columns[..was.shown()].iter().enumerate();
        let columns: Vec<_> =
            columns.map(|(at, it)| format!("{}: {}", it.name, old.type_name(written(at, it.ty)))).collect();
        return Some(format!("its columns were ({})", columns.join(", ")));
    }
    was.columns.iter().zip(&def.columns).find_map(|(a, b)| {
        let (Base::Enum(a), Base::Enum(b)) = (a.ty.base, b.ty.base) else { return None };
        let (a, b) = (&old.vocabulary.enums[a.0 as usize], &new.vocabulary.enums[b.0 as usize]);
        (!b.variants.starts_with(&a.variants)).then(|| {
            format!("the variants of `{}` were {}, and new ones can only follow those", a.name, a.variants.join(", "))
        })
    })
}

/// A pattern without its constants and operators. Two with one outline hold the same of each partial match.
fn outline(program: &Program, index: usize) -> Vec<String> {
    let Pattern { stages, guards, outputs, within, once, while_alive, .. } = &program.patterns[index];
    let mut parts = vec![format!("{outputs:?} {once:?} {while_alive} {}", within.is_some())];
    for stage in stages {
        parts.push(format!("stage {:?}", (stage.times, stage.first, stage.after.min(2), stage.within.is_some())));
        parts.extend(stage.parts.iter().map(|body| outline_of_body(program, body)));
    }
    parts.extend(
        guards.iter().map(|it| format!("unless {} {} {}", it.from, it.until, outline_of_body(program, &it.body))),
    );
    for (name, types) in Matcher::new(program, index).tables() {
        parts.push(name);
        parts.extend(types.into_iter().map(|ty| program.type_name(ty)));
    }
    parts
}

/// The types and variables that each condition reads and binds.
fn outline_of_body(program: &Program, body: &[Cond]) -> String {
    let mut text = String::new();
    for cond in body {
        cond.walk(&mut |cond| {
            if let Cond::Atom(atom) = cond {
                let def = program.ty(atom.ty);
                let event = if let Read::Event(change) = atom.read { Some(change.kind()) } else { None };
                text += &format!("{} {event:?} {:?}", keyword(def).map_or("", |_| &def.name), cond.binds());
            }
        });
        cond.each_var(&mut |var| text += &format!(" {}", var.0));
    }
    text
}
