//! The stored bytes are those of `docs/file-format.md`, read and edited here with redb alone.

use std::fs;
use std::path::Path;

use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition, TableHandle};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::*;
use crate::*;

fn table(name: &str) -> TableDefinition<'_, u64, &'static [u8]> {
    TableDefinition::new(name)
}

fn sealed(name: &str, key: u64, content: &[u8]) -> Vec<u8> {
    [content, &xxh3_64_with_seed(content, xxh3_64_with_seed(name.as_bytes(), key)).to_le_bytes()].concat()
}

/// Sets or removes a value, leaving redb's own checksums right.
fn edit(path: &Path, name: &str, key: u64, value: Option<Vec<u8>>) {
    let database = Database::create(path).unwrap();
    let transaction = database.begin_write().unwrap();
    let mut table = transaction.open_table(table(name)).unwrap();
    match value {
        Some(value) => drop(table.insert(key, value.as_slice()).unwrap()),
        None => drop(table.remove(key).unwrap()),
    }
    drop(table);
    transaction.commit().unwrap();
}

/// The table, key and content of each value in the page's example.
fn documented() -> Vec<(String, u64, Vec<u8>)> {
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/file-format.md")).unwrap();
    let lines = page.lines().skip_while(|line| *line != "| table | key | content |").skip(2);
    let value = |line: &str| {
        let fields: Vec<_> = line.split('`').collect();
        let content = fields[5].split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
        (fields[1].to_owned(), fields[3].parse().unwrap(), content)
    };
    lines.take_while(|line| line.starts_with('|')).map(value).collect()
}

fn example() -> [Step; 1] {
    let names = Column::Texts { texts: vec!["Al".into()], codes: vec![0, Column::NO_TEXT] };
    let block = Block { len: 2, columns: vec![Column::Words(vec![7, 7]), names] };
    let state = Block { len: 1, columns: vec![Column::Words(vec![-1])] };
    [Step::Batch(Batch {
        head: Head { now: 3, digest: 300 },
        entries: vec![Entry { tick: 0, kind: 1, fields: vec!["hi".to_owned()] }],
        segments: vec![(stream(Part::Chronicle, "Met"), Segment { revision: 1, ticks: vec![2, 3], block })],
        snapshot: Some(Snapshot { tick: 3, parts: vec![("n".to_owned(), state)] }),
    })]
}

#[test]
fn the_example_is_written_as_documented() {
    let (_directory, path) = scratch();
    drop(write(&path, &example()));
    let database = Database::open(&path).unwrap();
    let transaction = database.begin_read().unwrap();
    let mut found = Vec::new();
    for handle in transaction.list_tables().unwrap() {
        for pair in transaction.open_table(table(handle.name())).unwrap().range(..).unwrap() {
            let (key, value) = pair.unwrap();
            found.push((handle.name().to_owned(), key.value(), value.value().to_vec()));
        }
    }
    let seal = |(name, key, content): (String, u64, Vec<u8>)| (name.clone(), key, sealed(&name, key, &content));
    assert_eq!(found, documented().into_iter().map(seal).collect::<Vec<_>>());
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let (_directory, path) = scratch();
    drop(write(&path, &example()));
    edit(&path, "whilom", 0, Some(sealed("whilom", 0, &(FORMAT + 1).to_le_bytes())));
    let before = fs::read(&path).unwrap();
    for open in [Store::open_reader, Store::open_writer, Store::open_salvage] {
        let expected = "town.world has file format 2, and this Whilom reads up to format 1: upgrade Whilom";
        assert!(open(&path).unwrap_err().to_string().ends_with(expected));
    }
    assert!(fs::read(&path).unwrap() == before);
}

#[test]
fn a_lost_or_misplaced_value_is_damage() {
    for (name, key, content) in documented() {
        for value in [None, Some(sealed(&name, key + 1, &content)), Some(sealed("other", key, &content))] {
            let (_directory, path) = scratch();
            drop(write(&path, &example()));
            edit(&path, &name, key, value);
            let outcome = Store::open_reader(&path).and_then(|store| store.verify());
            assert!(matches!(outcome, Err(Error::Damaged { .. })), "{name} {key}: {outcome:?}");
            if name.starts_with("whilom") {
                assert!(Model::read(&Store::open_salvage(&path).unwrap()).unwrap() == Model::after(&example()));
            }
        }
    }
}
