//! Kills, full disks, second writers and read-only files: no acknowledged tick is lost, and no answer is wrong.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::{Sandbox, rounds, sandbox};

/// Its state, timers, delayed heads and partial matches all matter to the next tick.
const CHURN: &str = "
event Roll(n: int); relation Lit(n: int); affinity Total(n: int); event Pair(n: int);
Roll(roll(1, 20)) when true;
start Lit(n) for n, set Total[] += 1 when Roll(n);
pattern Twice(n) within 9 { Roll(n); then Roll(n), Lit(n); }
Pair(n) after 3 when Twice(n) at now - 1;
";

impl Sandbox {
    fn with_churn() -> Self {
        let sandbox = Self::new();
        sandbox.write("churn.wh", CHURN);
        sandbox.whilom("run churn.wh --ticks 1 --out churn.whdb").success();
        sandbox
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = self.command(&shlex::split(arguments).unwrap());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// The last tick of `churn.whdb`, which must be whole.
    fn whole_tick(&self) -> i64 {
        let answer = self.csv("query churn.whdb 't = now, rolls = count { Roll(_) at _ }, total = Total[]'");
        let cells: Vec<i64> = answer.lines().nth(1).unwrap().split(',').map(|cell| cell.parse().unwrap()).collect();
        assert_eq!(cells, [cells[0]; 3]);
        cells[0]
    }

    /// Checks that `churn.whdb` goes on, and is then what a run without a stop gives.
    fn assert_goes_on(&self) {
        self.whilom("verify churn.whdb").success();
        self.whilom("run churn.whdb --ticks 20").success();
        self.whilom(&format!("run churn.wh --ticks {} --out steady.whdb --force", self.whole_tick())).success();
        self.whilom("diff churn.whdb steady.whdb").success();
    }
}

/// Steps a shell until it is killed, and gives the last tick that it acknowledged.
fn kill_a_shell(sandbox: &Sandbox, dice: &mut fastrand::Rng) -> i64 {
    let mut shell = sandbox.start("repl churn.whdb --format json");
    let (mut stdin, stdout) = (shell.stdin.take().unwrap(), BufReader::new(shell.stdout.take().unwrap()));
    // Some scripts end, so that kills also fall while the world closes.
    let steps = dice.usize(1..40);
    stdin.write_all(format!(".step {}\nt = now;\n", dice.u32(1..30)).repeat(steps).as_bytes()).unwrap();
    drop(stdin);
    let tick =
        |line: std::io::Result<String>| serde_json::from_str::<serde_json::Value>(&line.ok()?).ok()?["t"].as_i64();
    let mut ticks = stdout.lines().map_while(tick);
    let before = ticks.by_ref().take(dice.usize(0..=steps)).last();
    std::thread::sleep(Duration::from_micros(dice.u64(0..20_000)));
    shell.kill().and_then(|()| shell.wait()).unwrap();
    ticks.last().or(before).unwrap_or(0)
}

#[test]
fn a_killed_shell_loses_no_step_that_returned() {
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..rounds(1, 18) {
        let (sandbox, mut known) = (Sandbox::with_churn(), 1);
        for _ in 0..10 {
            let acknowledged = kill_a_shell(&sandbox, &mut dice).max(known);
            known = sandbox.whole_tick();
            assert!(known >= acknowledged, "tick {acknowledged} was acknowledged, and the world is at {known}");
        }
        sandbox.assert_goes_on();
    }
}

#[test]
fn a_long_run_commits_as_it_goes_beside_readers_and_refuses_a_second_writer() {
    let mut dice = fastrand::Rng::with_seed(2);
    for _ in 0..rounds(1, 20) {
        let (sandbox, started) = (Sandbox::with_churn(), Instant::now());
        let mut run = sandbox.start("run churn.whdb --ticks 1000000000");
        let mut seen = 1;
        while seen == 1 && started.elapsed() < sandbox::PATIENCE {
            seen = sandbox.whole_tick();
        }
        let others = ["run churn.whdb --ticks 1", "run churn.wh --out churn.whdb --force"].map(|it| sandbox.whilom(it));
        std::thread::sleep(Duration::from_millis(dice.u64(0..700)));
        run.kill().and_then(|()| run.wait()).unwrap();
        others.iter().for_each(|outcome| outcome.fails(1, &["churn.whdb is locked by another writer"]));
        assert!(seen > 1 && sandbox.whole_tick() >= seen);
        sandbox.assert_goes_on();
    }
}

/// A limit on the size of files stands in for the disk.
#[test]
fn a_full_disk_is_an_error_and_leaves_a_world_that_goes_on() {
    let sandbox = Sandbox::with_churn();
    let blocks = std::fs::metadata(sandbox.path("churn.whdb")).unwrap().len() / 512 + 1;
    let limited = |arguments: &str| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {arguments}");
        let mut command = std::process::Command::new("sh");
        let output =
            command.args(["-c", &script, env!("CARGO_BIN_EXE_whilom")]).current_dir(sandbox.path("")).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), stderr.matches("error:").count()), (Some(1), 1), "{stderr}");
        assert!(stderr.contains(".whdb") && stderr.contains("too large"), "{stderr}");
    };
    limited("run churn.whdb --ticks 1000000000");
    sandbox.write("wide.wh", "event Roll(n: int); Roll(roll(1, 1 << 60)) when i in 1..=100000;");
    sandbox.whilom("run wide.wh --ticks 1 --out wide.whdb").success();
    limited("fork wide.whdb --at 1 --out fork.whdb");
    assert!(!sandbox.path("fork.whdb").exists());
    sandbox.assert_goes_on();
}

#[test]
fn reading_commands_need_no_permission_to_write_and_change_nothing() {
    let sandbox = Sandbox::with_world();
    let path = sandbox.path("family.whdb");
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o444)).unwrap();
    let state = || (std::fs::read(&path).unwrap(), std::fs::metadata(&path).unwrap().modified().unwrap());
    let before = state();
    for command in
        ["query W 'Person(p)'", "verify W", "replay W", "diff W W", "fork W --at 3 --out fork.whdb", "sift W"]
    {
        sandbox.whilom(&command.replace('W', "family.whdb")).success();
    }
    // The superuser can write to any file.
    if std::fs::OpenOptions::new().write(true).open(&path).is_err() {
        sandbox.whilom("run family.whdb --ticks 1").fails(1, &["family.whdb", "denied"]);
    }
    assert!(state() == before);
}
