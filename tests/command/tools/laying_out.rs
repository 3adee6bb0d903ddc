//! `fmt`.

use whilom_query::source::Span;
use whilom_query::syntax::token::{Kind, tokens};

use super::{programs, repository};
use crate::rounds;
use crate::sandbox::Sandbox;

fn laid_out(text: &str) -> String {
    Sandbox::new().piping("fmt -", text).success()
}

fn words(text: &str) -> Vec<(Kind, &str)> {
    let all = tokens(text, Span { file: 0, start: 0, end: text.len() as u32 });
    all.iter().map(|token| (token.kind, text[token.span.range()].trim_end())).collect()
}

#[test]
fn spacing_and_indents_are_set() {
    let messy = "\n\n  enum  Tone{Warm ,Cold}   \nexistent P ( id:int,m : P ?,x:float=-1.5 range -2 ..= 2);\n\n\n\n\
        // about\nset p . x-=- 1-abs (p.x)*-2 when P(p),not{P.start (p)at t,t>now-1},p.end -1>0,p.id in[1,2],! (p.x<0);\n\
        pattern Q(p)within 3{\nP.start(p),\np.id>0; // why\n  // then\n\tthen P.end(p);score -1;\n  }\n\
        load P(id:# 1,x:a . b [0]??c)from\"f\"during(s,e);";
    let tidy = "enum Tone { Warm, Cold }\nexistent P(id: int, m: P?, x: float = -1.5 range -2..=2);\n\n\
        // about\nset p.x -= -1 - abs(p.x) * -2 when P(p), not { P.start(p) at t, t > now - 1 }, p.end - 1 > 0, p.id in [1, 2],\n    !(p.x < 0);\n\
        pattern Q(p) within 3 {\n    P.start(p),\n        p.id > 0; // why\n    // then\n    then P.end(p); score -1;\n}\n\
        load P(id: #1, x: a.b[0] ?? c) from \"f\" during (s, e);\n";
    assert_eq!(laid_out(messy), tidy);
}

#[test]
fn the_examples_the_standard_library_and_the_benchmarks_are_laid_out() {
    let paths = ["examples", "query/std"].into_iter().flat_map(|folder| programs(&repository(folder)));
    // A run of the benchmarks leaves programs of its own beside them.
    let benchmarks = ["bench", "bench/domains"].into_iter().flat_map(|it| repository(it).read_dir().unwrap());
    let benchmarks = benchmarks.map(|it| it.unwrap().path()).filter(|it| it.extension() == Some("wh".as_ref()));
    let paths: Vec<String> = paths.chain(benchmarks).map(|path| path.display().to_string()).collect();
    let outcome = Sandbox::new().call(&[vec!["fmt".into(), "--check".into()], paths].concat(), "");
    assert_eq!((outcome.code, &*outcome.stdout, &*outcome.stderr), (Some(0), "", ""));
}

/// The same tokens, with other space between them.
fn scrambled(text: &str, random: &mut fastrand::Rng) -> String {
    let breaks = random.usize(5..200);
    let spaced = words(text).into_iter().map(|(kind, word)| match random.usize(..breaks) {
        _ if kind == Kind::Comment => format!("{word}\n"),
        0 => format!("{word}{}{}", "\n".repeat(random.usize(1..4)), " ".repeat(random.usize(..14))),
        1 => format!("{word}\t"),
        _ => format!("{word}{}", " ".repeat(random.usize(1..4))),
    });
    spaced.collect()
}

#[test]
fn any_spacing_keeps_its_tokens_and_settles_at_once() {
    let (sandbox, mut random, mut texts) = (Sandbox::new(), fastrand::Rng::with_seed(3), vec![]);
    let paths = ["tests/cases", "examples"].into_iter().flat_map(|folder| programs(&repository(folder)));
    for text in paths.filter_map(|path| std::fs::read_to_string(path).ok()) {
        if whilom_query::syntax::parse(0, &text).1.is_empty() && (text.len() < 3000 || rounds(0, 1) == 1) {
            texts.extend((0..rounds(1, 20)).map(|_| scrambled(&text, &mut random)));
            texts.push(text);
        }
    }
    assert!(texts.len() > 400);
    texts.iter().enumerate().for_each(|(at, text)| sandbox.write(&format!("all/{at}.wh"), text));
    sandbox.whilom("fmt all").success();
    let again = sandbox.whilom("fmt all --check");
    assert_eq!(again.stdout, "", "{}", sandbox.text_of(again.stdout.lines().next().unwrap()));
    for (at, text) in texts.iter().enumerate() {
        assert_eq!(words(&sandbox.text_of(&format!("all/{at}.wh"))), words(text));
    }
}

#[test]
fn no_draw_changes() {
    let sandbox = Sandbox::new();
    let village = std::fs::read_to_string(repository("examples/village.wh")).unwrap();
    sandbox.write("v.wh", scrambled(&village, &mut fastrand::Rng::with_seed(1)));
    sandbox.whilom("run v.wh --ticks 24 --out before.whdb").success();
    sandbox.whilom("fmt --check").fails(1, &[]);
    sandbox.whilom("fmt").success();
    sandbox.whilom("run v.wh --ticks 24 --out after.whdb").success();
    assert_eq!(sandbox.info("before.whdb")["digest"], sandbox.info("after.whdb")["digest"]);
}

#[test]
fn a_file_keeps_its_mark_and_line_ends_and_a_broken_one_is_left_alone() {
    let sandbox = Sandbox::with_world();
    sandbox.write("src/a.wh", "const A=;\n");
    sandbox.write("src/b.wh", "\u{feff}const B=1; // é\r\nconst C=2;");
    let checked = sandbox.whilom("fmt src --check");
    checked.fails(1, &["a.wh:1:9"]);
    assert!(checked.stdout.trim_end().ends_with("b.wh") && sandbox.text_of("src/b.wh").ends_with("C=2;"));
    sandbox.whilom("fmt src").fails(1, &["a.wh:1:9"]);
    assert_eq!(sandbox.text_of("src/a.wh"), "const A=;\n");
    assert_eq!(sandbox.text_of("src/b.wh"), "\u{feff}const B = 1; // é\r\nconst C = 2;\r\n");
    sandbox.whilom("fmt family.whdb").fails(1, &["it is a world"]);
    sandbox.whilom("fmt nowhere.wh").fails(1, &["cannot read nowhere.wh"]);
}
