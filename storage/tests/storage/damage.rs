//! Flipped bytes and cut files: a clear error or the right answer, and the file stays as it was.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::generate::{Random, cases};
use crate::model::*;
use crate::*;

const PAGE: usize = 4096;

/// The bytes of a world, as its writer left them when it closed, and as a kill would have.
fn originals(path: &Path, steps: &[Step]) -> [Vec<u8>; 2] {
    let writer = write(path, steps);
    let unclosed = fs::read(path).unwrap();
    drop(writer);
    [fs::read(path).unwrap(), unclosed]
}

/// Flips a byte that is likely to matter: in the file's header, near the start of a page in use, or anywhere in one.
fn flip(random: &mut Random, bytes: &mut [u8]) -> usize {
    let page = loop {
        let page = random.below(bytes.len() / PAGE) * PAGE;
        if bytes[page..][..PAGE].iter().any(|&byte| byte != 0) {
            break page;
        }
    };
    let (start, reach) = random.pick(&[(0, 320), (page, 8), (page, 100), (page, 100), (page, 600), (page, PAGE)]);
    let position = start + random.below(reach);
    let masks = [1 << random.below(8), 1 + random.below(255) as u8];
    bytes[position] ^= random.pick(&masks);
    position
}

/// Tries every way in, and says how the damage showed.
fn examine(path: &Path, damaged: &[u8], model: &Model) -> &'static str {
    fs::write(path, damaged).unwrap();
    let is_right = |outcome: Result<Model, Error>, expected: &Model| match outcome {
        Ok(found) => {
            assert!(found == *expected, "a wrong answer");
            true
        }
        Err(error) => {
            assert!(matches!(error, Error::Damaged { .. } | Error::NotAWorld { .. }), "{error}");
            assert!(error.to_string().contains("town.world"), "{error}");
            false
        }
    };
    let read = is_right(Store::open_reader(path).and_then(|store| Model::read(&store)), model);
    let verified = is_right(Store::open_reader(path).and_then(|store| store.verify()).map(|()| model.clone()), model);
    // A salvage skips redb's check, as the reader of a large file does.
    is_right(Store::open_salvage(path).and_then(|store| Model::read(&store)), model);
    let ledger = Store::open_salvage(path).and_then(|store| Model::read_ledger(&store.read()?));
    let salvaged = is_right(ledger, &model.ledger());
    assert!(fs::read(path).unwrap() == damaged, "a reader changed the file");
    let written = is_right(Store::open_writer(path).and_then(|store| Model::read(&store)), model);
    assert!(written || fs::read(path).unwrap() == damaged, "a writer changed a file that it refused");
    assert_eq!(verified, written, "verify and a writer disagree");
    match (verified, read, salvaged) {
        (true, ..) => "harmless",
        (false, true, _) => "readable, refused by verify and writers",
        (false, false, true) => "refused, ledger salvaged",
        (false, false, false) => "refused",
    }
}

#[test]
fn a_corrupted_copy_never_gives_a_wrong_answer() {
    let (_directory, path) = scratch();
    let steps = history(2, 16, &[2, 40, 900]);
    let (model, originals) = (Model::after(&steps), originals(&path, &steps));
    let mut outcomes = BTreeMap::new();
    for seed in 0..cases(100, 4000) {
        let (mut random, mut bytes) = (Random(seed as u64), originals[seed % 2].clone());
        if random.below(10) == 0 {
            let len = random.below(bytes.len());
            bytes.truncate(random.pick(&[len, len / PAGE * PAGE, len % 400]));
            println!("seed {seed}: cut to {}", bytes.len());
        } else {
            println!("seed {seed}: flipped {}", flip(&mut random, &mut bytes));
        }
        *outcomes.entry(examine(&path, &bytes, &model)).or_insert(0) += 1;
    }
    println!("{outcomes:?}");
    assert!(outcomes.contains_key("refused") && outcomes.contains_key("refused, ledger salvaged"));
}

#[test]
fn every_bit_of_the_header_is_checked_or_harmless() {
    let (_directory, path) = scratch();
    let steps = history(2, 3, &[2]);
    let (model, previous) = (Model::after(&steps), Model::after(&steps[..2]));
    for (which, original) in originals(&path, &steps).into_iter().enumerate() {
        // The first 32 bytes are those that redb's checksums leave out.
        for bit in (0..32 * 8).filter(|bit| bit / 8 == 9 || bit % cases(5, 1) == 0) {
            println!("original {which}: bit {} of byte {}", bit % 8, bit / 8);
            let mut bytes = original.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            // After a kill, this bit alone says whether the last commit was finished.
            examine(&path, &bytes, if (which, bit) == (1, 9 * 8) { &previous } else { &model });
        }
    }
}

#[test]
fn a_closed_file_that_lacks_its_last_byte_is_refused() {
    let (_directory, path) = scratch();
    let [closed, _] = originals(&path, &history(0, 3, &[5]));
    fs::write(&path, &closed[..closed.len() - 1]).unwrap();
    let expected = format!("{} is damaged in its structure: the file is cut short", path.display());
    assert_eq!(Store::open_reader(&path).unwrap_err().to_string(), expected);
}

#[test]
fn damage_is_named_and_spares_the_ledger() {
    let (_directory, path) = scratch();
    let block =
        |text: &str| Block { len: 1, columns: vec![Column::Texts { texts: vec![text.into()], codes: vec![0] }] };
    let segment = |part, text| (stream(part, "Said"), Segment { revision: 0, ticks: vec![0], block: block(text) });
    let steps = [Step::Batch(Batch {
        head: Head { now: 0, digest: 1 },
        entries: vec![Entry { tick: 0, kind: 0, fields: vec!["<entry>".to_owned()] }],
        segments: vec![segment(Part::Ledger, "<loaded>"), segment(Part::Chronicle, "<change>")],
        snapshot: Some(Snapshot { tick: 0, parts: vec![("Said".to_owned(), block("<state>"))] }),
    })];
    let [closed, _] = originals(&path, &steps);
    let marks = [
        ("<entry>", Section::Ledger),
        ("<loaded>", Section::Ledger),
        ("<change>", Section::Chronicle),
        ("<state>", Section::Snapshots),
    ];
    for (mark, expected) in marks {
        let mut bytes = closed.clone();
        for start in (0..closed.len()).filter(|&start| closed[start..].starts_with(mark.as_bytes())) {
            bytes[start + 1] ^= 1;
        }
        fs::write(&path, bytes).unwrap();
        for error in [Store::open_reader(&path).err(), Store::open_salvage(&path).unwrap().verify().err()] {
            assert!(matches!(error, Some(Error::Damaged { section, .. }) if section == expected), "{mark}: {error:?}");
        }
        let ledger = Model::read_ledger(&Store::open_salvage(&path).unwrap().read().unwrap());
        assert_eq!(ledger.ok(), (expected != Section::Ledger).then(|| Model::after(&steps).ledger()));
    }
}

/// redb allocates for a page before it reads it, and a page's number says how large it is.
#[cfg(target_os = "linux")]
#[test]
fn a_false_page_size_is_not_allocated() {
    const TWO_GIB: u8 = 19 << 3;
    let (_directory, path) = scratch();
    let steps = history(2, 16, &[2, 40, 900]);
    let [closed, _] = originals(&path, &steps);
    let (mut branches, mut roots) = (0, 0);
    for (number, page) in closed.chunks(PAGE).enumerate() {
        let count = usize::from(page[2]);
        let position = if page[0] == 2 && page[3] == 0 {
            branches += 1;
            8 + 16 * (count + 1) + 7
        } else if page[68..].starts_with(b"chroniclechronicle index") {
            roots += 1;
            usize::from(page[32]) + 17
        } else {
            continue;
        };
        let mut bytes = closed.clone();
        bytes[number * PAGE + position] |= TWO_GIB;
        examine(&path, &bytes, &Model::after(&steps));
    }
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(branches > 0 && roots > 0);
    assert!(peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() < 1 << 20, "{peak}");
}
