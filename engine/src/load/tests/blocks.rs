//! Where blocks are cut, and how many threads read them, changes nothing.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{Folder, Outcome};
use crate::load::Scope;

fn config() -> ProptestConfig {
    ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

fn load(folder: &Folder, size: usize) -> Result<Outcome, String> {
    folder.load_in_blocks(&[], Scope::Program, size)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_bytes_load_alike_in_blocks_of_any_size(
        separator in select(&[",", "\t", " ", ";"][..]),
        pieces in prop::collection::vec(
            select(&["_", "_", "_", "\n", "\n", "\r\n", "\r", "\"", "\"\"", " ", "é", "1", "2", "1.234", "5,5"][..]),
            0..60,
        ),
        lenient in select(&["", "lenient"][..]),
        size in 1..24usize,
    ) {
        let program = format!("table T(n: int, a: text?, b: float?); load T(n: #row) from \"f.csv\" {lenient};");
        let folder = Folder::new(&program).with("f.csv", format!("a_b\n{}", pieces.concat()).replace('_', separator));
        prop_assert_eq!(load(&folder, size), load(&folder, 1 << 20));
    }

    #[test]
    fn what_a_csv_writer_wrote_is_read_back(texts in prop::collection::vec("[a\",;\r\né][a\",;\r\né ]{0,6}[a\"]", 1..12)) {
        let mut writer = csv::Writer::from_writer(b"n,a\n".to_vec());
        texts.iter().for_each(|text| writer.write_record(["0", text]).unwrap());
        let folder = Folder::new("table T(n: int, a: text); load T(n: #row) from \"f.csv\";");
        let folder = folder.with("f.csv", writer.into_inner().unwrap());
        let expected: Vec<_> = (1..).zip(&texts).map(|(n, text)| format!("Start T 0: {n}|{text}")).collect();
        prop_assert_eq!(load(&folder, 5).unwrap().rows, expected);
    }

    #[test]
    fn merged_intervals_cover_the_same_ticks(intervals in prop::collection::vec((0..3, 0..20, 0..20), 0..12)) {
        let lines: String = intervals.iter().map(|(a, start, end)| format!("{a},{start},{end}\n")).collect();
        let mut rows = super::rows("relation R(a: int); load R from \"f.csv\" during (s, e);", format!("a,s,e\n{lines}"));
        let holds = |row: i32, tick: i32| intervals.iter().any(|&(a, start, end)| a == row && (start..end).contains(&tick));
        let changes = (0..3).flat_map(|a| (0..=20).map(move |t| (a, t))).filter(|&(a, t)| holds(a, t) != holds(a, t - 1));
        let mut expected: Vec<_> =
            changes.map(|(a, t)| format!("{} R {t}: {a}", if holds(a, t) { "Start" } else { "End" })).collect();
        rows.sort();
        expected.sort();
        prop_assert_eq!(rows, expected);
    }
}

#[test]
fn threads_change_neither_rows_nor_line_numbers() {
    let lines = (0..30_000).map(|n| format!("\"{}\n\",{}\n", n % 25_000, if n == 29_000 { -1 } else { n * 7 % 50 }));
    let folder = Folder::new("event E(a: text); load E from \"f.csv\" at t lenient;");
    let folder = folder.with("f.csv", format!("a,t\n{}", lines.collect::<String>()));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| load(&folder, 4096).unwrap())
    };
    let outcome = on(4);
    assert_eq!(outcome.rows.len(), 25_000);
    assert!(outcome.warnings[0].contains("line 58002") && outcome.warnings[1].contains("4999 duplicate rows"));
    assert_eq!(outcome, on(1));
}
