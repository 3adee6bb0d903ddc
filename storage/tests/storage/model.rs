//! What a store should hold, kept in plain collections, and seeded histories to put in both.

use std::collections::BTreeMap;
use std::path::Path;

use crate::generate::{Cell, Random, cells};
use crate::*;

pub const ALWAYS: std::ops::RangeInclusive<Tick> = Tick::MIN..=Tick::MAX;

/// A revision, a tick and the values.
pub type Row = (u32, Tick, Vec<Cell>);
pub type NamedRows = (String, Vec<Vec<Cell>>);

pub fn rows(segment: &Segment) -> Vec<Row> {
    segment.ticks.iter().zip(cells(&segment.block)).map(|(&tick, cells)| (segment.revision, tick, cells)).collect()
}

pub fn stream(part: Part, name: &str) -> Stream {
    Stream { part, name: name.to_owned(), kind: 0 }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub head: Head,
    pub trimmed_before: Option<Tick>,
    pub entries: Vec<Entry>,
    pub streams: BTreeMap<Stream, Vec<Vec<Row>>>,
    pub snapshots: BTreeMap<Tick, Vec<NamedRows>>,
}

/// One commit.
#[derive(Clone)]
pub enum Step {
    Batch(Batch),
    Trim(Tick),
}

impl Step {
    pub fn commit(&self, store: &Store) -> Result<(), Error> {
        match self {
            Step::Batch(batch) => store.submit(batch.clone()).and_then(|()| store.wait()),
            Step::Trim(before) => store.trim_chronicle(*before, vec![]),
        }
    }
}

impl Model {
    pub fn after(steps: &[Step]) -> Model {
        let mut model = Model::default();
        for step in steps {
            match step {
                Step::Batch(batch) => model.add(batch),
                Step::Trim(before) => model.trim(*before),
            }
        }
        model
    }

    fn add(&mut self, batch: &Batch) {
        self.head = batch.head;
        self.entries.extend_from_slice(&batch.entries);
        for (stream, segment) in batch.segments.iter().filter(|(_, segment)| segment.block.len > 0) {
            self.streams.entry(stream.clone()).or_default().push(rows(segment));
        }
        if let Some(Snapshot { tick, parts }) = &batch.snapshot {
            self.snapshots.insert(*tick, parts.iter().map(|(name, block)| (name.clone(), cells(block))).collect());
        }
    }

    fn trim(&mut self, before: Tick) {
        self.trimmed_before = self.trimmed_before.max(Some(before));
        self.streams.retain(|stream, segments| {
            segments.retain(|rows| stream.part == Part::Ledger || rows.last().unwrap().1 >= before);
            !segments.is_empty()
        });
    }

    /// The head, the entries and the ledger's streams.
    pub fn ledger(&self) -> Model {
        let mut ledger = Model { snapshots: BTreeMap::new(), ..self.clone() };
        ledger.streams.retain(|stream, _| stream.part == Part::Ledger);
        ledger
    }

    pub fn read_ledger(reading: &Reading) -> Result<Model, Error> {
        let (head, trimmed_before) = (reading.head()?, reading.trimmed_before()?);
        let mut model = Model { head, trimmed_before, entries: reading.entries()?, ..Model::default() };
        model.read_streams(reading, Part::Ledger)?;
        Ok(model)
    }

    pub fn read(store: &Store) -> Result<Model, Error> {
        let reading = store.read()?;
        let mut model = Model::read_ledger(&reading)?;
        model.read_streams(&reading, Part::Chronicle)?;
        for tick in reading.snapshots()? {
            let part = |name: String| Ok((name.clone(), cells(&reading.snapshot_part(tick, &name)?.unwrap())));
            let parts = reading.snapshot_names(tick)?.into_iter().map(part).collect::<Result<_, Error>>()?;
            model.snapshots.insert(tick, parts);
        }
        Ok(model)
    }

    fn read_streams(&mut self, reading: &Reading, part: Part) -> Result<(), Error> {
        for info in reading.streams()?.into_iter().filter(|info| info.stream.part == part) {
            let segments = reading.segments(&info.stream, ALWAYS, u64::MAX)?;
            let segments: Vec<_> = segments.map(|segment| Ok(rows(&segment?))).collect::<Result<_, Error>>()?;
            let ticks = || segments.iter().flatten().map(|row| row.1);
            assert_eq!(info.rows, ticks().count() as u64);
            assert_eq!((Some(info.first), Some(info.last)), (ticks().min(), ticks().max()));
            self.streams.insert(info.stream, segments);
        }
        Ok(())
    }
}

/// A history that starts with a batch. The digest of each batch is its position.
pub fn history(seed: u64, steps: usize, sizes: &[usize]) -> Vec<Step> {
    let mut random = Random(seed);
    let mut now = 0;
    let step = |position: usize| {
        if position > 0 && random.below(8) == 0 {
            return Step::Trim(now / 2);
        }
        let batch = batch(&mut random, now, position as u64, sizes);
        now = batch.head.now;
        Step::Batch(batch)
    };
    (0..steps).map(step).collect()
}

fn batch(random: &mut Random, before: Tick, digest: u64, sizes: &[usize]) -> Batch {
    let mut batch = Batch { head: Head { now: before, digest }, ..Batch::default() };
    for kind in 0..random.below(6) as u8 {
        let (part, len) = (random.pick(&[Part::Ledger, Part::Chronicle, Part::Chronicle]), random.pick(sizes));
        let first = if part == Part::Ledger { random.below(100) as Tick } else { before };
        let segment = random.segment(first, len);
        batch.head.now = batch.head.now.max(segment.ticks.last().copied().unwrap_or(0));
        batch.segments.push((Stream { part, name: format!("Type{}", kind / 2), kind: kind % 2 }, segment));
    }
    for _ in 0..random.below(3) {
        let fields = (0..random.below(3)).map(|_| "é".repeat(random.pick(&[0, 5, 5, 9000]))).collect();
        batch.entries.push(Entry { tick: before, kind: random.word() as u8, fields });
    }
    if random.below(2) == 0 {
        let tick = random.pick(&[-1, batch.head.now]);
        let parts = (0..random.below(3)).zip(sizes.iter().rev());
        let parts = parts.map(|(number, &len)| (format!("part {number}"), random.segment(0, len).block)).collect();
        batch.snapshot = Some(Snapshot { tick, parts });
    }
    batch
}

/// Writes a history to a new file, and returns its writer.
pub fn write(path: &Path, steps: &[Step]) -> Store {
    let store = Store::create(path, false).unwrap();
    steps.iter().for_each(|step| step.commit(&store).unwrap());
    store
}

#[track_caller]
pub fn assert_holds(store: &Store, steps: &[Step]) {
    assert!(Model::read(store).unwrap() == Model::after(steps), "the store does not hold its {} steps", steps.len());
    store.verify().unwrap();
}
