//! What is checked against a finished program: queries, and inputs from outside.

use super::Errors;
use super::files::too_long;
use super::lower::{Checked, Lower, Mode, refuse};
use crate::diagnostic::Diagnostic;
use crate::limits::{MAX_SOURCE_BYTES, with_stack};
use crate::program::{Phase, Program, Query, Rule};
use crate::source::{Source, Sources};
use crate::syntax::ast::{self, Phrase};
use crate::syntax::{parse_input, parse_query};
use crate::value::{Base, Literal};

type Parse<T> = fn(u32, &str) -> Result<Phrase<T>, Box<Diagnostic>>;

impl Program {
    /// Checks a query. It may end with `;`.
    pub fn query(&self, text: &str) -> Result<Query, Errors> {
        self.query_with(text, vec![])
    }

    /// The same, with values for its parameters.
    pub fn query_with(&self, text: &str, parameters: Vec<(String, Literal)>) -> Result<Query, Errors> {
        let (sources, query, warnings) = self.phrase("<query>", text, parse_query, Mode::Query, |lower, query| {
            lower.give(parameters);
            lower.query(query)
        })?;
        Ok(Query { sources, warnings, ..query })
    }

    /// Checks an outside input, `[do] HEADS [when BODY][;]`, and gives it with the sources that its spans point into.
    pub fn input(&self, text: &str) -> Result<(Sources, Rule), Errors> {
        self.input_with(text, vec![])
    }

    /// The same, with values for its parameters.
    pub fn input_with(&self, text: &str, parameters: Vec<(String, Literal)>) -> Result<(Sources, Rule), Errors> {
        let (sources, rule, _) = self.phrase("<input>", text, parse_input, Mode::Input, |lower, input| {
            lower.give(parameters);
            lower.rule(&input.kind, Phase::Input, input.span)
        })?;
        Ok((sources, rule))
    }

    fn phrase<'p, P, T>(
        &'p self,
        name: &str,
        text: &str,
        parse: Parse<P>,
        mode: Mode,
        lower: impl FnOnce(&mut Lower<'p>, &Phrase<P>) -> Checked<T>,
    ) -> Result<(Sources, T, Vec<Diagnostic>), Errors> {
        let mut sources = self.sources.clone();
        if text.len() > MAX_SOURCE_BYTES {
            let error = too_long(&mut sources, name);
            return Err(Errors::new(sources, vec![error]));
        }
        sources.0.push(Source { name: name.into(), text: text.into() });
        let lowered = with_stack(|| {
            let phrase = parse(self.sources.0.len() as u32, text).map_err(|error| vec![*error])?;
            let outcome = Lower::run(self, mode, &phrase, |this| lower(this, &phrase));
            match outcome.value {
                Some(value) => Ok((value, outcome.diagnostics)),
                None => Err(outcome.diagnostics),
            }
        });
        match lowered {
            Ok((value, mut warnings)) => {
                // Those in the program's own definitions were given with it.
                warnings.retain(|it| it.span.file as usize == self.sources.0.len());
                Ok((sources, value, warnings))
            }
            Err(diagnostics) => Err(Errors::new(sources, diagnostics)),
        }
    }
}

impl Lower<'_> {
    fn query(&mut self, phrase: &Phrase<ast::Query>) -> Checked<Query> {
        let ast::Query { body, order, limit } = &phrase.kind;
        self.conditions(body);
        let mut columns = self.scope.named();
        columns.retain(|var| !self.vars[var.index()].name.starts_with('_'));
        self.at_most(order.len(), "keys to order by")?;
        let order = self.each(order, |this, (key, descending)| Ok((this.held_any(key)?, *descending)))?;
        let limit = limit.as_ref().map(|limit| self.limit(limit)).transpose()?;
        Ok(Query {
            sources: Sources::default(),
            clause: self.clause(columns, phrase.span),
            order,
            limit,
            warnings: vec![],
        })
    }

    fn limit(&mut self, limit: &ast::Expr) -> Checked<usize> {
        match self.definite(limit, Base::Int, "`limit`")? {
            rows @ 0.. => Ok(rows.try_into().unwrap_or(usize::MAX)),
            _ => refuse(limit.span, "`limit` cannot be negative", "leave it out to get every row"),
        }
    }
}
