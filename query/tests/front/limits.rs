//! A program past a limit is refused, and one just inside it is accepted, even on a small stack.

use whilom_query::limits::*;

use crate::{accepted, messages, refused};

fn assert_past_limit(program: &str, words: &str) {
    let errors = refused(program);
    assert!(errors.to_string().starts_with("error"));
    let found = messages(&errors);
    assert!(found.len() == 1 && found[0].contains(words) && found[0].contains("limit"), "{found:?}");
}

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

/// Rules whose one expression or body has this many levels.
fn deep_rules(levels: usize) -> [String; 6] {
    let wrap = |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(levels), close.repeat(levels));
    [
        format!("Out({}) when N(x);", wrap("(", "x", ")")),
        format!("Out({}) when N(x);", wrap("", "x", " + x")),
        format!("Out({}) when N(x);", wrap("-", "x", "")),
        format!("Out({}) when N(x);", wrap("abs(", "x", ")")),
        format!("Out({}) when N(x);", wrap("if x == 1 then 2 else ", "x", "")),
        format!("existent Link(id: int, next: Link); Out({}.id) when Link(x);", wrap("", "x", ".next")),
    ]
}

#[test]
fn expressions_may_be_deep_but_not_too_deep() {
    for rule in deep_rules(MAX_DEPTH - 8) {
        assert_eq!(accepted(&rule).rules.len(), 1);
    }
    deep_rules(20_000).iter().for_each(|rule| assert_past_limit(rule, "nested too deeply"));
}

#[test]
fn bodies_may_not_be_too_deep_or_too_long() {
    let nested = |levels: usize| format!("Out(1) when {}true{};", "not { ".repeat(levels), " }".repeat(levels));
    assert_eq!(accepted(&nested(MAX_BODY_DEPTH)).rules.len(), 1);
    assert_past_limit(&nested(MAX_BODY_DEPTH + 1), "nested too deeply");
    assert_past_limit(&nested(20_000), "nested too deeply");
    let long = |count| format!("Out(1) when {};", joined(count, ", ", |at| format!("N({at})")));
    assert_eq!(accepted(&long(MAX_CONDITIONS)).rules[0].body.len(), MAX_CONDITIONS);
    assert_past_limit(&long(MAX_CONDITIONS + 1), "too many conditions");
    assert_past_limit(&format!("table T({});", joined(MAX_COLUMNS + 1, ", ", |at| format!("c{at}: int"))), "columns");
}

#[test]
fn expansion_cannot_run_away() {
    let functions = |body: fn(usize) -> String, count| {
        let chain = joined(count, "\n", |at| format!("fn f{at}(x) = {};", body(at + 1)));
        format!("{chain} fn f{count}(x) = x; Out(f0(x)) when N(x);")
    };
    assert_past_limit(&functions(|next| format!("f{next}(x) + f{next}(x)"), 60), "too large");
    assert_past_limit(&functions(|next| format!("f{next}(x)"), 2_000), "nested too deeply");
    let defs = joined(60, "\n", |at| format!("def D{at}(x) when D{0}(x), D{0}(x);", at + 1));
    assert_past_limit(&format!("{defs} def D60(x) when N(x); Out(x) when D0(x);"), "too large");
    let texts = joined(40, "\n", |at| format!("const T{} = \"{{T{at}}}{{T{at}}}\";", at + 1));
    assert_past_limit(&format!("const T0 = \"ab\"; {texts}"), "bytes long");
    assert_past_limit(&" ".repeat(MAX_SOURCE_BYTES), "too long");
}

#[test]
fn long_programs_are_accepted() {
    assert_eq!(accepted(&joined(50_000, "\n", |at| format!("N({at});"))).rules.len(), 50_000);
    let constants = joined(5_000, "\n", |at| format!("const C{at} = C{} + 1;", at + 1));
    assert_eq!(accepted(&format!("{constants} const C5000 = 0; N(C0);")).rules.len(), 1);
    let views = joined(2_000, "\n", |at| format!("view V{at}(x) when V{}(x);", at + 1));
    assert_eq!(accepted(&format!("{views} view V2000(x) when N(x);")).derivations.len(), 2_001);
    let list = joined(10_000, ", ", |at| at.to_string());
    assert_eq!(accepted(&format!("Out(x) when N(x), x in [{list}];")).rules[0].body.len(), 2);
}

#[test]
fn errors_stop_at_a_hundred() {
    assert_eq!(refused(&"Nope(1);\n".repeat(5_000)).diagnostics.len(), MAX_ERRORS);
    assert_eq!(refused(&"const = ;\n".repeat(5_000)).diagnostics.len(), MAX_ERRORS);
}

#[test]
fn only_the_start_of_a_very_long_statement_is_quoted() {
    let report =
        refused(&format!("Out(x) when x in [{}, Nope];", joined(20_000, ",\n", |at| at.to_string()))).to_string();
    assert!(report.contains("Out(x) when") && report.contains("Nope];") && report.lines().count() < 1_000);
}
