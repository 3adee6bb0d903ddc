//! Creating, replacing and sharing a file.

use std::fs;
use std::path::Path;

use crate::model::*;
use crate::*;

fn steps(seed: u64) -> Vec<Step> {
    history(seed, 6, &[3, 200])
}

fn files_beside(path: &Path) -> usize {
    fs::read_dir(path.parent().unwrap()).unwrap().count()
}

#[test]
fn a_store_can_be_shared_between_threads() {
    let (store, steps) = (Store::temporary().unwrap(), steps(0));
    let reading = std::thread::scope(|scope| {
        scope.spawn(|| steps[0].commit(&store).and_then(|()| store.read())).join().unwrap().unwrap()
    });
    assert_eq!(reading.head().unwrap(), Model::after(&steps[..1]).head);
}

#[test]
fn a_world_without_a_commit_leaves_no_file() {
    let (_directory, path) = scratch();
    let store = Store::create(&path, false).unwrap();
    assert_holds(&store, &[]);
    assert!(!path.exists());
    drop(store);
    assert_eq!(files_beside(&path), 0);
}

#[test]
fn a_file_is_replaced_only_on_request_and_only_by_a_commit() {
    let (_directory, path) = scratch();
    fs::write(&path, "precious").unwrap();
    let error = Store::create(&path, false).unwrap_err();
    assert_eq!(error.to_string(), format!("{} already exists", path.display()));
    drop(Store::create(&path, true).unwrap());
    let store = Store::create(&path, true).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"precious");
    steps(0)[0].commit(&store).unwrap();
    assert_holds(&Store::open_reader(&path).unwrap(), &steps(0)[..1]);
    assert_eq!(files_beside(&path), 1);
}

#[test]
fn a_world_that_took_the_name_meanwhile_is_kept() {
    let (_directory, path) = scratch();
    let (polite, forceful) = (Store::create(&path, false).unwrap(), Store::create(&path, true).unwrap());
    let _first = write(&path, &steps(1));
    assert!(matches!(steps(2)[0].commit(&polite), Err(Error::Exists { .. })));
    assert!(matches!(steps(2)[0].commit(&forceful), Err(Error::Locked { .. })));
    drop((polite, forceful));
    assert_holds(&Store::open_reader(&path).unwrap(), &steps(1));
    assert_eq!(files_beside(&path), 1);
}

#[test]
fn a_second_writer_is_refused() {
    let (_directory, path) = scratch();
    let refused = || {
        for attempt in [Store::open_writer(&path), Store::create(&path, true)] {
            assert_eq!(attempt.unwrap_err().to_string(), format!("{} is locked by another writer", path.display()));
        }
    };
    let creator = write(&path, &steps(0));
    refused();
    drop(creator);
    let writer = Store::open_writer(&path).unwrap();
    refused();
    drop(writer);
    let replacer = Store::create(&path, true).unwrap();
    refused();
    drop(replacer);
    assert_holds(&Store::open_writer(&path).unwrap(), &steps(0));
}

#[test]
fn readers_beside_a_writer_see_whole_commits() {
    let (_directory, path) = scratch();
    let steps = history(4, 40, &[3, 200]);
    let states: Vec<_> = (1..=steps.len()).map(|done| Model::after(&steps[..done])).collect();
    let writer = write(&path, &steps[..1]);
    let reader = Store::open_reader(&path).unwrap();
    let early = reader.read().unwrap();
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| steps[1..].iter().for_each(|step| step.commit(&writer).unwrap()));
        while !writing.is_finished() {
            assert!(states.contains(&Model::read(&reader).unwrap()));
            Store::open_reader(&path).unwrap().verify().unwrap();
        }
    });
    drop(writer);
    assert_holds(&reader, &steps);
    assert!(Model::read_ledger(&early).unwrap() == states[0].ledger());
}

#[test]
fn an_unclosed_read_only_file_is_read_and_left_as_it_was() {
    let (_directory, path) = scratch();
    let copy = path.with_extension("copy");
    let _writer = write(&path, &steps(0));
    fs::copy(&path, &copy).unwrap();
    let mut permissions = copy.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&copy, permissions).unwrap();
    let reader = Store::open_reader(&copy).unwrap();
    assert_holds(&reader, &steps(0));
    assert!(matches!(reader.submit(Batch::default()), Err(Error::ReadOnly { .. })));
    drop(reader);
    assert!(fs::read(&copy).unwrap() == fs::read(&path).unwrap());
}

#[test]
fn a_writer_may_recover_a_file_under_its_readers() {
    let (_directory, path) = scratch();
    let (copy, steps) = (path.with_extension("copy"), history(9, 30, &[3, 900]));
    let _killed = write(&path, &steps[..6]);
    fs::copy(&path, &copy).unwrap();
    let reader = Store::open_reader(&copy).unwrap();
    let early = reader.read().unwrap();
    let writer = Store::open_writer(&copy).unwrap();
    steps[6..].iter().for_each(|step| step.commit(&writer).unwrap());
    assert!(Model::read_ledger(&early).unwrap() == Model::after(&steps[..6]).ledger());
    assert_holds(&reader, &steps);
}

#[test]
fn other_files_are_not_worlds_and_stay_untouched() {
    let (directory, path) = scratch();
    drop(redb::Database::create(&path).unwrap());
    let foreign = fs::read(&path).unwrap();
    for content in [&b""[..], b"redb", b"event Met(a: int)\n", &foreign] {
        fs::write(&path, content).unwrap();
        assert_eq!(is_world(&path).unwrap(), content == foreign);
        for open in [Store::open_reader, Store::open_writer, Store::open_salvage] {
            assert_eq!(open(&path).unwrap_err().to_string(), format!("{} is not a Whilom world", path.display()));
        }
        assert!(fs::read(&path).unwrap() == content);
    }
    assert!(!is_world(directory.path()).unwrap());
    assert!(matches!(Store::create(directory.path(), true), Err(Error::Io { .. })));
    let missing = path.with_extension("missing");
    assert!(Store::open_writer(&missing).unwrap_err().to_string().contains("town.missing"));
    assert!(!missing.exists());
}

#[cfg(unix)]
#[test]
fn replacing_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (_directory, path) = scratch();
    let link = path.with_extension("link");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    steps(0)[0].commit(&Store::create(&link, true).unwrap()).unwrap();
    assert!(link.is_symlink() && is_world(&path).unwrap());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
