//! One mistake hides no other, and causes no other.

use whilom_query::syntax::ast::StatementKind;
use whilom_query::syntax::{Line, classify, parse};

use crate::refused;

/// The line of each error, counted from the first of `text`.
fn lines(text: &str) -> Vec<usize> {
    let errors = refused(text);
    errors.diagnostics.iter().map(|each| errors.sources.line(each.span) - 1).collect()
}

#[test]
fn every_statement_with_a_mistake_is_reported() {
    let program = "event Ring(n: int)
Ring(1) when N(x;
enum Size { Small Large }
table Coat(size: Size);
Coat(Small);
pattern P(x) {
    Ring(x) +;
    then Ring(x);
}
Ring(x) when P(x) at _;
Ring(\"one\") when true;
const A = ;
Ring(A) when not Ring(1);
Out(1) when not Out(1);";
    assert_eq!(lines(program), [1, 2, 3, 7, 11, 12, 14]);
}

#[test]
fn every_condition_and_head_with_a_mistake_is_reported() {
    assert_eq!(lines("Out(nope),\n Out(1.5) when\n Persn(p),\n p.mood > q,\n q > 1,\n N(\"x\");"), [1, 2, 3, 4, 6]);
}

#[test]
fn a_mistake_in_a_function_is_reported_once() {
    assert_eq!(lines("fn f(p) = p.mod;\nOut(f(p)) when Person(p);\nOut(f(p)) when Person(p);"), [1]);
}

#[test]
fn the_tree_keeps_comments_and_the_statements_around_an_error() {
    let text = "// one\r\nconst A = 1; // two\r\nconst B = ;\r\nconst C = \"// no\";";
    let (file, errors) = parse(0, text);
    assert_eq!(file.comments.iter().map(|span| &text[span.range()]).collect::<Vec<_>>(), ["// one", "// two"]);
    let broken: Vec<bool> = file.statements.iter().map(|each| matches!(each.kind, StatementKind::Broken(_))).collect();
    assert_eq!((broken, errors.len()), (vec![false, true, false], 1));
}

#[test]
fn the_shell_can_tell_what_a_line_is() {
    let kinds = [
        (Line::Empty, &["", "  // nothing"][..]),
        (
            Line::Query,
            &["Person(p)", "Person(1);", "unit = 3", "view in 1..3", "x = p.end", "T(when: w)", "x = \"open"],
        ),
        (Line::Statement, &["view V(x) when N(x);", "Out(1) when true;", "enum E { A }", "pattern P(x) { Out(x); }"]),
        (Line::Input, &["do Out(1)", "do start N(1) when true;"]),
        (Line::Incomplete, &["Person(p),", "n = count {", "view V(x) when N(x)", "pattern P(x) { Out(x);", "N(x) at"]),
    ];
    for (kind, texts) in kinds {
        texts.iter().for_each(|text| assert_eq!(classify(text), kind, "{text}"));
    }
}
