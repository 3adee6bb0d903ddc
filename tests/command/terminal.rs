//! The command and its shell in a real pseudo-terminal.

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

use crate::{Sandbox, sandbox};

const UP: &str = "\u{1b}[A";
const CTRL_C: &str = "\u{3}";
const CTRL_D: &str = "\u{4}";

struct Terminal(PtySession);

impl Terminal {
    /// Runs the binary in a terminal of 20 lines and 60 columns, without colour unless `settings` say otherwise.
    fn open(sandbox: &Sandbox, arguments: &str, settings: &str) -> Self {
        let whilom = sandbox.command(&[] as &[&str]);
        let mut command = std::process::Command::new("sh");
        let script =
            format!("stty rows 20 cols 60; export TERM=xterm NO_COLOR=1 PAGER= {settings}; exec \"$0\" {arguments}");
        command.args(["-c", &script]).arg(whilom.get_program()).current_dir(sandbox.path(""));
        command.env("WHILOM_HISTORY", sandbox.path("history"));
        Self(spawn_command(command, Some(sandbox::PATIENCE.as_millis() as u64 / 5)).unwrap())
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).and_then(|_| self.0.flush()).unwrap();
        self
    }

    /// Waits for a text, and returns what came before it. The terminal's reader takes each byte for a character.
    #[track_caller]
    fn sees(&mut self, text: &str) -> String {
        let before = self.0.exp_string(&text.bytes().map(char::from).collect::<String>()).unwrap();
        String::from_utf8_lossy(&before.chars().map(|byte| byte as u8).collect::<Vec<_>>()).into()
    }

    /// Types an entry at the next prompt. Keys that come before a prompt may be lost.
    #[track_caller]
    fn enter(&mut self, keys: &str) -> &mut Self {
        self.sees("\u{1b}[?2004h");
        self.press(keys).press("\r")
    }

    /// What is left to read, and the exit code.
    #[track_caller]
    fn ends(&mut self) -> (String, i32) {
        let rest = self.0.exp_eof().unwrap();
        let WaitStatus::Exited(_, code) = self.0.process().wait().unwrap() else { panic!("a signal ended it") };
        (rest, code)
    }
}

#[test]
fn tab_completes_commands_types_fields_and_variants() {
    let sandbox = Sandbox::with_world();
    let mut shell = Terminal::open(&sandbox, "repl family.whdb", "");
    shell.enter(".desc\t Marr\t").sees("exclusive");
    shell.enter("Per\t(p, se\tWo\t), c = p.co\t").sees("│ 1 Ada │ 5 │");
}

#[test]
fn the_prompt_follows_time_travel() {
    let sandbox = Sandbox::with_world();
    let mut shell = Terminal::open(&sandbox, "repl family.whdb", "");
    shell.enter(".at 1900-01-04").enter("Married(1, b)").sees("whilom 3 1900-01-04 (past)> ");
    shell.sees("2 Bo");
    shell.enter(".at now").enter("Married(1, b)").sees("whilom 8 1900-01-09> ");
    shell.sees("3 Cy");
    assert_eq!(shell.enter(".quit").ends().1, 0);
}

#[test]
fn an_entry_spans_lines_and_is_remembered_next_time() {
    let sandbox = Sandbox::with_world();
    let mut shell = Terminal::open(&sandbox, "repl family.whdb", "");
    shell.enter("n = 700 + count {\rPerson(_) }").sees("│ 702 │");
    shell.sees("> ");
    shell.press(CTRL_D).ends();
    Terminal::open(&sandbox, "repl family.whdb", "").enter(UP).sees("│ 702 │");
}

#[test]
fn an_error_keeps_the_shell_and_an_empty_line_ends_an_entry() {
    let sandbox = Sandbox::with_programs();
    let mut shell = Terminal::open(&sandbox, "repl family.wh", "");
    shell.enter(".step 3").enter("Person(p,\r").sees("error");
    shell.enter("t = now * 111").sees("│ 333 │");
}

#[test]
fn ctrl_c_stops_a_run_or_a_query_and_keeps_the_shell() {
    let sandbox = Sandbox::with_programs();
    let mut shell = Terminal::open(&sandbox, "repl dice.wh", "");
    shell.enter(".step 1000000000000").sees(" a second, ");
    shell.sees(" left");
    shell.press(CTRL_C).sees("interrupted");
    shell.enter("n = count { a in 1..=1000000, b in 1..=1000000, a * b % 7 == 9 }").sees(" left, ");
    shell.sees("% a second, answering");
    shell.press(CTRL_C).sees("interrupted");
    shell.enter("now > 0, now == count { Roll(_) at _ }").sees("│ true ");
}

#[test]
fn a_life_leads_to_why_a_marriage_ended() {
    let sandbox = Sandbox::with_world();
    let mut shell = Terminal::open(&sandbox, "repl family.whdb", "");
    shell.enter(".life Ada").sees("`.why Married.end(1, 2)` tells why");
    shell.enter(".at 2").enter(".why Married.end(1, 2)").sees("`.at now` returns");
    shell.enter(".at now").enter(".why Married.end(1, 2)").sees("Person.end(Bo (2))");
}

#[test]
fn a_long_pass_through_history_shows_its_rate_and_the_time_left() {
    let sandbox = Sandbox::with_programs();
    sandbox.whilom("run dice.wh --ticks 2000 --out dice.whdb").success();
    let mut shell = Terminal::open(&sandbox, "repl dice.whdb", "");
    shell.enter("pattern Slow(n) { Roll(n), count { i in 0..3000000, (i + n) % 7 == 9 } > 0; }").sees(" left, ");
    shell.sees(" ticks a second");
    shell.press(CTRL_C).sees("interrupted");
}

#[test]
fn a_sweep_shows_its_rate_before_any_run_has_ended() {
    let sandbox = Sandbox::with_programs();
    let mut sweep =
        Terminal::open(&sandbox, "sweep dice.wh --seeds 1..=2 --ticks 4999999999 -q 't = now'", "; stty cols 99");
    sweep.sees(" of 10,000,000,000 ticks, ");
    sweep.sees(" left");
    sweep.press(CTRL_C).ends();
}

#[test]
fn leaving_with_unsaved_ticks_asks_first() {
    let sandbox = Sandbox::with_programs();
    let mut shell = Terminal::open(&sandbox, "repl family.wh", "");
    shell.enter(".step 3").enter(".quit").enter("n").sees("3 ticks are not saved");
    shell.enter(".step").enter(".quit").enter("y").sees("4 ticks are not saved");
    assert_eq!(shell.ends().1, 0);
}

#[test]
fn a_table_fits_the_terminal() {
    let sandbox = Sandbox::with_programs();
    let query = format!("a = \"{}\", n = 1234567890123, b = \"{}\"", "山".repeat(50), "x".repeat(50));
    let table = Terminal::open(&sandbox, &format!("run dice.wh -q '{query}'"), "").sees("cut to fit");
    let row = table.lines().find(|line| line.contains('山')).unwrap().trim_end();
    assert_eq!(row, format!("│ {}…  │ 1234567890123 │ {}… │", "山".repeat(8), "x".repeat(17)));
}

#[test]
fn the_features_of_a_life_are_wrapped_between_them() {
    let sandbox = Sandbox::with_world();
    let mut shell = Terminal::open(&sandbox, "repl family.whdb", "; stty cols 30");
    shell.enter(".life 1").sees("name = Ada, sex = Woman,\r\ncoins = 5");
}

#[test]
fn only_a_tall_result_goes_through_the_pager() {
    let sandbox = Sandbox::with_programs();
    sandbox.write("pager", "sed 's/^/paged /'");
    let mut shell = Terminal::open(&sandbox, "repl dice.wh", "PAGER='sh pager'");
    assert!(!shell.enter("x in 1..=5").sees("└").contains("paged"));
    shell.enter("x in 1..=50").sees("paged 50 rows");
}

#[test]
fn colour_goes_to_a_terminal_unless_no_color_is_set() {
    let sandbox = Sandbox::with_programs();
    let call = "run family.wh -q 'Person(p)' -q 'x = 1 / (now - now)'";
    assert!(!Terminal::open(&sandbox, call, "").ends().0.contains('\u{1b}'));
    assert!(Terminal::open(&sandbox, call, "; unset NO_COLOR").ends().0.contains("\u{1b}[36mAda"));
    Terminal::open(&sandbox, "repl family.wh", "; unset NO_COLOR").enter("Person(p) limit 1").sees("\u{1b}[35mlimit");
}
