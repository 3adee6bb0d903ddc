//! Completions, the manual page and the editors' grammar keep up with the command and the language.

use whilom_query::syntax::token::{DECLARING, OPTIONS, RESERVED};

use super::repository;
use crate::sandbox::Sandbox;

fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.whilom("--help").success();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> =
        listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(names.contains(&"export"));
    names.into_iter().map(String::from).collect()
}

#[test]
fn the_manual_page_has_every_command_and_flag() {
    let sandbox = Sandbox::new();
    let page = sandbox.whilom("man").success().replace("\\-", "-");
    for command in commands(&sandbox) {
        let (_, section) = page.split_once(&format!(".SH \"WHILOM {}\"", command.to_uppercase())).expect(&command);
        let (section, help) =
            (section.split("\n.SH").next().unwrap(), sandbox.whilom(&format!("{command} -h")).success());
        let own = help.split("Options of every command").next().unwrap().split_whitespace();
        for flag in own.filter(|word| word.starts_with("--") && *word != "--help") {
            assert!(section.contains(flag.trim_end_matches(|it: char| !it.is_alphabetic())), "{command} {flag}");
        }
    }
}

#[test]
fn every_shell_is_told_of_every_command() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = sandbox.whilom(&format!("completions {shell}")).success();
        assert!(commands(&sandbox).iter().all(|command| script.contains(command)), "{shell}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_commands_flags_and_values() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.whilom("completions bash").success());
    for (typed, expected) in [("exp", "export"), ("run --ti", "--ticks"), ("export --format pa", "parquet")] {
        let ask = format!(
            "source ./script; COMP_WORDS=(whilom {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _whilom whilom \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        let output =
            std::process::Command::new("bash").args(["-c", &ask]).current_dir(sandbox.path("")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected);
    }
}

#[test]
fn the_grammar_has_every_keyword() {
    let grammar = std::fs::read_to_string(repository("editors/vscode/syntaxes/whilom.tmLanguage.json")).unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&grammar).unwrap()["scopeName"], "source.whilom");
    let listed: Vec<&str> = grammar.split(['(', '|', ')']).collect();
    let missing: Vec<_> =
        [RESERVED, DECLARING, OPTIONS].concat().into_iter().filter(|word| !listed.contains(word)).collect();
    assert_eq!(missing, [""; 0]);
}
