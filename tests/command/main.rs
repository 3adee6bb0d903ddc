//! The `whilom` command from outside: what it prints, what it writes and how it exits.

mod branching;
mod cluster;
#[cfg(unix)]
mod crashes;
mod damage;
mod domains;
mod examples;
mod explaining;
mod exploring;
mod formats;
mod piping;
mod querying;
mod running;
#[path = "../sandbox.rs"]
mod sandbox;
mod scripts;
mod serving;
mod sifting;
#[cfg(unix)]
mod signals;
mod sweeping;
#[cfg(unix)]
mod terminal;
mod tools;
mod town;

use sandbox::{Outcome, Sandbox};

/// A world small enough to follow by hand. Ada and Bo marry in tick 2, Bo dies in 4, and Ada marries Cy in 6.
const FAMILY: &str = r#"
calendar tick = 1 day, start = "1900-01-01";
const GIFT = 5;
enum Sex { Woman, Man }
existent Person(id: int, name: text, sex: Sex, coins: int = 0);
relation Married(a: Person, b: Person) exclusive;
event Gift(to: Person, coins: int);
Person(1, "Ada", Woman); Person(2, "Bo", Man); Person(3, "Cy", Man);
start Married(1, 2) when now == 2;
end Person(2) when now == 4;
start Married(1, 3) when now == 6;
Gift(1, GIFT) when now == 3;
set p.coins += n when Gift(p, n);
pattern Again(a, b, c) within 10 { Person.end(b), Married(a, b); then Married.start(a, c); }
"#;

/// A world that changes in every tick, at random, for ever.
const DICE: &str = "event Roll(n: int); Roll(n) when n = roll(1, 1000000);";

/// The count for a quick run, or with `WHILOM_LONG` for a long one.
fn rounds(quick: usize, long: usize) -> usize {
    if std::env::var_os("WHILOM_LONG").is_some() { long } else { quick }
}

impl Sandbox {
    /// A folder with `family.wh` and `dice.wh`.
    fn with_programs() -> Self {
        let sandbox = Self::new();
        sandbox.write("family.wh", FAMILY);
        sandbox.write("dice.wh", DICE);
        sandbox
    }

    /// The same, and `family.whdb` at tick 8.
    fn with_world() -> Self {
        let sandbox = Self::with_programs();
        sandbox.whilom("run family.wh --ticks 8 --out family.whdb").success();
        sandbox
    }

    /// Runs the binary with arguments that are written as in a shell.
    fn whilom(&self, arguments: &str) -> Outcome {
        self.piping(arguments, "")
    }

    fn piping(&self, arguments: &str, input: &str) -> Outcome {
        self.call(&shlex::split(arguments).unwrap(), input)
    }

    /// What a call that must succeed prints as CSV.
    #[track_caller]
    fn csv(&self, arguments: &str) -> String {
        self.whilom(&format!("{arguments} --format csv")).success()
    }
}

impl Outcome {
    /// Asserts the exit code, and that stderr has each phrase.
    #[track_caller]
    fn fails(&self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, Some(code), "{self:#?}");
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no `{phrase}` in:\n{}", self.stderr);
        }
    }
}
