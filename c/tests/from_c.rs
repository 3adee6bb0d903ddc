//! The interface as C sees it.

use std::path::Path;

const HEADER: &str = "include/whilom.h";

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate().unwrap();
    if std::env::var_os("WHILOM_WRITE_HEADER").is_some() {
        bindings.write_to_file(HEADER);
    }
    let mut generated = vec![];
    bindings.write(&mut generated);
    let committed = std::fs::read_to_string(HEADER).unwrap().replace("\r\n", "\n");
    assert!(committed.as_bytes() == generated, "{HEADER} is stale: run this test with WHILOM_WRITE_HEADER=1");
}

/// Builds a C program against the shared library, runs it in an empty folder, and gives what it prints. With
/// `WHILOM_VALGRIND` it runs under valgrind.
#[cfg(unix)]
fn run(source: &Path) -> String {
    use std::process::Command;

    let (folder, tests) = (tempfile::tempdir().unwrap(), std::env::current_exe().unwrap());
    let (program, libraries) = (folder.path().join("program"), tests.parent().unwrap().display());
    let mut compiler = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    compiler
        .args(["-std=c99", "-g", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Iinclude", "-o"])
        .arg(&program)
        .arg(source);
    compiler.args([format!("-L{libraries}"), format!("-Wl,-rpath,{libraries}"), "-lwhilom_c".into()]);
    assert!(compiler.status().unwrap().success());
    let mut command = Command::new(&program);
    if std::env::var_os("WHILOM_VALGRIND").is_some() {
        command = Command::new("valgrind");
        let suppressions = concat!("--suppressions=", env!("CARGO_MANIFEST_DIR"), "/tests/valgrind.supp");
        command
            .args(["--quiet", "--error-exitcode=9", "--leak-check=full", "--num-callers=30", suppressions])
            .arg(&program);
    }
    let output = command.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[cfg(unix)]
fn a_c_program_runs_a_world() {
    assert_eq!(run(Path::new("tests/host.c")), "done\n");
}

#[test]
#[cfg(unix)]
fn the_example_in_the_docs_prints_what_they_say() {
    let page = std::fs::read_to_string("../docs/embedding.md").unwrap();
    let (source, rest) = page.split_once("```c\n").unwrap().1.split_once("```").unwrap();
    let printed = rest.split_once("```text\n").unwrap().1.split_once("```").unwrap().0;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("example.c"), source).unwrap();
    assert_eq!(run(&folder.path().join("example.c")), printed);
}
