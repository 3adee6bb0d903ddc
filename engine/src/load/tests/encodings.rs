//! Encodings, gzip, and files that are not text.

use std::io::Write;

use encoding_rs::{Encoding, GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Folder, assert_fails, load, rows};
use crate::load::decode_text;

const PROGRAM: &str = r#"table T(id: int, name: text); load T from "f.csv";"#;
const FILE: &str = "id,name\n1,Zoë d’Été\n";

fn encoded(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    encoding.encode(text).0.into()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn savings() -> Vec<Vec<u8>> {
    let mut savings = vec![encoded(WINDOWS_1252, FILE)];
    for text in [FILE.to_string(), format!("\u{feff}{FILE}")] {
        savings.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        savings.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        savings.push(text.into());
    }
    savings
}

#[test]
fn the_usual_encodings_give_the_same_text() {
    for bytes in savings() {
        assert_eq!(decode_text(&bytes).unwrap(), FILE);
        assert_eq!(rows(PROGRAM, &bytes), ["Start T 0: 1|Zoë d’Été"]);
        assert_eq!(rows(PROGRAM, gzip(&bytes)), ["Start T 0: 1|Zoë d’Été"]);
    }
}

#[test]
fn windows_1252_is_found_however_late_it_shows() {
    let file = format!("id,name\n{}2,Zoë\n", "1,a\n".repeat(100_000));
    let outcome = load(PROGRAM, encoded(WINDOWS_1252, &file)).unwrap();
    assert_eq!(outcome.rows, ["Start T 0: 1|a", "Start T 0: 2|Zoë"]);
    assert_eq!(outcome.notes, ["T: read 100001 rows from f.csv (as windows-1252)"]);
}

#[test]
fn other_encodings_have_to_be_named() {
    for (encoding, name) in [(WINDOWS_1251, "Москва"), (GBK, "北京"), (SHIFT_JIS, "トウキョウ")] {
        let file = encoded(encoding, &format!("id,name\n1,{name}\n"));
        assert_fails(load(PROGRAM, &file), &["line 2", "not UTF-8", "`encoding"]);
        assert!(decode_text(&file).unwrap_err().contains("save it as UTF-8"));
        let program = PROGRAM.replace("csv\"", &format!("csv\" encoding {:?}", encoding.name()));
        assert_eq!(rows(&program, &file), [format!("Start T 0: 1|{name}")]);
    }
    assert_fails(load(&PROGRAM.replace("csv\"", "csv\" encoding \"morse\""), FILE), &["not a known encoding"]);
}

#[test]
fn a_file_in_two_encodings_is_refused() {
    assert_fails(load(PROGRAM, [FILE.as_bytes(), b"2,Zo\xeb\n"].concat()), &["line 3", "not UTF-8"]);
}

#[test]
fn a_damaged_or_foreign_file_is_named_for_what_it_is() {
    let packed = gzip(FILE.as_bytes());
    assert_fails(load(PROGRAM, &packed[..packed.len() - 4]), &["damaged or cut short"]);
    assert_fails(load(PROGRAM, b"PK\x03\x04\x14\0\0\0"), &["a workbook", "save it as CSV"]);
    assert_fails(load(PROGRAM, b"\xff\xfei\0d\0\0\xd8,\0"), &["not UTF-16LE"]);
    assert_fails(Folder::new(PROGRAM).load(), &["f.csv: there is no such file", "load T from"]);
}

#[test]
fn limits_stop_a_runaway_file() {
    let long = [FILE.as_bytes(), &vec![b'x'; 17 << 20]].concat();
    assert_fails(load(PROGRAM, long), &["line 3", "longer than 16 MiB"]);

    let member = gzip(&[&vec![b' '; 1 << 20][..], b"\n"].concat());
    let input = crate::load::input::Input::Piped(member.repeat(200).into());
    let error = std::io::copy(&mut input.open(encoding_rs::UTF_8).unwrap(), &mut std::io::sink()).unwrap_err();
    assert!(error.to_string().contains("more than 200 times its size"));
}
