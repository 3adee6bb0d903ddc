//! Values, ticks, facts and source as they read in an explanation.

use whilom_query::program::{Kind, Var};
use whilom_query::source::{Sources, Span};
use whilom_query::value::word::to_float;
use whilom_query::value::{Base, NONE, Tick, Ty, Word};

use super::probe::Binding;
use super::{Fact, Inquiry, Reason};

const MOST_SOURCE: usize = 90;
const MOST_TEXT: usize = 48;
const MOST_BINDINGS: usize = 10;

/// On one line, and no longer than this many characters.
fn clipped(text: &str, most: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= most { line } else { line.chars().take(most - 1).chain(['…']).collect() }
}

/// A stretch of source, without its comments.
pub(super) fn source(sources: &Sources, span: Span) -> String {
    let code = |line: &'_ str| {
        let comment = line.match_indices("//").find(|&(at, _)| line[..at].matches('"').count().is_multiple_of(2));
        line[..comment.map_or(line.len(), |(at, _)| at)].to_string()
    };
    clipped(&sources.text(span).lines().map(code).collect::<Vec<_>>().join(" "), MOST_SOURCE)
}

/// `and 3 more rows`, if there are more than are shown.
pub(super) fn and_more(total: usize, shown: usize, noun: &str) -> Option<Reason> {
    let more = total.checked_sub(shown).filter(|&more| more > 0)?;
    Some(Reason::new(format!("and {}", counted(more, &format!("more {noun}")))))
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// To four significant digits, and with every digit of its whole part.
pub(super) fn rounded(float: f64) -> String {
    let decimals = if float == 0.0 { 1 } else { (3 - float.abs().log10().floor() as i32).clamp(1, 15) };
    let text = format!("{float:.*}", decimals as usize);
    let text = text.trim_end_matches('0');
    format!("{text}{}", if text.ends_with('.') { "0" } else { "" })
}

impl Inquiry<'_> {
    /// `Ada (3)`, `"text"` or `0.1234`.
    pub(super) fn value(&mut self, ty: Ty, word: Word) -> String {
        let plain = self.program.vocabulary.quote(ty, word);
        match ty.base {
            _ if word == NONE => plain,
            Base::Float if plain.len() > 8 => rounded(to_float(word)),
            Base::Ref { .. } => match self.archive.label(ty, word) {
                Some(name) => format!("{} ({})", clipped(&name, MOST_TEXT), clipped(&plain, MOST_TEXT)),
                None => clipped(&plain, MOST_TEXT),
            },
            _ if plain.len() > MOST_TEXT => clipped(&plain, MOST_TEXT),
            _ => plain,
        }
    }

    /// A value that reads back as itself.
    fn literal(&self, ty: Ty, word: Word) -> String {
        let shown = self.program.vocabulary.show(ty, word);
        if !ty.is_interned() || word == NONE {
            return shown;
        }
        let escapes = [("\\", "\\\\"), ("\"", "\\\""), ("\n", "\\n"), ("\t", "\\t"), ("{", "{{"), ("}", "}}")];
        format!("\"{}\"", escapes.iter().fold(shown, |text, (plain, escaped)| text.replace(plain, escaped)))
    }

    /// `tick 40 (1900-02-10)`.
    pub(super) fn tick(&self, tick: Tick) -> String {
        self.archive.date(tick).map_or_else(|| format!("tick {tick}"), |date| format!("tick {tick} ({date})"))
    }

    /// `a = Ada (3), n = 2`, of the variables that have names.
    pub(super) fn bindings(&mut self, vars: &[Var], binding: &Binding) -> String {
        let named =
            binding.iter().map(|(var, &word)| (&vars[var.index()], word)).filter(|(var, _)| !var.name.is_empty());
        let mut shown: Vec<String> = named
            .take(MOST_BINDINGS + 1)
            .map(|(var, word)| format!("{} = {}", var.name, self.value(var.ty, word)))
            .collect();
        shown.iter_mut().skip(MOST_BINDINGS).for_each(|last| *last = "…".into());
        shown.join(", ")
    }

    /// The same after `, with`, if there are any.
    pub(super) fn with_bindings(&mut self, vars: &[Var], binding: &Binding) -> String {
        Some(self.bindings(vars, binding))
            .filter(|it| !it.is_empty())
            .map_or_else(String::new, |it| format!(", with {it}"))
    }

    /// A fact with names beside its ids.
    pub(super) fn name(&mut self, fact: &Fact) -> String {
        let program = self.program.clone();
        let def = program.ty(fact.ty);
        fact.write(&program, &mut |at, word| {
            let ty = def.columns[at].ty;
            let is_id = at == 0 && matches!(def.kind, Kind::Existent);
            self.value(if is_id { Ty::of(Base::Ref { of: fact.ty, text: ty.is_interned() }) } else { ty }, word)
        })
    }

    /// A fact that waits to be opened, with `remark` between it and its tick.
    pub(super) fn cite(&mut self, fact: Fact, remark: &str) -> Reason {
        let columns = &self.program.ty(fact.ty).columns;
        let written = fact.write(&self.program, &mut |at, word| self.literal(columns[at].ty, word));
        let (written, when) = match fact.change {
            None => (written, "as of"),
            Some(_) if fact.is_exact => (written, "in"),
            Some(_) => (written + " at _", "by"),
        };
        let text = format!("{}{remark} {when} {}", self.name(&fact), self.tick(fact.tick));
        // A view that a fork's program lacks can no longer be asked about.
        let Some(ty) = self.archive.present().find(&self.program.ty(fact.ty).name) else { return Reason::new(text) };
        Reason { fact: Some((written, fact.tick)), waiting: Some(Fact { ty, ..fact }), ..Reason::new(text) }
    }
}
