//! From text to a tree. The parser keeps comments and spans, and goes on after an error at the next statement.

pub mod ast;
mod condition;
mod declaration;
mod domain;
mod expression;
mod line;
mod load;
mod parser;
mod pattern;
mod show;
mod statement;
mod text;
pub mod token;

pub use line::{Line, classify, declared_by, fact_of};

use crate::diagnostic::Diagnostic;
use crate::limits::with_stack;
use parser::Parser;

/// Parses the source with the index `file`. A statement with an error is in the tree as
/// [`Broken`](ast::StatementKind::Broken).
pub fn parse(file: u32, text: &str) -> (ast::File, Vec<Diagnostic>) {
    with_stack(|| Parser::new(file, text).file())
}

/// Parses a query, which may end with `;`.
pub fn parse_query(file: u32, text: &str) -> Result<ast::Phrase<ast::Query>, Box<Diagnostic>> {
    let mut parser = Parser::new(file, text);
    parser.takes_parameters = true;
    with_stack(|| parser.phrase(Parser::query))
}

/// Parses an outside input: `[do] HEADS [when BODY][;]`.
pub fn parse_input(file: u32, text: &str) -> Result<ast::Phrase<ast::Rule>, Box<Diagnostic>> {
    let mut parser = Parser::new(file, text);
    parser.takes_parameters = true;
    parser.eat_word("do");
    with_stack(|| parser.phrase(|parser| parser.rule(false)))
}

/// Parses one expression.
pub fn parse_expression(file: u32, text: &str) -> Result<ast::Phrase<ast::Expr>, Box<Diagnostic>> {
    with_stack(|| Parser::new(file, text).phrase(Parser::expression))
}
