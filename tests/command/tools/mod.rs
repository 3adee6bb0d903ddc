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
        sandbox.whilom("fmt --check p.wh").fails(i32::from(save("\n") == b"\r"), &[]);
    }
}
