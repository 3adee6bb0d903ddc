//! `sift` and `query` in several processes, on ports of this machine that each test picks.

use std::fs::File;
use std::net::TcpListener;
use std::process::Child;
use std::time::{Duration, Instant};

use crate::sandbox::{PATIENCE, wait};
use crate::{Outcome, Sandbox};

const TALK: &str =
    r#"event Say(a: text, b: text); Say("p{roll(1, 40)}", "p{roll(1, 40)}") when now < 400, i in 1..=5;"#;
const LATE: &str = "
    pattern Reply(a, b) within 30 { Say(a, b); then first Say(b, a); }
    view Heard(b, n) when Say(_, b) at _, n = count { Reply(_, b) at _ };";
/// It looks at every one of a trillion ticks.
const ENDLESS: &str = "pattern Wait(a) { Say(a, _); unless now % 2 == 5; then Say(a, \"nobody\"); }";

/// One that is still running when its test ends is killed.
struct Process<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    number: usize,
}

fn with_hosts(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in [("talk.wh", TALK), ("late.wh", LATE), ("endless.wh", ENDLESS)] {
        sandbox.write(name, text);
    }
    sandbox.whilom("run talk.wh --ticks 410 --out talk.whdb").success();
    let free: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    let lines: String = free.iter().map(|it| format!("{} # a comment\n\n", it.local_addr().unwrap())).collect();
    sandbox.write("hosts", lines);
    sandbox
}

impl<'a> Process<'a> {
    fn start(sandbox: &'a Sandbox, number: usize, arguments: &str) -> Self {
        let arguments = shlex::split(&format!("{arguments} --hosts hosts --process {number}")).unwrap();
        let [out, err] = ["out", "err"].map(|name| File::create(sandbox.path(&format!("{name}{number}"))).unwrap());
        Process { sandbox, child: sandbox.command(&arguments).stdout(out).stderr(err).spawn().unwrap(), number }
    }

    fn printed(&self, name: &str) -> String {
        std::fs::read_to_string(self.sandbox.path(&format!("{name}{}", self.number))).unwrap()
    }

    fn end(mut self) -> Outcome {
        Outcome { code: wait(&mut self.child).code(), stdout: self.printed("out"), stderr: self.printed("err") }
    }

    #[track_caller]
    fn fails(self, phrases: &[&str]) {
        let outcome = self.end();
        outcome.fails(1, phrases);
        assert!(outcome.stdout.is_empty() && !outcome.stderr.contains("panic"), "{outcome:#?}");
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Three processes that have met, and will never finish.
fn at_work<'a>(sandbox: &'a Sandbox, flags: &str) -> [Process<'a>; 3] {
    sandbox.write("long.wh", "event Say(a: text, b: text); initially Say(\"p{i}\", \"q\") when i in 1..=30;");
    sandbox.whilom("run long.wh --ticks 1000000000000 --out long.whdb").success();
    let all = [0, 1, 2].map(|it| Process::start(sandbox, it, &format!("sift long.whdb --with endless.wh {flags}")));
    let began = Instant::now();
    while !all.iter().all(|process| process.printed("err").contains("has joined")) {
        assert!(began.elapsed() < PATIENCE && !all.iter().any(|it| it.printed("err").contains("error")));
        std::thread::sleep(Duration::from_millis(10));
    }
    all
}

#[test]
fn three_processes_print_what_one_does() {
    let sandbox = with_hosts(3);
    for command in [
        "sift talk.whdb --with late.wh",
        "sift talk.whdb --with late.wh --partial --limit 20 --format json",
        "sift talk.whdb talk.whdb --with late.wh",
        "query talk.whdb --with late.wh 'Heard(b, n) during (s, e)' 'Reply.partial(1, a, b) at 100' --format csv",
    ] {
        let alone = sandbox.whilom(command).success();
        assert!(alone.lines().count() > 2 && !alone.contains("0 stories"), "{alone}");
        assert_eq!(sandbox.whilom(&format!("{command} --workers 3")).success(), alone);
        let all = [2, 1, 0].map(|number| Process::start(&sandbox, number, &format!("{command} --workers 2")));
        assert_eq!(all.map(|process| process.end().success()), ["", "", &alone]);
    }
}

#[test]
fn when_one_is_killed_the_others_say_which() {
    let sandbox = with_hosts(3);
    let [first, mut second, third] = at_work(&sandbox, "--workers 2");
    second.child.kill().unwrap();
    [first, third].into_iter().for_each(|it| it.fails(&["process 1 (127.0.0.1:", "has died"]));
}

#[cfg(unix)]
#[test]
fn when_one_is_stopped_or_interrupted_the_others_do_not_hang() {
    for (signal, words) in [("STOP", "has not answered for 5s"), ("INT", "has stopped: interrupted")] {
        let sandbox = with_hosts(3);
        let [first, second, third] = at_work(&sandbox, "--timeout 5");
        let kill = format!("kill -{signal} {}", third.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        [first, second].into_iter().for_each(|it| it.fails(&["process 2 (127.0.0.1:", words]));
    }
}

#[test]
fn one_that_never_comes_is_named() {
    let sandbox = with_hosts(2);
    for number in 0..2 {
        let absent = format!("process {} (127.0.0.1:", 1 - number);
        Process::start(&sandbox, number, "sift talk.whdb --timeout 1").fails(&[&absent, "did not join within 1s"]);
    }
}

#[test]
fn processes_that_differ_all_stop() {
    let sandbox = with_hosts(3);
    sandbox.whilom("run talk.wh --ticks 410 --seed 1 --out other.whdb").success();
    sandbox.write("edited.wh", LATE.replace("30", "31"));
    sandbox.write("broken.wh", "pattern");
    let usual = "sift talk.whdb --with late.wh";
    for (odd, words, own_words) in [
        ("sift other.whdb --with late.wh", "has a different world", None),
        ("sift talk.whdb --with late.wh --workers 2", "has a different number of workers", None),
        ("sift talk.whdb --with edited.wh", "were given different work", None),
        ("sift talk.whdb --with broken.wh", "ended before the work was done", Some("broken.wh")),
    ] {
        let [first, second, third] =
            [(0, usual), (1, odd), (2, usual)].map(|(at, it)| Process::start(&sandbox, at, it));
        [first, third].into_iter().for_each(|it| it.fails(&["process 1 (", words]));
        second.fails(&[own_words.unwrap_or(words)]);
    }
}

#[test]
fn wrong_flags_and_hosts_are_refused() {
    let sandbox = with_hosts(2);
    let sift = |flags: &str| sandbox.whilom(&format!("sift talk.whdb --with late.wh {flags}"));
    sift("--hosts hosts").fails(2, &["--process"]);
    sift("--hosts hosts --process 2").fails(2, &["hosts lists 2"]);
    sift("--workers 0").fails(2, &["--workers"]);
    sift("--hosts missing --process 0").fails(1, &["cannot read the hosts file missing"]);
    sandbox.write("bad", "\nno-port\n");
    sift("--hosts bad --process 0").fails(1, &["bad:2", "host:port", "no-port"]);
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [taken, other] = listeners.each_ref().map(|it| it.local_addr().unwrap());
    sandbox.write("twice", format!("{taken}\n{taken}\n"));
    sift("--hosts twice --process 0").fails(1, &["cannot both listen"]);
    sandbox.write("taken", format!("{taken}\n{other}\n"));
    sift("--hosts taken --process 0").fails(1, &[&format!("cannot listen on {taken}")]);
}
