//! Data in and out, and the tools for writing programs.

mod exporting;
mod importing;
mod language_server;
mod laying_out;
mod manuals;
mod parquet;
mod round_trip;

use std::path::{Path, PathBuf};

use crate::sandbox::Sandbox;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The programs in a folder of the repository, at any depth.
fn programs(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let all = paths.into_iter().flat_map(|path| if path.is_dir() { programs(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "wh")).collect()
}

impl Sandbox {
    fn text_of(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

#[test]
fn a_program_and_a_script_read_however_they_were_saved() {
    let (sandbox, text) =
        (Sandbox::new(), "table Größe(größe: text);\n// é\ndo start Größe(\"é\");\n.step\nGröße(x)\n");
    let program = "table Größe(größe: text);\n// é\nGröße(\"é\");\n";
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.chars().map(|it| it as u8).collect(),
    ];
    for save in savings {
        sandbox.write("p.wh", save(program));
        sandbox.write("script", save(text));
        assert_eq!(sandbox.csv("run p.wh -q 'Größe(größe: 名)'"), "名\né\n");
        assert_eq!(sandbox.piping("repl --format csv", ".read script").success(), "x\né\n");
        assert_eq!(sandbox.call(&["repl", "--format", "csv"], save(text)).success(), "x\né\n");
        assert!(sandbox.call(&["fmt", "-"], save(program)).success().contains("Größe(\"é\");"));
        sandbox.whilom("fmt --check p.wh").fails(i32::from(save("\n") == b"\r"), &[]);
    }
}

#[test]
#[cfg(unix)]
fn a_program_from_a_pipe_is_read_once() {
    let sandbox = Sandbox::new();
    let piped = |arguments: &str| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        std::io::Write::write_all(&mut writer, b"table T(n: int); T(7);").unwrap();
        drop(writer);
        sandbox.command(&shlex::split(arguments).unwrap()).stdin(reader).output().unwrap()
    };
    assert_eq!(piped("run /dev/stdin -q T(n) --format csv").stdout, b"n\n7\n");
    let sweep = piped("sweep /dev/stdin -q T(n)");
    assert!(sweep.status.code() == Some(2) && String::from_utf8_lossy(&sweep.stderr).contains("is not a file"));
}

#[test]
fn a_load_reports_its_rows_and_dates_when_it_begins_a_world_and_when_it_appends() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "p.wh",
        r#"calendar tick = 1 day, start = "1970-01-01"; event E(n: int); load E from "a.csv" at unix(t);"#,
    );
    sandbox.write("a.csv", "n,t\n1,86400\n2,200000\n");
    sandbox.write("b.csv", "n,t\n3,946684800\n");
    let first = sandbox.whilom("run p.wh --out w.whdb");
    assert_eq!((&*first.stdout, &*first.stderr), ("", "note: E: read 2 rows from a.csv, 1970-01-02 to 1970-01-03\n"));
    let later = sandbox.whilom("run w.whdb --load E=b.csv");
    assert_eq!(later.stderr, "note: E: read 1 row from b.csv, 2000-01-01 to 2000-01-01\n");
    assert_eq!(sandbox.whilom("query w.whdb E(n)").stderr, "");
}

#[test]
fn a_date_in_another_spelling_is_not_a_sum() {
    let sandbox = Sandbox::with_world();
    for date in ["02/01/1900", "1900/01/02", "1/1900", "2-1-00"] {
        sandbox.whilom(&format!("query family.whdb t=now --at {date}")).fails(2, &["is not a date", "1950-06-01"]);
    }
    assert_eq!(sandbox.csv("query family.whdb t=now --at '14/2 - 1'"), "t\n6\n");
}
