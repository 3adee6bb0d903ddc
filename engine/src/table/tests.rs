//! Every form that keys and indexes take, against plain maps.

use std::collections::BTreeMap;

use fastrand::Rng;
use whilom_query::value::{NONE, Word};

use super::*;

/// Makes a column of keys. The kinds lead to different forms, and a change of kind forces a change of form.
fn column(rng: &mut Rng, len: usize, next: &mut Word) -> Vec<Word> {
    let (kind, span) = (rng.u8(0..12), [3, 40, 3_000, 100_000][rng.usize(0..4)]);
    let mut word = |_| match kind {
        0..=3 => std::mem::replace(next, *next + 1),
        4 => rng.i64(-span..span),
        5 if span > 3_000 => [NONE, Word::MAX, 1 << 40, 0][rng.usize(0..4)],
        _ => rng.i64(0..span),
    };
    let mut words: Vec<Word> = (0..len).map(&mut word).collect();
    if kind == 3 {
        rng.shuffle(&mut words);
    }
    words
}

fn batch(rng: &mut Rng, next: &mut [Word; 3]) -> Rows {
    let len = [1, 5, 30, 700][rng.usize(0..4)];
    Rows::from_columns(next.iter_mut().map(|next| column(rng, len, next)).collect(), len)
}

#[test]
fn a_table_finds_and_groups_what_a_plain_map_holds() {
    for seed in 0..150 {
        let (mut rng, mut next) = (Rng::with_seed(seed), [1, 0, 5]);
        let key = rng.usize(1..=2);
        let mut table = Table::over(if rng.bool() { RowSet::new(key, 3) } else { RowSet::by_first_key(key, 3) });
        let (mut model, indexed) =
            (BTreeMap::<Vec<Word>, Vec<Word>>::new(), [&[2][..], &[1, 2], &[0]][rng.usize(0..3)]);
        for _ in 0..8 {
            let rows = batch(&mut rng, &mut next);
            (0..rows.len())
                .for_each(|at| _ = model.entry(rows.row(at)[..key].to_vec()).or_insert(rows.row(at).to_vec()));
            table.absorb(rows.clone());
            let some = |rng: &mut Rng, table: &Table| table.slots().into_iter().filter(|_| rng.u8(0..8) == 0).collect();
            let chosen: Vec<Slot> = some(&mut rng, &table);
            let keys = chosen.iter().map(|&slot| table.rows().row(slot as usize)[..key].to_vec());
            match rng.u8(0..3) {
                0 => {
                    keys.for_each(|key| _ = model.remove(&key));
                    table.remove(&chosen);
                }
                1 => {
                    let values = column(&mut rng, chosen.len(), &mut next[2]);
                    keys.zip(&values).for_each(|(key, &value)| model.get_mut(&key).unwrap()[2] = value);
                    table.write(2, &chosen, &values);
                }
                _ => {}
            }
            let mut probes = batch(&mut rng, &mut next.clone());
            probes.append(&rows);
            compare(&table, &model, &probes, (key, indexed), seed);
        }
    }
}

fn compare(
    table: &Table,
    model: &BTreeMap<Vec<Word>, Vec<Word>>,
    probes: &Rows,
    (key, indexed): (usize, &[usize]),
    seed: u64,
) {
    let row = |slot: Slot| table.rows().row(slot as usize).to_vec();
    let part = |row: &[Word]| indexed.iter().map(|&at| row[at]).collect::<Vec<_>>();
    assert_eq!(table.len(), model.len(), "seed {seed}");
    let mut expected = BTreeMap::<_, Vec<_>>::new();
    model.values().for_each(|row| expected.entry(part(row)).or_default().push(row.clone()));
    let (index, mut groups, mut sizes) = (table.index(indexed), vec![], vec![]);
    index.find(&probes.pick(indexed.iter().copied()), probes.len(), &mut groups);
    index.sizes(&groups, &mut sizes);
    for (at, slot) in table.locate(probes).into_iter().enumerate() {
        let probe = probes.row(at);
        assert_eq!((slot != ABSENT).then(|| row(slot)).as_ref(), model.get(&probe[..key]), "seed {seed}");
        assert!(key != 1 || table.slot_of(probe[0]) == slot, "seed {seed}");
        let group = expected.get(&part(&probe)).map_or(&[][..], Vec::as_slice);
        assert_eq!(sizes[at] as usize, group.len(), "seed {seed}");
        if at % 50 == 0 {
            let mut members: Vec<_> = index.members(groups[at]).iter().map(|&slot| row(slot)).collect();
            members.sort();
            assert_eq!(members, group, "seed {seed}");
        }
    }
}

#[test]
fn the_pairs_of_one_first_key_are_found_as_they_grow_from_few_to_many() {
    for span in [200, 5_000, 20_000, 1 << 30] {
        let (mut rng, mut set, mut model) = (Rng::with_seed(span as u64), RowSet::by_first_key(2, 2), BTreeMap::new());
        for _ in 0..60 {
            let seconds: Vec<Word> = (0..50).map(|_| rng.i64(0..span)).collect();
            let (rows, mut found) = (Rows::from_columns(vec![vec![7; 50], seconds.clone()], 50), vec![]);
            set.find(&rows.columns(..), 50, &mut found);
            assert_eq!(found, seconds.iter().map(|key| *model.get(key).unwrap_or(&ABSENT)).collect::<Vec<_>>());
            for (key, slot) in seconds.into_iter().zip(set.add(&rows)) {
                let next = model.len() as Slot;
                assert_eq!(slot, *model.entry(key).or_insert(next));
            }
        }
    }
}

#[test]
fn stretches_of_positions_are_read_and_written_like_single_ones() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..200 {
        let (column, mut positions): (Vec<Word>, Vec<u32>) =
            ((0..400).map(|_| rng.i64(0..2)).collect(), (0..400).collect());
        positions.rotate_left(rng.usize(..400));
        positions.truncate(rng.usize(1..400));
        let len = positions.len();
        (0..rng.u8(..4)).for_each(|_| positions.swap(rng.usize(..len), rng.usize(..len)));
        let (mut words, mut written) = (vec![], column.clone());
        gather(&column, &positions, &mut words);
        assert_eq!(words, Vec::from_iter(positions.iter().map(|&at| column[at as usize])));
        let odd = rng.usize(..words.len());
        words[odd] = 7;
        assert_eq!(gather::differing(&words, &positions, &column), [positions[odd]]);
        gather::scatter(&words, &positions, &mut written);
        assert!((0..400).all(|at| written[at] == if at == positions[odd] as usize { 7 } else { column[at] }));
    }
}
