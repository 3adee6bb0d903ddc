//! Parquet that is damaged, or does not suit its load. `tests/interop` has the files of other writers.

use whilom::{ErrorKind, Options, World};

use crate::rounds;
use crate::sandbox::Sandbox;

const TYPE: &str = r#"calendar tick = 1 day, start = "2000-01-01"; event E(n: int, s: text?, x: float, ok: bool);"#;

fn exported() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "p.wh",
        format!(r#"{TYPE} E(n, if n % 5 == 0 then none else "s{{n % 7}}", n / 8.0, n > 9) when n in 0..20;"#),
    );
    sandbox.whilom("run p.wh --ticks 3 --out p.whdb").success();
    sandbox.whilom("export p.whdb --format parquet --out .").success();
    sandbox
}

#[test]
fn a_damaged_file_is_an_error_and_never_a_panic() {
    let (sandbox, mut random) = (exported(), fastrand::Rng::with_seed(1));
    let whole = std::fs::read(sandbox.path("E.parquet")).unwrap();
    sandbox.write("load.wh", format!(r#"{TYPE} load E from "bad.parquet" at date;"#));
    let mut refused = 0;
    for round in 0..rounds(300, 10_000) {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len() - 5);
            match round % 3 {
                0 => bytes[at] ^= 1 << random.u8(..8),
                1 => bytes[at] = random.u8(..),
                _ => bytes[at..at + 5].copy_from_slice(&[0xfe, 0xff, 0xff, 0xff, 0x07]),
            }
        }
        sandbox.write("bad.parquet", bytes);
        if let Err(error) = World::from_file(sandbox.path("load.wh"), &Options::default().threads(1)) {
            assert!(error.kind() == ErrorKind::Data && error.to_string().contains("bad.parquet"), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 100, "only {refused} were refused");
    sandbox.write("bad.parquet", &whole[..whole.len() / 2]);
    sandbox.whilom("run load.wh").fails(1, &["bad.parquet", "cut short"]);
}

#[test]
fn a_bad_value_is_named_by_its_row_and_column() {
    let sandbox = exported();
    sandbox.write("a.wh", r#"event E(x: int); load E from "E.parquet" at tick;"#);
    sandbox.whilom("run a.wh").fails(1, &["E.parquet, row 2, column `x`", "\"0.125\" is not a whole number"]);
    sandbox.write("b.wh", r#"event E(y: int); load E from "E.parquet" at tick;"#);
    sandbox.whilom("run b.wh").fails(1, &["there is no column `y`", "\"ok\""]);
    sandbox.write("c.wh", r#"event E(n: int); load E from "E.parquet" at date;"#);
    sandbox.whilom("run c.wh").fails(1, &["row 1", "needs a `calendar`"]);
}

#[test]
fn positions_row_numbers_and_tests_work_as_in_a_table() {
    let sandbox = exported();
    sandbox.write(
        "a.wh",
        r#"event E(n: int, row: int); load E(n: #1, row: #row) from "E.parquet" at tick when S == "S6", tick != 2;"#,
    );
    assert_eq!(sandbox.csv("run a.wh -q 'E(n, row) at t'"), "n,row,t\n6,7,1\n6,47,3\n13,14,1\n13,54,3\n");
}
