//! A real process, killed while it writes.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::faults::assert_recovers;
use crate::generate::{Random, cases};
use crate::model::*;
use crate::*;

/// Makes this test's process the writer that is killed.
const VICTIM: &str = "WHILOM_KILLED_WRITER";
const ACKNOWLEDGED: &str = "acknowledged";

#[test]
fn a_killed_writer_loses_nothing_acknowledged() {
    let mut steps = history(11, 20, &[2, 40, 300]);
    // Closing has to compact the space of a large snapshot that was replaced.
    let noise =
        Block { len: 60_000, columns: vec![Column::Words((0..60_000).map(|seed| Random(seed).word()).collect())] };
    for (position, parts) in [(16, vec![("noise".to_owned(), noise)]), (19, vec![])] {
        steps.insert(position, Step::Batch(Batch { snapshot: Some(Snapshot { tick: -2, parts }), ..Batch::default() }));
    }
    if let Some(path) = std::env::var_os(VICTIM) {
        let store = Store::create(Path::new(&path), false).unwrap();
        for step in &steps {
            step.commit(&store).unwrap();
            println!("{ACKNOWLEDGED}");
        }
        return;
    }
    let (mut random, mut writing, mut closing) = (Random(0), 0, 0);
    for round in 0..cases(6, 300) {
        let (_directory, path) = scratch();
        let commits = if round % 3 == 0 { steps.len() } else { 1 + random.below(steps.len() - 5) };
        let (acknowledged, killed) = kill_writer(&path, commits, Duration::from_micros(random.below(12_000) as u64));
        writing += usize::from(acknowledged < steps.len());
        closing += usize::from(acknowledged == steps.len() && killed);
        assert_recovers(&path, &steps, acknowledged);
    }
    println!("{writing} writers were killed while writing, and {closing} while closing");
    assert!(writing > 0);
}

/// Kills a writer a while after some commits. Returns how many it acknowledged in all, and whether it was still running.
fn kill_writer(path: &Path, commits: usize, delay: Duration) -> (usize, bool) {
    let mut writer = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "kills::a_killed_writer_loses_nothing_acknowledged", "--nocapture"])
        .env(VICTIM, path)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(writer.stdout.take().unwrap()).lines();
    let mut acknowledgements = lines.filter(|line| line.as_ref().unwrap().ends_with(ACKNOWLEDGED));
    assert_eq!(acknowledgements.by_ref().take(commits).count(), commits);
    std::thread::sleep(delay);
    writer.kill().unwrap();
    let killed = !writer.wait().unwrap().success();
    (commits + acknowledgements.count(), killed)
}
