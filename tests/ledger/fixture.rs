//! A world that an earlier build wrote must read, replay and go on for ever. `tests/README.md` says when to remake it.

use std::path::{Path, PathBuf};

use whilom::{Fork, World};

use crate::{Folder, ask_at, assert_replays, contents, digest, open, options, repository};

fn fixture(extension: &str) -> PathBuf {
    repository().join("tests/worlds/format-1").with_extension(extension)
}

/// What a copy of a world holds at some ticks, and its digest before and after it goes on.
fn record_of(path: &Path) -> String {
    let folder = Folder::new();
    std::fs::copy(path, folder.path("copy")).unwrap();
    let (mut world, mut lines) = (open(&folder.path("copy")), vec![]);
    for tick in [0, 15, 30, 50] {
        if tick > world.now() {
            lines.push(format!("digest {:016x}", digest(&mut world)));
            world.run_to(tick, &mut |_| {}).unwrap();
        }
        lines.push(format!("tick {tick}"));
        lines.extend(contents(&mut world, tick));
        lines.push(
            ask_at(&mut world, "Vale(v), inside v { Hand(h, f, name, coins, cheer, tone, days) }", tick).unwrap(),
        );
    }
    format!("{}\ndigest {:016x}\n", lines.join("\n"), digest(&mut world))
}

#[test]
fn format_1_reads_goes_on_and_replays() {
    assert_eq!(record_of(&fixture("whdb")), std::fs::read_to_string(fixture("txt")).unwrap());
    assert_replays(&mut open(&fixture("whdb")));
}

/// Its ledger has an entry of every kind, and its last snapshot a part of every kind.
#[test]
#[ignore = "it replaces the fixture"]
fn remake_the_fixture() {
    std::env::set_current_dir(repository().join("tests/worlds")).unwrap();
    let hosted = options().seed(1).function("omen", |(day,): (i64,)| Ok(format!("crow {day}")));
    let mut world = World::from_file("format-1.wh", &hosted).unwrap();
    world.step(10).unwrap();
    let fork = Fork::at(10).program("format-1.wh").seed(2).set("LEVEL", "3").out("format-1.whdb").replace(true);
    let mut world = world.fork(&fork.input(r#"Gift("Cy", 1)"#)).unwrap();
    world.step(10).unwrap();
    world.input(r#"Gift("Di", 1 / (now - now))"#).unwrap();
    world.step(1).unwrap_err();
    world.step(10).unwrap();
    world.define("table Motto(words: text); Motto(\"for ever\");").unwrap();
    world.close().unwrap();
    std::fs::write(fixture("txt"), record_of(&fixture("whdb"))).unwrap();
}
