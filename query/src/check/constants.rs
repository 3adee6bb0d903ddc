//! Constants with their overrides, units and the calendar.

use hashbrown::HashMap;

use super::Checker;
use super::lower::{Checked, Lower, Mode, Refusal, constant, refusal};
use super::order::Group;
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_SOURCE_BYTES;
use crate::program::{Expr, Node};
use crate::source::{Source, Span};
use crate::suggest::did_you_mean;
use crate::syntax::ast::{self, ExprKind, Mention, Name, Phrase, Statement, StatementKind};
use crate::syntax::parse_expression;
use crate::value::{Base, Calendar};

/// A value that is given to a constant from outside.
pub(super) struct Override {
    span: Span,
    /// An error matters only if the constant is not a text.
    parsed: Result<Phrase<ast::Expr>, Box<Diagnostic>>,
}

pub(super) type Overrides = HashMap<String, Override>;

impl Override {
    pub fn mentions(&self) -> &[Mention] {
        self.parsed.as_ref().map_or(&[], |phrase| &phrase.mentions)
    }
}

impl Checker {
    /// Reads each override as a source of its own. Of two for one constant, the later counts.
    pub(super) fn overrides(&mut self, sets: &[(String, String)]) -> Overrides {
        let mut overrides = Overrides::new();
        for (name, value) in sets {
            let (label, sources) = (format!("--set {name}"), &mut self.program.sources);
            if value.len() > MAX_SOURCE_BYTES {
                self.errors.push(super::files::too_long(sources, &label));
                continue;
            }
            let span = Span { file: sources.0.len() as u32, start: 0, end: value.len() as u32 };
            sources.0.push(Source { name: label.into(), text: value.as_str().into() });
            let names = &self.program.names;
            if !names.constants.contains_key(name) && !names.broken.contains(name) {
                let help = did_you_mean(name, names.constants.keys().map(String::as_str));
                let help = help.unwrap_or_else(|| format!("declare it with `const {name} = ...;`"));
                let error = Diagnostic::error(span, format!("there is no constant `{name}` to set"));
                self.errors.push(error.in_statement(span).help(help));
            }
            overrides.insert(name.clone(), Override { span, parsed: parse_expression(span.file, value) });
        }
        overrides
    }

    pub(super) fn constants(&mut self, group: &Group, overrides: &Overrides) {
        let is_constant = |statement: &&&Statement| {
            matches!(
                statement.kind,
                StatementKind::Const(..) | StatementKind::Unit(..) | StatementKind::Calendar { .. }
            )
        };
        let Some(statement) = group.statements.iter().find(is_constant) else { return };
        if group.is_cycle {
            let message = format!("this is defined in terms of itself, through {}", group.names());
            self.error(statement, Diagnostic::error(statement.span, message).help("give one of them a plain value"));
            if group.statements.iter().any(|each| matches!(each.kind, StatementKind::Calendar { .. })) {
                self.program.names.broken.insert("calendar".into());
            }
            return;
        }
        match &statement.kind {
            StatementKind::Const(name, value) => {
                let value = self.lower(Mode::Constant, statement, |lower| lower.named_constant(name, value, overrides));
                self.program.names.constants.insert(name.text.clone(), value);
            }
            StatementKind::Unit(name, length) => {
                let ticks = self.lower(Mode::Constant, statement, |lower| lower.length(length));
                self.program.names.units.insert(name.text.clone(), ticks);
            }
            StatementKind::Calendar { tick, start } => {
                let calendar = self.lower(Mode::Constant, statement, |lower| lower.new_calendar(tick, start));
                self.program.vocabulary.calendar = calendar;
                self.program.names.broken.extend(calendar.is_none().then(|| "calendar".to_string()));
            }
            _ => {}
        }
    }
}

impl Lower<'_> {
    fn named_constant(&mut self, name: &Name, value: &ast::Expr, overrides: &Overrides) -> Checked<Expr> {
        let value = self.constant_expr(value, None)?;
        let Some(Override { span, parsed }) = overrides.get(&name.text) else {
            // One that depends on the seed stays an expression.
            let mut has_noise = false;
            value.walk(&mut |part| has_noise |= matches!(part.node, Node::Noise(_)));
            return if has_noise { Ok(value) } else { self.evaluated(&value).map(|_| value) };
        };
        let base = value.ty.base;
        if base == Base::Text {
            let text = match parsed.as_ref().map(|phrase| &phrase.kind.kind) {
                Ok(ExprKind::Text(quoted)) => quoted,
                _ => self.program.sources.text(*span),
            };
            return Ok(constant(self.program.vocabulary.texts.intern_pinned(text), base, value.span));
        }
        let given = parsed.as_ref().map_err(|error| Refusal(Some(error.clone())))?;
        let mut given = self.constant_expr(&given.kind, Some(base))?;
        if base != Base::Nothing {
            given = self.coerce(given, base, || format!("the constant `{}`", name.text))?;
        }
        Ok(constant(self.evaluated(&given)?, given.ty.base, value.span))
    }

    fn new_calendar(&mut self, tick: &ast::Expr, start: &ast::Expr) -> Checked<Calendar> {
        let length = self.tick_length(tick)?;
        let text = self.definite(start, Base::Text, "the start of a calendar")?;
        let text = self.program.vocabulary.texts.get(text);
        let help = "write the year, month and day, as in \"1900-01-01\" or \"1900-01-01 06:00\"";
        let start =
            Calendar::parse(&text).ok_or_else(|| refusal(start.span, format!("{text:?} is not a date"), help))?;
        Ok(Calendar { start, length })
    }
}
