//! The cost of storing changes, beside plain lz4 over the same 64-bit columns.
//!
//! Run with `cargo bench -p whilom-storage`. The store's times include checksums, redb and the file; lz4's do not.

use std::hint::black_box;
use std::time::Instant;

use whilom_storage::{Batch, Block, Column, Error, Part, Segment, Store, Stream, Tick};

const ROWS_A_TICK: usize = 4000;
const TICKS_A_BATCH: usize = 100;
const BATCHES: usize = 25;
/// Four columns and the tick.
const VALUES_A_ROW: usize = 5;

/// Changes to an affinity: two random people of 2,000, a small signed value, and a constant.
fn changes(batch: usize) -> Segment {
    let len = ROWS_A_TICK * TICKS_A_BATCH;
    let mut state = batch as u64;
    let mut column = |low: i64, count: u64| {
        let next = |_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            low + ((state >> 33) % count) as i64
        };
        Column::Words((0..len).map(next).collect())
    };
    let columns = vec![column(0, 2000), column(0, 2000), column(-20, 41), column(1, 1)];
    let ticks = (0..len).map(|row| (batch * TICKS_A_BATCH + row / ROWS_A_TICK) as Tick).collect();
    Segment { revision: 0, ticks, block: Block { len, columns } }
}

fn stream(kind: u8) -> Stream {
    Stream { part: Part::Chronicle, name: "Likes".to_owned(), kind }
}

#[derive(Default)]
struct Cost {
    write: f64,
    read: f64,
    bytes: u64,
}

fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *seconds += start.elapsed().as_secs_f64();
    result
}

fn lz4() -> Cost {
    let mut cost = Cost::default();
    for Segment { ticks, block, .. } in (0..BATCHES).map(changes) {
        for column in block.columns.into_iter().chain([Column::Words(ticks)]) {
            let Column::Words(words) = column else { continue };
            let raw: Vec<u8> = words.into_iter().flat_map(i64::to_le_bytes).collect();
            let packed = timed(&mut cost.write, || lz4_flex::block::compress(&raw));
            timed(&mut cost.read, || black_box(lz4_flex::block::decompress(&packed, raw.len()).is_ok()));
            cost.bytes += packed.len() as u64;
        }
    }
    cost
}

fn fill_and_scan(store: Store) -> Result<Cost, Error> {
    let mut cost = Cost::default();
    for segment in (0..BATCHES).map(changes) {
        let batch = Batch { segments: vec![(stream(0), segment)], ..Batch::default() };
        timed(&mut cost.write, || store.submit(batch).and_then(|()| store.wait()))?;
    }
    let reading = store.read()?;
    let mut segments = reading.segments(&stream(0), 0..=Tick::MAX, u64::MAX)?;
    timed(&mut cost.read, || segments.try_for_each(|segment| black_box(segment).map(drop)))?;
    cost.bytes = reading.streams()?.iter().map(|stream| stream.bytes).sum();
    drop(reading);
    timed(&mut cost.write, || drop(store));
    Ok(cost)
}

/// A shell's pattern: every tick is a commit of a few rows to each of 20 streams. Returns the seconds that each takes.
fn small_commits(store: Store, commits: Tick) -> Result<f64, Error> {
    let mut seconds = 0.0;
    for tick in 0..commits {
        let block = Block { len: 3, columns: vec![Column::Words(vec![tick, 5, 9]); 3] };
        let segment = |kind| (stream(kind), Segment { revision: 0, ticks: vec![tick; 3], block: block.clone() });
        let batch = Batch { segments: (0..20).map(segment).collect(), ..Batch::default() };
        timed(&mut seconds, || store.submit(batch).and_then(|()| store.wait()))?;
    }
    Ok(seconds / commits as f64)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("bench.world");
    let rows = (ROWS_A_TICK * TICKS_A_BATCH * BATCHES) as f64;
    let each = |seconds: f64| seconds * 1e9 / rows / VALUES_A_ROW as f64;
    println!("{:<10}{:>16}{:>16}{:>16}", "", "write ns/value", "read ns/value", "bytes/change");
    let file = fill_and_scan(Store::create(&path, true)?)?;
    let file = Cost { bytes: path.metadata()?.len(), ..file };
    for (name, cost) in [("file", file), ("temporary", fill_and_scan(Store::temporary()?)?), ("lz4", lz4())] {
        println!("{name:<10}{:>16.2}{:>16.2}{:>16.2}", each(cost.write), each(cost.read), cost.bytes as f64 / rows);
    }
    for commits in [1, 1000] {
        let mut whole = 0.0;
        let durable = timed(&mut whole, || small_commits(Store::create(&path, true)?, commits))?;
        let (durable, whole, bytes) = (durable * 1e3, whole * 1e3, path.metadata()?.len());
        println!("{commits} small commits: {durable:.2} ms each, {whole:.1} ms with open and close, {bytes} bytes");
    }
    let mut opening = 0.0;
    let temporary = small_commits(timed(&mut opening, Store::temporary)?, 1000)?;
    println!("temporary store: {:.2} ms to make, {:.2} ms a small commit", opening * 1e3, temporary * 1e3);
    Ok(())
}
