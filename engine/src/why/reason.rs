//! The tree that users get.

use std::fmt;

use whilom_query::source::{Sources, Span};
use whilom_query::value::Tick;

use super::Fact;

/// One line of an explanation, with the reasons for it. It prints as a tree.
#[doc = example!(
    r#"let reason = world.why("Ask(2)", None, 1)?;"#,
    r#"assert!(reason.to_string().contains("the rule `Ask(p)` in tick 2"));"#,
)]
#[derive(Clone, Debug, Default)]
pub struct Reason {
    pub(super) text: String,
    pub(super) place: Option<(String, usize)>,
    /// How to ask about it, and as of which tick.
    pub(super) fact: Option<(String, Tick)>,
    pub(super) holds: Option<bool>,
    pub(super) because: Vec<Reason>,
    /// The fact, while it waits to be opened.
    pub(super) waiting: Option<Fact>,
}

impl Reason {
    /// What it says, for people. The wording may change between releases.
    #[doc = example!(
        r#"let reason = world.why("Ask(2)", None, 1)?;"#,
        r#"assert!(reason.text().contains("occurred in tick 2"));"#,
    )]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file and line of the statement or condition that it is about.
    #[doc = example!(
        r#"let reason = world.why("Ask(2)", None, 1)?;"#,
        r#"assert_eq!(reason.because()[0].place(), Some(("<program>", 9)));"#,
    )]
    pub fn place(&self) -> Option<(&str, usize)> {
        self.place.as_ref().map(|(file, line)| (&**file, *line))
    }

    /// If it is a fact, the text and tick with which [`World::why`](crate::World::why) opens it.
    #[doc = example!(r#"assert_eq!(world.why("Ask(2) at 2", None, 1)?.fact(), Some(("Ask(2)", 2)));"#)]
    pub fn fact(&self) -> Option<(&str, i64)> {
        self.fact.as_ref().map(|(text, tick)| (&**text, *tick))
    }

    /// If it is a fact that has been opened, whether it holds.
    #[doc = example!(r#"assert_eq!(world.why("Ask(2)", Some(3), 1)?.holds(), Some(false));"#)]
    pub fn holds(&self) -> Option<bool> {
        self.holds
    }

    /// The reasons for it. A fact that has not been opened has none yet.
    #[doc = example!(
        r#"let reason = world.why("Ask(2)", None, 1)?;"#,
        r#"assert!(reason.because()[0].text().starts_with("the rule"));"#,
    )]
    pub fn because(&self) -> &[Reason] {
        &self.because
    }

    pub(super) fn new(text: impl Into<String>) -> Reason {
        Reason { text: text.into(), ..Reason::default() }
    }

    pub(super) fn at(self, sources: &Sources, span: Span) -> Reason {
        Reason { place: Some((sources.of(span).name.to_string(), sources.line(span))), ..self }
    }

    pub(super) fn with(mut self, because: impl IntoIterator<Item = Reason>) -> Reason {
        self.because.extend(because);
        self
    }

    /// The same fact, opened only if someone asks for it.
    pub(super) fn aside(self) -> Reason {
        Reason { waiting: None, ..self }
    }

    /// Collects the facts that wait to be opened, which then wait no longer.
    pub(super) fn each_to_open<'r>(&'r mut self, all: &mut Vec<(Fact, &'r mut Reason)>) {
        match self.waiting.take() {
            Some(fact) => all.push((fact, self)),
            None => self.because.iter_mut().for_each(|reason| reason.each_to_open(all)),
        }
    }

    fn write(&self, out: &mut fmt::Formatter, indent: &str) -> fmt::Result {
        out.write_str(&self.text)?;
        if let Some((file, line)) = &self.place {
            write!(out, "  [{file}:{line}]")?;
        }
        out.write_str(if self.fact.is_some() && self.holds.is_none() { " [+]\n" } else { "\n" })?;
        for (nth, reason) in self.because.iter().enumerate() {
            let (branch, trunk) = if nth + 1 == self.because.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            write!(out, "{indent}{branch}")?;
            reason.write(out, &format!("{indent}{trunk}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(out, "")
    }
}
