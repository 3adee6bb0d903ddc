//! What each name means at one place in a body.

use hashbrown::HashMap;

use super::{Checked, Lower, REPORTED, refuse};
use crate::limits::{MAX_BODY_DEPTH, MAX_VARIABLES};
use crate::program::{Body, Expr, VarId};
use crate::source::Span;
use crate::suggest::did_you_mean;
use crate::syntax::ast::{self, Name};
use crate::value::{Base, Ty};

/// A name that is in scope.
#[derive(Clone)]
pub(super) struct Entry {
    pub name: String,
    /// Nothing if what binds it has an error, so that its uses make no more.
    pub value: Option<Expr>,
    /// Whether a body binds it. Otherwise it is a parameter that was given a value, or a `new` id.
    pub named: bool,
    /// For a parameter, the shared variant that it was given in place of a value.
    pub variant: Option<String>,
}

/// What a parameter of a `def` or `fn` is given.
#[derive(Clone)]
pub(super) enum Given {
    Value(Expr),
    /// A variant of several enums, which takes its type from each place where the parameter stands.
    Variant(String),
}

impl Entry {
    pub fn new(name: &str, value: Option<Expr>, named: bool) -> Entry {
        Entry { name: name.into(), value, named, variant: None }
    }

    pub fn var(&self) -> Option<VarId> {
        self.value.as_ref().filter(|_| self.named)?.as_var()
    }
}

/// An existent whose `.end` event has been matched.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ended {
    pub var: VarId,
    /// Whether the event is known to be this tick's, and not an earlier stage's.
    pub now: bool,
}

#[derive(Default)]
pub(in crate::check) struct Scope<'p> {
    /// In the order bound. Those of the callers come first.
    pub(super) entries: Vec<Entry>,
    /// The first entry that the `def` or `fn` being expanded can see.
    frame: usize,
    /// The parameters of the `def` being expanded.
    pub(super) parameters: &'p [Name],
    /// The locals of the bodies to the left, which this body may not bind.
    locals: Vec<String>,
    pub(super) ended: Vec<Ended>,
    /// The type that each name last had or was matched with, in any branch. It decides only what would be an error.
    clues: HashMap<String, Base>,
}

/// A body inside another, and what it bound.
pub(super) struct Inner {
    pub body: Body,
    pub entries: Vec<Entry>,
    pub locals: Vec<String>,
    pub ended: Vec<Ended>,
}

impl Scope<'_> {
    fn visible(&self) -> &[Entry] {
        &self.entries[self.frame..]
    }

    pub(super) fn find(&self, name: &str) -> Option<&Entry> {
        self.visible().iter().rfind(|entry| entry.name == name)
    }

    /// The variable that an expression would bind, where it stands as an argument.
    pub(super) fn unbound<'e>(&self, expr: &'e ast::Expr) -> Option<&'e str> {
        expr.as_variable().filter(|name| self.find(name).is_none())
    }

    /// The named variables, in the order bound.
    pub fn named(&self) -> Vec<VarId> {
        self.entries.iter().filter_map(Entry::var).collect()
    }

    pub(super) fn spoil(&mut self, name: &str) {
        if self.find(name).is_none() && self.entries.len() < 2 * MAX_VARIABLES {
            self.entries.push(Entry::new(name, None, true));
        }
    }

    pub fn note_clue(&mut self, name: &str, base: Base) {
        if matches!(base, Base::Enum(_) | Base::Ref { .. }) {
            self.clues.insert(name.into(), base);
        }
    }

    pub(super) fn clue(&self, name: &str) -> Option<Base> {
        self.clues.get(name).copied()
    }

    /// Ends the life of an inner body's variables.
    pub(super) fn retire(&mut self, entries: Vec<Entry>, locals: Vec<String>) {
        let bound = entries.into_iter().filter(|entry| entry.value.is_some());
        self.locals.extend(bound.map(|entry| entry.name).chain(locals));
    }

    /// Goes on to a pattern's next line.
    pub fn next_step(&mut self) {
        self.locals.clear();
        self.ended.iter_mut().for_each(|ended| ended.now = false);
    }
}

impl<'p> Lower<'p> {
    pub fn variable(&mut self, name: &str, hint: Option<Base>, span: Span) -> Checked<Expr> {
        if let Some(entry) = self.scope.find(name) {
            if let Some(variant) = entry.variant.clone() {
                let value = self.named_value(&variant, hint.or(self.scope.clue(name)), span)?;
                self.scope.note_clue(name, value.ty.base);
                return Ok(value);
            }
            let value = entry.value.clone().ok_or(REPORTED)?;
            return self.copy(value, span);
        }
        let names = &self.program.names;
        let known = self.scope.visible().iter().map(|entry| &*entry.name);
        let known = known.chain(names.constants.keys().chain(names.variants.keys()).map(String::as_str));
        let help = if self.scope.locals.iter().any(|local| local == name) {
            format!("`{name}` is local to the `not`, aggregate or branch that binds it; bind it before that")
        } else if self.scope.parameters.iter().any(|parameter| parameter.text == name) {
            format!("this `def` needs a value for `{name}`: bind its argument to the left of the call")
        } else if names.functions.contains_key(name) {
            format!("to call the function, write `{name}(...)`")
        } else {
            let usual = || "conditions are read left to right: bind it first, with an atom, `=` or `in`".into();
            did_you_mean(name, known.chain(["now", "none", "true", "false", "eschaton"])).unwrap_or_else(usual)
        };
        self.scope.spoil(name);
        refuse(span, format!("the variable `{name}` is not bound here"), help)
    }

    /// Lowers a definition that nothing has called, so that nothing is known of its parameters or its place.
    pub fn with_unknown(&mut self, parameters: &[Name], lower: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<()> {
        parameters.iter().for_each(|parameter| self.scope.spoil(&parameter.text));
        self.is_uncalled = true;
        lower(self)
    }

    /// Whether the body may bind this name.
    pub(super) fn may_bind(&self, name: &str, span: Span) -> Checked<()> {
        if self.scope.locals.iter().any(|local| local == name) {
            let message =
                format!("`{name}` is bound here, but to the left it is local to a `not`, aggregate or branch");
            return refuse(span, message, format!("bind `{name}` first if they are the same, or else rename one"));
        }
        if self.scope.entries.len() >= MAX_VARIABLES {
            let message = format!("there are too many variables here: the limit is {MAX_VARIABLES}");
            return refuse(self.statement, message, "write `_` for those that are not used");
        }
        Ok(())
    }

    /// Brings a variable into scope under its name.
    pub(super) fn enter(&mut self, var: VarId, span: Span) {
        let (name, value) = (&self.vars[var.index()].name, self.read_var(var, span));
        self.scope.note_clue(name, value.ty.base);
        self.scope.entries.push(Entry::new(name, Some(value), true));
    }

    pub fn declare(&mut self, name: &str, ty: Ty, span: Span) -> Checked<VarId> {
        self.may_bind(name, span)?;
        let var = self.new_var(name, ty);
        self.enter(var, span);
        Ok(var)
    }

    /// Builds a body of its own, which sees the variables bound so far.
    pub(super) fn inner<T>(&mut self, build: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<(T, Inner)> {
        if self.body_depth == MAX_BODY_DEPTH {
            let message = format!("bodies are nested too deeply here: the limit is {MAX_BODY_DEPTH}, `def`s included");
            return refuse(self.statement, message, "turn an inner part into a view");
        }
        let (bound, ended) = (self.scope.entries.len(), self.scope.ended.len());
        let locals = std::mem::take(&mut self.scope.locals);
        self.body_depth += 1;
        let ((value, body), _) = self.capture(|this| (build(this), this.take_body()));
        self.body_depth -= 1;
        let inner = Inner {
            body,
            entries: self.scope.entries.split_off(bound),
            locals: std::mem::replace(&mut self.scope.locals, locals),
            ended: self.scope.ended.split_off(ended),
        };
        Ok((value?, inner))
    }

    /// A body whose variables are all local.
    pub(super) fn closed<T>(&mut self, build: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<(T, Body)> {
        let (value, inner) = self.inner(build)?;
        self.scope.retire(inner.entries, inner.locals);
        Ok((value, inner.body))
    }

    /// Expands a `def` or `fn`, which sees only the values that it is given. It also gives what was bound inside.
    pub(super) fn expand<T>(
        &mut self,
        given: Vec<(&Name, Given)>,
        parameters: &'p [Name],
        build: impl FnOnce(&mut Self) -> T,
    ) -> (T, Vec<Entry>) {
        let start = self.scope.entries.len();
        let frame = std::mem::replace(&mut self.scope.frame, start);
        let parameters = std::mem::replace(&mut self.scope.parameters, parameters);
        let locals = std::mem::take(&mut self.scope.locals);
        let entry = |(name, given): (&Name, Given)| match given {
            Given::Value(value) => Entry::new(&name.text, Some(value), false),
            Given::Variant(variant) => Entry { variant: Some(variant), ..Entry::new(&name.text, None, false) },
        };
        self.scope.entries.extend(given.into_iter().map(entry));
        let value = build(self);
        (self.scope.frame, self.scope.parameters, self.scope.locals) = (frame, parameters, locals);
        (value, self.scope.entries.split_off(start))
    }
}
