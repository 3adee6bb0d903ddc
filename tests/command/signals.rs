//! Ctrl-C in a long run.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::{Sandbox, sandbox};

#[test]
fn ctrl_c_leaves_a_world_that_can_go_on() {
    let sandbox = Sandbox::with_programs();
    sandbox.whilom("run dice.wh --out dice.whdb").success();
    let mut run =
        sandbox.command(&["run", "dice.whdb", "--ticks", "1000000000000"]).stderr(Stdio::null()).spawn().unwrap();
    let started = Instant::now();
    while sandbox.info("dice.whdb")["now"] == 0 && started.elapsed() < sandbox::PATIENCE {
        std::thread::sleep(Duration::from_millis(50));
    }
    let interrupt = format!("kill -INT {}", run.id());
    assert!(std::process::Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert_eq!(sandbox::wait(&mut run).code(), Some(130));

    let now = sandbox.info("dice.whdb")["now"].as_i64().unwrap();
    let rolls = sandbox.csv("run dice.whdb --ticks 2 -q 'n = count { Roll(_) at _ }'");
    assert_eq!(rolls, format!("n\n{}\n", now + 2));
}
