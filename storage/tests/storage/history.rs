//! What goes in comes out: by stream, tick, column and key, and in little space.

use crate::generate::{Random, cases, cells};
use crate::model::*;
use crate::*;

fn words(ticks: Vec<Tick>, columns: Vec<Vec<i64>>) -> Segment {
    let block = Block { len: ticks.len(), columns: columns.into_iter().map(Column::Words).collect() };
    Segment { revision: 0, ticks, block }
}

fn met() -> Stream {
    stream(Part::Chronicle, "Met")
}

fn meetings(segments: impl IntoIterator<Item = Segment>) -> Batch {
    Batch { segments: segments.into_iter().map(|segment| (met(), segment)).collect(), ..Batch::default() }
}

fn holding(batch: Batch) -> Reading {
    let store = Store::temporary().unwrap();
    store.submit(batch).unwrap();
    store.verify().unwrap();
    store.read().unwrap()
}

fn all(segments: Result<Segments, Error>) -> Vec<Segment> {
    segments.unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_new_store_is_empty() {
    let reading = Store::temporary().unwrap().read().unwrap();
    assert_eq!(reading.head().unwrap(), Head { now: -1, digest: 0 });
    assert_eq!((reading.entries().unwrap(), reading.streams().unwrap()), (vec![], vec![]));
    assert_eq!(all(reading.segments(&met(), ALWAYS, u64::MAX)), []);
    assert_eq!((reading.snapshots().unwrap(), reading.snapshot_part(0, "rows").unwrap()), (vec![], None));
}

#[test]
fn histories_equal_the_model_across_reopening() {
    for seed in 0..cases(4, 60) as u64 {
        let (_directory, path) = scratch();
        let steps = history(seed, 12, &[0, 1, 30, 1500]);
        drop(write(&path, &steps[..1]));
        for done in 1..steps.len() {
            steps[done].commit(&Store::open_writer(&path).unwrap()).unwrap();
            assert_holds(&Store::open_reader(&path).unwrap(), &steps[..=done]);
        }
    }
}

#[test]
fn queued_batches_commit_in_order_even_if_the_store_is_dropped() {
    let (_directory, path) = scratch();
    let mut steps = history(7, 40, &[1, 30]);
    steps.retain(|step| matches!(step, Step::Batch(_)));
    let store = Store::create(&path, false).unwrap();
    for step in &steps {
        let Step::Batch(batch) = step else { unreachable!() };
        store.submit(batch.clone()).unwrap();
    }
    drop(store);
    assert_holds(&Store::open_reader(&path).unwrap(), &steps);
}

#[test]
fn a_range_of_ticks_equals_a_filter() {
    let store = Store::temporary().unwrap();
    let steps = history(3, 40, &[1, 5, 60]);
    steps.iter().for_each(|step| step.commit(&store).unwrap());
    let (reading, mut random) = (store.read().unwrap(), Random(0));
    for (stream, segments) in &Model::after(&steps).streams {
        let expected = segments.concat();
        for _ in 0..40 {
            let mut bound = || expected[random.below(expected.len())].1 + random.pick(&[-1, 0, 0, 1]);
            let ticks = bound()..=bound();
            let found = all(reading.segments(stream, ticks.clone(), u64::MAX));
            assert!(found.iter().all(|segment| segment.block.len > 0));
            let wanted = expected.iter().filter(|row| ticks.contains(&row.1)).cloned();
            assert!(found.iter().flat_map(rows).eq(wanted), "{stream:?} {ticks:?}");
        }
    }
}

#[test]
fn a_mask_picks_columns() {
    let reading = holding(meetings([words(vec![1, 2], (0..70).map(|column| vec![0, column]).collect())]));
    let picked = |mask| {
        let columns = all(reading.segments(&met(), 2..=2, mask)).remove(0).block.columns;
        assert_eq!(columns.len(), 70);
        let values = |column| if let Column::Words(words) = column { words } else { unreachable!() };
        columns.into_iter().flat_map(values).collect::<Vec<_>>()
    };
    assert_eq!(picked(0), []);
    assert_eq!(picked(0b1010), [1, 3]);
    assert_eq!(picked(1 << 63), [63, 64, 65, 66, 67, 68, 69]);
}

#[test]
fn key_ranges_skip_segments() {
    let segment = |tick| words(vec![tick; 2], vec![vec![10 * tick + 5, 10 * tick], vec![tick % 2; 2]]);
    let reading = holding(meetings((0..6).map(segment)));
    let scan = || reading.segments(&met(), ALWAYS, 0).unwrap();
    let ticks = |scan: Segments| scan.map(|segment| segment.unwrap().ticks[0]).collect::<Vec<_>>();
    assert_eq!(ticks(scan().within(0, 15..=30)), [1, 2, 3]);
    assert_eq!(ticks(scan().within(0, 16..=19)), []);
    assert_eq!(ticks(scan().within(0, 15..=30).within(1, 1..=1)), [1, 3]);
    assert_eq!(ticks(scan().within(2, 0..=0)), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn large_segments_are_cut_and_large_snapshots_joined() {
    let (len, mut random) = (140_000, Random(5));
    let mut segment = words(vec![9; len], vec![(0..len as i64).collect()]);
    segment.block.columns.push(random.texts(len));
    let bare = Block { len: 1_000_000, columns: vec![] };
    let empty = Block { len: 0, columns: vec![Column::Words(vec![]), Column::Texts { texts: vec![], codes: vec![] }] };
    let parts = [("rows", &segment.block), ("bare", &bare), ("empty", &empty)];
    let parts = parts.map(|(name, block)| (name.to_owned(), block.clone())).to_vec();
    let reading = holding(Batch { snapshot: Some(Snapshot { tick: 9, parts }), ..meetings([segment.clone()]) });

    let found = all(reading.segments(&met(), 9..=9, u64::MAX));
    assert_eq!(found.iter().map(|segment| segment.block.len).collect::<Vec<_>>(), [65_536, 65_536, 8_928]);
    assert!(found.iter().flat_map(rows).eq(rows(&segment)));
    let joined = reading.snapshot_part(9, "rows").unwrap().unwrap();
    assert!(cells(&joined) == cells(&segment.block));
    let (Column::Texts { texts, .. }, Column::Texts { texts: given, .. }) =
        (&joined.columns[1], &segment.block.columns[1])
    else {
        panic!("the column is no longer text")
    };
    assert_eq!(texts.len(), given.len());
    assert_eq!(reading.snapshot_part(9, "bare").unwrap(), Some(bare));
    assert_eq!(reading.snapshot_part(9, "empty").unwrap(), Some(empty));
}

#[test]
fn a_malformed_batch_is_refused_and_the_store_goes_on() {
    let store = Store::temporary().unwrap();
    let mut unnamed = words(vec![1], vec![]);
    unnamed.block.columns.push(Column::Texts { texts: vec!["a".into()], codes: vec![1] });
    let untimed = Segment { ticks: vec![], ..words(vec![1], vec![]) };
    for segment in [words(vec![2, 1], vec![]), words(vec![1], vec![vec![]]), unnamed, untimed] {
        let error = store.submit(meetings([segment])).unwrap_err();
        assert!(matches!(error, Error::Malformed { .. }) && error.to_string().contains("`Met`"), "{error}");
    }
    let steps = history(1, 1, &[5]);
    steps[0].commit(&store).unwrap();
    assert_holds(&store, &steps);
}

/// 4,000 changes to an affinity among 2,000 people.
fn social_tick(random: &mut Random, tick: Tick) -> Segment {
    let mut column = |low: i64, count| (0..4000).map(|_| low + random.below(count) as i64).collect();
    words(vec![tick; 4000], vec![column(0, 2000), column(0, 2000), column(-20, 41), column(1, 1)])
}

#[test]
fn a_closed_file_takes_under_five_bytes_a_change() {
    let (_directory, path) = scratch();
    let mut random = Random(0);
    let mut step = |at: Tick| Step::Batch(meetings((at..at + 5).map(|tick| social_tick(&mut random, tick))));
    drop(write(&path, &(0..150).step_by(5).map(&mut step).collect::<Vec<_>>()));
    let info = Store::open_reader(&path).unwrap().read().unwrap().streams().unwrap().remove(0);
    let each = |bytes: u64| bytes as f64 / info.rows as f64;
    let file = path.metadata().unwrap().len();
    assert!(each(info.bytes) < 3.7 && each(file) < 4.5, "{} in columns, {} in the file", each(info.bytes), each(file));
}

#[test]
fn trimmed_segments_and_replaced_snapshots_give_their_space_back() {
    let (_directory, path) = scratch();
    let mut random = Random(0);
    let steps = (0..80).flat_map(|tick| {
        let segment = social_tick(&mut random, tick);
        let snapshot = Some(Snapshot { tick: 0, parts: vec![("rows".to_owned(), segment.block.clone())] });
        [Step::Batch(Batch { snapshot, ..meetings([segment]) }), Step::Trim(tick - 2)]
    });
    let steps: Vec<_> = steps.collect();
    drop(write(&path, &steps));
    assert_holds(&Store::open_reader(&path).unwrap(), &steps);
    // Over 2 MB were written.
    assert!(path.metadata().unwrap().len() < 500_000, "{}", path.metadata().unwrap().len());
}

#[test]
fn a_trimmed_file_shrinks_when_it_is_closed() {
    let (_directory, path) = scratch();
    let mut random = Random(0);
    let steps = [Step::Batch(meetings((0..100).map(|tick| social_tick(&mut random, tick)))), Step::Trim(98)];
    drop(write(&path, &steps[..1]));
    assert!(path.metadata().unwrap().len() > 1_400_000);
    steps[1].commit(&Store::open_writer(&path).unwrap()).unwrap();
    assert!(path.metadata().unwrap().len() < 200_000, "{}", path.metadata().unwrap().len());
    assert_holds(&Store::open_reader(&path).unwrap(), &steps);
}
