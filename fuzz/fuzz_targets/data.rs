//! Any bytes, read as a table and as JSON Lines, give rows or an error about the data.

#![no_main]

use whilom::{ErrorKind, Options, World};

const TYPES: &str = r#"
calendar tick = 1 day, start = "1900-01-01";
enum Tone { Warm, Cold }
event Said(a: int?, b: text?, x: float?, tone: Tone?, ok: bool?);
table Held(a: text, b: int?);
"#;

/// An input's length chooses one, so that any data file can seed the corpus.
const LOADS: [&str; 7] = [
    "load Held from FILE;",
    "load Held(a: #1, b: #row) from FILE during (#2, #3) lenient;",
    "load Said from FILE at t;",
    "load Said(a: #1, b: #2, x: #3, tone: #4, ok: #5) from FILE at unix(#6) lenient;",
    r#"load Said from FILE at date(t, "%d/%m/%Y") lenient;"#,
    "load Said(b: #1) from FILE at year(#2) lenient;",
    r#"load Said(x: #2) from FILE at #3 when #1 in [1, true, "2000-01-01"] missing -9.5 lenient;"#,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    for path in ["data.csv", "data.jsonl"].map(|name| folder.path().join(name)) {
        std::fs::write(&path, bytes).unwrap();
        let program = TYPES.to_string() + &LOADS[bytes.len() % LOADS.len()].replace("FILE", &format!("{path:?}"));
        if let Err(error) = World::from_text(&program, &Options::default().threads(1)) {
            assert_eq!(error.kind(), ErrorKind::Data, "{error}");
        }
    }
});
