//! The codec alone: round trips, sizes, the documented bytes, and bytes that it never wrote.

#[path = "../../tests/storage/generate.rs"]
mod generate;

use super::*;
use crate::records;
use generate::{Random, cases, cells};

fn stored(segment: &Segment) -> (SegmentRecord, Vec<u8>) {
    let Chunk { rows, columns, bytes } = encode(&segment.block, Some(&segment.ticks)).next().unwrap();
    (SegmentRecord { revision: segment.revision, chunk: ChunkRecord { offset: 0, rows, columns } }, bytes)
}

fn load(record: &SegmentRecord, bytes: &[u8]) -> Result<Segment, Fault> {
    let read =
        |extent: Range<u64>| Ok(bytes.get(extent.start as usize..extent.end as usize).ok_or(Malformed)?.to_vec());
    decode_segment(record, u64::MAX, read)
}

#[test]
fn segments_survive_a_round_trip() {
    for seed in 0..cases(600, 30_000) {
        let mut random = Random(seed as u64);
        let (first, len) = (random.pick(&[0, -50, 1 << 40]), random.pick(&[0, 1, 2, 7, 8, 127, 128, 129, 700, 3000]));
        let segment = random.segment(first, len);
        let (record, bytes) = stored(&segment);
        let loaded = load(&record, &bytes).unwrap();
        assert!(loaded.ticks == segment.ticks && cells(&loaded.block) == cells(&segment.block), "seed {seed}");
    }
}

#[test]
fn every_width_packs() {
    let mut random = Random(1);
    for shift in 0..64 {
        let words: Vec<_> = (0..300).map(|_| random.word() >> shift).collect();
        let mut bytes = Vec::new();
        packing::encode(&words, &mut bytes);
        assert_eq!(packing::decode(&mut Cursor::new(&bytes), 300).unwrap(), words, "shift {shift}");
    }
}

#[test]
fn each_shape_gets_an_encoding_that_suits_it() {
    let ticks: Vec<_> = (0..20_000).map(|row| row * row / 1000).collect();
    let bits = |shape: &dyn Fn(i64, i64, i64) -> i64| {
        let mut random = Random(2);
        let words: Vec<_> =
            (0..).zip(&ticks).map(|(row, &tick)| shape(row, tick, random.word() >> 8 & 0xffff)).collect();
        encode_words(&words, Some(&ticks), &mut Vec::new()).bytes() as f64 * 8.0 / words.len() as f64
    };
    let within =
        |limit: f64, shape: &dyn Fn(i64, i64, i64) -> i64| assert!(bits(shape) <= limit, "{} > {limit}", bits(shape));
    within(0.0, &|_, _, _| i64::MAX);
    within(0.01, &|_, tick, _| tick + 30);
    within(0.01, &|row, _, _| 7 * row);
    within(0.1, &|row, _, _| (row / 1000).wrapping_mul(0x1234_5678_9abc_def1).rotate_left(9));
    within(2.3, &|_, tick, noise| tick - noise % 4);
    within(3.3, &|_, _, noise| (0.1 * (noise % 8) as f64).to_bits() as i64);
    within(5.0, &|_, _, noise| if noise % 10 == 0 { i64::MIN } else { noise % 7 - 3 });
    within(2.3, &|_, tick, noise| if noise % 2 == 0 { i64::MAX } else { tick + 30 });
    within(11.3, &|_, _, noise| noise % 2000);
    within(16.5, &|_, _, noise| (65536.0 + noise as f64).to_bits() as i64);
}

/// The table of examples in `docs/file-format.md`.
#[test]
fn the_documented_sequences_decode() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/file-format.md")).unwrap();
    let table = page.lines().skip_while(|line| *line != "| bytes | words |").skip(2);
    let mut tags = Vec::new();
    for line in table.take_while(|line| line.starts_with('|')) {
        let fields: Vec<_> = line.split('`').collect();
        let bytes: Vec<_> = fields[1].split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
        let word = |word| match word {
            "MIN" => i64::MIN,
            "MAX" => i64::MAX,
            number => str::parse(number).unwrap(),
        };
        let expected: Vec<_> = fields[3].split(' ').map(word).collect();
        let mut cursor = Cursor::new(&bytes);
        assert_eq!(words::decode(&mut cursor, 4, Some(&[10, 10, 11, 15]), 0).unwrap(), expected, "{line}");
        cursor.finish().unwrap();
        tags.push(bytes[0]);
    }
    assert_eq!(tags, [0, 1, 2, 3, 4, 5, 6, 7]);
}

fn mutate(random: &mut Random, bytes: &mut [u8]) {
    for _ in 0..=random.below(3) {
        // The start of a column steers the decoder most.
        let reach = random.pick(&[12, 60, usize::MAX]).min(bytes.len());
        let options = [random.word() as u8, random.below(9) as u8, 0xff, 0x80];
        bytes[random.below(reach)] = random.pick(&options);
    }
}

#[test]
fn mutated_bytes_give_an_error_or_a_well_formed_segment() {
    let (mut refused, mut accepted) = (0, 0);
    for seed in 0..cases(300, 20_000) {
        let mut random = Random(seed as u64);
        let len = random.pick(&[1, 9, 130, 400]);
        let (record, bytes) = stored(&random.segment(0, len));
        for _ in 0..20 {
            let (mut record, mut bytes) = (records::encode(&record), bytes.clone());
            let target = if bytes.is_empty() || random.below(4) == 0 { &mut record } else { &mut bytes };
            mutate(&mut random, target);
            let Ok(segment) = records::decode(&record).and_then(|record| load(&record, &bytes)) else {
                refused += 1;
                continue;
            };
            accepted += 1;
            assert!(segment.block.len <= MAX_ROWS, "seed {seed}");
            assert_eq!(segment.block.check(), Ok(()), "seed {seed}");
        }
    }
    assert!(refused > 100 && accepted > 100, "{refused} refused, {accepted} accepted");
}

#[test]
fn false_sizes_allocate_nothing() {
    let huge = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x3f, 0];
    assert!(bytes::read_frame(&huge).is_err());
    assert!(texts::decode(&mut Cursor::new(&huge), 10).is_err());
    for tag in [2, 4] {
        assert!(words::decode(&mut Cursor::new(&[&[tag], &huge[..]].concat()), 10, None, 0).is_err());
    }
    assert!(words::decode(&mut Cursor::new(&[6; 100_000]), 10, None, 0).is_err());
    assert!(records::decode_entries(&[0, 0, 1, 253, 0, 0, 0, 0, 0, 0, 0, 0x40]).is_err());
    for (rows, columns) in [(u32::MAX, 1), (65_536, 1000)] {
        let chunk = ChunkRecord { offset: 0, rows, columns: vec![ColumnRecord::Constant(0); columns] };
        assert!(load(&SegmentRecord { revision: 0, chunk }, &[]).is_err());
    }
}
