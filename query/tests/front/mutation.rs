//! Damaged programs never make the front end panic, and those that it accepts are sound.

use whilom_query::source::Span;
use whilom_query::syntax::classify;
use whilom_query::syntax::token::tokens;
use whilom_query::value::random::absorb;
use whilom_query::{Errors, standard};

use crate::cases::{all, marked};
use crate::{compile_as, sound};

const ROUNDS: u64 = 6_000;

const ODDITIES: &[&str] = &[
    "none",
    "eschaton",
    "now",
    "_",
    "0",
    "-1",
    "1.5",
    "1e999",
    "9223372036854775807",
    "\"",
    "\"{",
    "\"é{x}\\é\"",
    "“",
    "名",
    "\u{feff}",
    "\r\n",
    "{",
    "}",
    "(",
    ")",
    "[]",
    "new x",
    "every 2",
    "at _",
    "?",
    "0 ticks",
    "count { x in 1..3 }",
    "\u{301}",
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = absorb(self.0, 1);
        (self.0 % count as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Changes a few tokens. Most changes keep a token's kind, so that the result gets past the parser.
    fn mutate(&mut self, text: &str) -> String {
        let all = tokens(text, Span { file: 0, start: 0, end: text.len() as u32 });
        let mut words: Vec<&str> = all.iter().map(|token| &text[token.span.range()]).collect();
        for _ in 0..=self.below(2) {
            let at = self.below(all.len());
            let is_capital = |word: &str| word.starts_with(char::is_uppercase);
            let is_alike =
                |other: &usize| all[*other].kind == all[at].kind && is_capital(words[*other]) == is_capital(words[at]);
            let alike: Vec<usize> = (0..all.len()).filter(is_alike).collect();
            words[at] = match self.below(8) {
                0 => "",
                1 => self.pick(&words),
                2 | 3 => self.pick(ODDITIES),
                _ => words[self.pick(&alike)],
            };
        }
        words
            .into_iter()
            .flat_map(|word| [word, if word.starts_with("//") || word == ";" { "\n" } else { " " }])
            .collect()
    }
}

fn assert_reported(errors: &Errors) {
    assert!(!errors.diagnostics.is_empty());
    assert!(errors.diagnostics.iter().all(|each| each.statement.is_some()));
    assert!(errors.to_string().starts_with("error"));
}

#[test]
fn mutants_are_accepted_soundly_or_refused_with_a_report() {
    let mut cases = all();
    cases.push(("kin.wh".into(), format!("table Parent(a: int, b: int);{}", standard("std/kinship").unwrap())));
    let mut accepted = 0;
    for seed in 0..ROUNDS {
        let mut dice = Dice(seed);
        let (path, text) = &cases[dice.below(cases.len())];
        let code: Vec<&str> = text.lines().filter(|line| !line.starts_with("//")).collect();
        let mutant = dice.mutate(&code.join("\n"));
        println!("seed {seed}");
        classify(&mutant);
        let program = match compile_as(path, &mutant, &[]) {
            Ok(program) => program,
            Err(errors) => {
                assert_reported(&errors);
                continue;
            }
        };
        accepted += 1;
        for query in marked(text, "//? ") {
            match program.query(&dice.mutate(query)) {
                Ok(query) => sound::query(&program, &query),
                Err(errors) => assert_reported(&errors),
            }
        }
    }
    assert!(accepted > ROUNDS / 10, "too few mutants reach the later stages: {accepted}");
}
