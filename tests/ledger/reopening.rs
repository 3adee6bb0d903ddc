//! A world that is stopped at any tick and opened again goes on as if it had never stopped.

use std::path::{Path, PathBuf};

use whilom::{Options, World};

use crate::dice::Dice;
use crate::{Folder, contents, digest, open, options, repository, rounds, worlds};

/// A longer run is stopped after each of this many ticks, and then in the middle and at the end.
const MOST_STOPS: i64 = 40;
const THREADS: usize = 4;

/// Runs a program without stopping, and beside it twice with stops: once closing the file at each, and once taking a
/// copy of a file that is still open, which has no snapshot of its last tick.
fn compare(program: &Path, options: &Options, ticks: Option<&str>) {
    let folder = Folder::new();
    let [closed, unclosed, copy] = ["closed", "unclosed", "copy"].map(|name| folder.path(name));
    let mut steady = World::from_file(program, &options.clone().out(&unclosed)).unwrap();
    World::from_file(program, &options.clone().out(&closed)).unwrap().close().unwrap();
    let last = ticks.map_or(steady.last_loaded_tick().unwrap_or(0), |it| steady.parse_count(it).unwrap());
    let mut stops: Vec<i64> = (0..=last.min(MOST_STOPS)).chain([(last / 2).max(last.min(MOST_STOPS)), last]).collect();
    stops.dedup();
    for stop in stops {
        std::fs::copy(&unclosed, &copy).unwrap();
        steady.run_to(stop, &mut |_| {}).unwrap();
        let expected = (digest(&mut steady), contents(&mut steady, stop));
        for path in [&closed, &copy] {
            let place = format!("{} in tick {stop} of {}", program.display(), path.display());
            let mut resumed = open(path);
            resumed.run_to(stop, &mut |_| {}).unwrap_or_else(|error| panic!("{place}: {error}"));
            resumed.close().unwrap();
            let mut reopened = open(path);
            assert_eq!((digest(&mut reopened), contents(&mut reopened, stop)), expected, "{place}");
        }
    }
    let mut again = open(&closed).replay(last, &crate::options(), &mut |_| {}).unwrap();
    assert_eq!(contents(&mut again, last), contents(&mut steady, last), "the replay of {}", program.display());
}

#[test]
fn every_case() {
    let paths = std::fs::read_dir(repository().join("tests/cases")).unwrap().map(|entry| entry.unwrap().path());
    let programs = paths.filter(|path| path.extension().is_some_and(|it| it == "wh"));
    let mut cases: Vec<_> = programs.map(|path| (std::fs::read_to_string(&path).unwrap_or_default(), path)).collect();
    cases.retain(|(text, _)| !text.lines().any(|line| line.starts_with("//! error")));
    assert!(cases.len() > 100);
    let compare_case = |(text, path): &(String, PathBuf)| {
        let settings = |word: &'static str| text.lines().filter_map(move |line| line.strip_prefix(word));
        let constants = settings("//! set ").filter_map(|it| it.split_once('='));
        let options = constants.fold(options(), |options, (name, value)| options.set(name, value));
        compare(path, &options, settings("//! ticks ").next());
    };
    // A case spends much of its time waiting for the disk.
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            let share = cases.iter().skip(first).step_by(THREADS);
            scope.spawn(move || share.for_each(compare_case));
        }
    });
}

#[test]
fn every_example() {
    for example in whilom_examples::ALL {
        let folder = Folder::new();
        example.files.iter().for_each(|file| _ = folder.write(file.path, file.contents));
        compare(&folder.path(&format!("{}.wh", example.name)), &options(), Some(&rounds(2, 100).to_string()));
    }
}

#[test]
fn generated_worlds() {
    for seed in 0..rounds(3, 60) {
        let folder = Folder::new();
        let program = worlds::world(&mut Dice::new(seed), 6) + crate::revisions::STORIES;
        compare(&folder.write("world.wh", &program), &options().seed(seed), Some("15"));
    }
}

/// Each step is a commit with segments of its own, and a first question skips those that cannot have its key.
#[test]
fn a_key_is_found_in_whichever_commits_have_it() {
    let folder = Folder::new();
    let program = r#"event Paid(who: int, name: text); existent Guest(id: int);
        Paid(now / 2, "g{now / 2}"), start Guest(now) for 3 when true;  Paid(-1, "late") when now % 4 == 0;"#;
    let mut world = World::from_text(program, &options().out(folder.path("inn"))).unwrap();
    (0..12).for_each(|_| world.step(1).unwrap());
    world.close().unwrap();
    let first = |query| crate::ask(&mut open(&folder.path("inn")), query);
    assert_eq!(first("Paid(3, _) at t"), "6, 7");
    assert_eq!(first("Paid(-1, _) at t"), "4, 8, 12");
    assert_eq!(first(r#"Paid(who, "g2") at t"#), "2 4, 2 5");
    assert_eq!(first("Guest(5) during (s, e)"), "5 8");
    assert_eq!(first("Guest(g) during (11, e)"), "11 eschaton");
}
