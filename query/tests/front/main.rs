//! The front end from outside: programs go in, and a checked program or errors come out.

mod cases;
mod limits;
mod lowering;
mod mistakes;
mod mutation;
mod recovery;
mod schedule;
mod slips;
mod sound;
mod sources;

use whilom_query::program::Program;
use whilom_query::source::Source;
use whilom_query::{Errors, compile, standard};

/// Declarations that many tests share, on one line.
const WORLD: &str = "enum Tone { Warm, Cold } existent Person(id: int, name: text, mood: int = 0); \
    event Talk(a: Person, b: Person, tone: Tone); event Out(n: int); table N(x: int); table Maybe(x: int?); \
    relation Friend(a: Person, b: Person) symmetric; affinity Charge(a: Person, b: Person, value: int); \
    table Spec(kind: int, beds: int, rent: float) key(kind);\n";

/// Checks a program whose includes are on the disk. One that is accepted must keep the engine's contract.
fn compile_as(name: &str, text: &str, sets: &[(String, String)]) -> Result<Program, Errors> {
    let read = |name: &str| match standard(name) {
        Some(text) => Ok(text.to_string()),
        None => std::fs::read_to_string(name).map_err(|error| error.to_string()),
    };
    let source = Source { name: name.into(), text: text.into() };
    compile(&[source], sets, &read, Default::default()).inspect(sound::program)
}

/// Checks statements after [`WORLD`].
fn check(text: &str) -> Result<Program, Errors> {
    compile_as("test.wh", &format!("{WORLD}{text}"), &[])
}

fn accepted(text: &str) -> Program {
    check(text).unwrap_or_else(|errors| panic!("{errors}"))
}

fn refused(text: &str) -> Errors {
    check(text).err().unwrap_or_else(|| panic!("accepted: {text}"))
}

/// Each error's message and help, without the source that it quotes.
fn messages(errors: &Errors) -> Vec<String> {
    errors.diagnostics.iter().map(|each| format!("{} / {}", each.message, each.help.as_deref().unwrap_or(""))).collect()
}
