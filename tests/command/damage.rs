//! A damaged world gives the right answer or a clear error, and is left as it was.

use crate::{Sandbox, rounds};

/// Its chronicle and its snapshots each take many pages.
const CROWD: &str = r#"
existent Person(id: int, name: text, luck: int);
event Meet(a: Person, b: Person, n: int);
initially start Person(i, "P{i}", roll(1, 1 << 60)) when i in 1..=2000;
Meet(a, b, roll(1, 1 << 40)) when a in 1..=200, b = roll(1, 2000);
set b.luck = n when Meet(_, b, n);
"#;

const QUESTIONS: &str =
    "query copy.whdb 'n = sum(x) { Meet(_, _, x) at _ }' 'x = sum(l % 1000) { Person(_, luck: l) }'";

fn crowd() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    sandbox.write("crowd.wh", CROWD);
    sandbox.whilom("run crowd.wh --ticks 10 --out copy.whdb").success();
    sandbox.whilom("run copy.whdb --ticks 10").success();
    let bytes = std::fs::read(sandbox.path("copy.whdb")).unwrap();
    (sandbox, bytes)
}

fn spoil(whole: &[u8], dice: &mut fastrand::Rng) -> Vec<u8> {
    let (mut bytes, at) = (whole.to_vec(), dice.usize(..whole.len()));
    match dice.u8(..8) {
        0 => bytes.truncate(at),
        1 => bytes[at..whole.len().min(at + 4096)].fill(0),
        2 => bytes[dice.usize(..512)] ^= 1 << dice.u8(..8),
        3 => bytes[(at / 4096 * 4096 + dice.usize(..32)).min(whole.len() - 1)] ^= dice.u8(1..),
        _ => bytes[at] ^= dice.u8(1..),
    }
    bytes
}

#[test]
fn corrupted_and_truncated_copies() {
    let ((sandbox, whole), mut dice) = (crowd(), fastrand::Rng::with_seed(3));
    let commands = [QUESTIONS, "verify copy.whdb", "replay copy.whdb --out mended.whdb --force"];
    let right = commands.map(|command| sandbox.whilom(command).success());
    let (mut harmless, mut mended, mut lost) = (0, 0, 0);
    for _ in 0..rounds(20, 1000) {
        let bytes = spoil(&whole, &mut dice);
        sandbox.write("copy.whdb", &bytes);
        let passes = |at: usize| {
            let outcome = sandbox.whilom(commands[at]);
            match outcome.code {
                Some(0) => assert_eq!(outcome.stdout, right[at]),
                _ => outcome.fails(1, &["error: copy.whdb"]),
            }
            outcome.code == Some(0)
        };
        let (answers, verifies) = (passes(0), passes(1));
        assert!(answers || !verifies, "a world that verifies must answer");
        if verifies {
            harmless += 1;
        } else if passes(2) {
            assert_eq!(sandbox.whilom(&QUESTIONS.replace("copy", "mended")).success(), right[0]);
            mended += 1;
        } else {
            lost += 1;
        }
        assert!(std::fs::read(sandbox.path("copy.whdb")).unwrap() == bytes, "the file was changed");
    }
    println!("{harmless} harmless, {mended} refused and mended by replay, {lost} refused");
    assert!(mended > 0 && lost > 0);
}

#[test]
fn a_damaged_world_does_not_go_on_and_is_mended_in_place() {
    let ((sandbox, whole), mut dice) = (crowd(), fastrand::Rng::with_seed(4));
    let digest = sandbox.info("copy.whdb")["digest"].clone();
    let in_chronicle = |bytes: &Vec<u8>| {
        sandbox.write("copy.whdb", bytes);
        sandbox.whilom("verify copy.whdb").stderr.contains("damaged in its chronicle")
    };
    let bytes = (0..200).map(|_| spoil(&whole, &mut dice)).find(in_chronicle).unwrap();
    sandbox.whilom("run copy.whdb --ticks 1").fails(1, &["damaged in its chronicle"]);
    assert!(std::fs::read(sandbox.path("copy.whdb")).unwrap() == bytes, "the file was changed");
    sandbox.whilom("replay copy.whdb --out copy.whdb --force").success();
    sandbox.whilom("verify copy.whdb").success();
    assert_eq!(sandbox.info("copy.whdb")["digest"], digest);
}
