//! Includes, later roots, overrides, and the forms that a file may take.

use std::cell::RefCell;

use whilom_query::compile;
use whilom_query::program::{Cond, Node, Program};
use whilom_query::source::Source;

use crate::{accepted, compile_as, messages};

fn source(name: &str, text: &str) -> Source {
    Source { name: name.into(), text: text.into() }
}

#[test]
fn an_include_is_found_from_its_includer_and_read_once() {
    let asked = RefCell::new(vec![]);
    let read = |name: &str| {
        asked.borrow_mut().push(name.to_string());
        Ok(if name.ends_with("a.wh") { "include \"../main.wh\"; include \"../../b.wh\";" } else { "" }.to_string())
    };
    let main =
        source("./world/main.wh", "include \"parts/a.wh\"; include \"./parts/../parts/a.wh\"; include \"std/x\";");
    let program = compile(&[main], &[], &read, Default::default()).unwrap();
    assert_eq!(*asked.borrow(), ["world/parts/a.wh", "b.wh", "std/x"]);
    assert_eq!(&*program.sources.0[1].name, "world/parts/a.wh");
}

#[test]
fn an_endless_chain_of_includes_is_refused() {
    let read = |_: &str| Ok("include \"deeper/next.wh\";".to_string());
    let errors = compile(&[source("main.wh", &read("").unwrap())], &[], &read, Default::default()).unwrap_err();
    assert!(messages(&errors)[0].contains("nested too deeply"));
}

#[test]
fn a_later_root_changes_no_id() {
    let first =
        source("a", "pattern P(x) { V.start(x); } E(1) when every 2; view V(x) when E(x) at _; event E(x: int);");
    let second = source("b", "view W(x) when V(x); pattern Q(x) { E(x); } E(2) when every 3;");
    let names = |roots: &[Source]| {
        let program = compile(roots, &[], &|_| Err(String::new()), Default::default()).unwrap();
        program.types.into_iter().map(|ty| ty.name).collect::<Vec<_>>()
    };
    assert!(names(&[first.clone(), second]).starts_with(&names(&[first])));
}

#[test]
fn an_override_has_its_constants_type() {
    let text = "enum E { A, B } const N = 1; const F = 0.5; const T = \"x\"; const V = A; unit day = 4; const K = 2;";
    let with = |name: &str, value: &str| compile_as("a.wh", text, &[(name.into(), value.into())]);
    let shown = |program: Program, name: &str| match &program.query(&format!("x = {name}")).unwrap().clause.body[0] {
        Cond::Bind(_, value) if let Node::Const(word) = value.node => program.vocabulary.show(value.ty, word),
        other => panic!("{other:?}"),
    };
    let expected =
        [("N", "K * 3 days", "24"), ("F", "2", "2.0"), ("T", "a \"b", "a \"b"), ("T", "\"q\"", "q"), ("V", "B", "B")];
    expected.iter().for_each(|(name, value, result)| assert_eq!(shown(with(name, value).unwrap(), name), *result));
    assert!(messages(&with("N", "1.5").unwrap_err())[0].contains("the constant `N` needs `int`"));
    assert!(messages(&with("n", "1").unwrap_err())[0].contains("did you mean `N`?"));
    assert!(with("N", "").unwrap_err().to_string().contains("--set N"));
}

#[test]
fn a_file_may_have_a_byte_order_mark_and_names_in_any_script() {
    let text = "\u{feff}existent Человек(id: int, 名前: text);\r\nview Été(人) when Человек(人), 人.名前 != \"\";\r\n";
    assert_eq!(compile_as("a.wh", text, &[]).unwrap().types[1].columns[0].name, "人");
}

#[test]
fn the_standard_kinship_suits_a_programs_own_types() {
    let program = accepted("table Parent(parent: Person, child: Person); include \"std/kinship\";");
    let query = program.query("Cousin(a, b), Related(a, b);").unwrap();
    assert_eq!(program.type_name(query.clause.vars[0].ty), "Person");
}

#[test]
fn a_program_can_be_shared_between_threads() {
    let program = accepted("fn one() = 1;");
    std::thread::scope(|scope| assert!(scope.spawn(|| program.query("x = one()").is_ok()).join().unwrap()));
}
