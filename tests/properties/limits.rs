//! A tick that fails or runs away is abandoned whole, and the world goes on from the tick before.

use whilom::{ErrorKind, Options};

use crate::dice::Dice;
use crate::{rows, seeds, start, worlds};

#[test]
fn a_failed_tick_leaves_no_trace() {
    for seed in seeds(6) {
        let views = r#"view Busy(a, n) when Sim(a), n = count { Knows(a, _) }; view Idle(a) when Sim(a), not Works(a, _);
            relation Fuse(); never "blown" when Fuse(), Busy(_, _);"#;
        let program = worlds::world(&mut Dice::new(seed), 5) + views;
        let [mut calm, mut troubled] = [(); 2].map(|()| start(&program, Options::default().seed(seed)));
        calm.step(20).unwrap();
        for last in [3, 4, 11] {
            troubled.run_to(last, &mut |_| {}).unwrap();
            troubled.input("start Fuse()").unwrap();
            assert!(troubled.step(5).unwrap_err().to_string().contains("blown"));
            assert_eq!((troubled.now(), rows(&mut troubled, "Fuse()")), (last, vec!["false".into()]));
        }
        troubled.run_to(20, &mut |_| {}).unwrap();
        for query in ["Busy(a, n) during (s, e)", "Idle(a) during (s, e)"] {
            assert_eq!(rows(&mut troubled, query), rows(&mut calm, query), "seed {seed}");
        }
        assert_eq!(troubled.info().unwrap().digest, calm.info().unwrap().digest, "seed {seed}");
    }
}

#[test]
fn runaways_stop_with_the_flag_that_lets_them_go_on() {
    let runaways = [
        ("event E(n: int); E(1) when true; E(n + 1) when E(n);", "--max-rounds"),
        ("event E(n: int); E(1) when true; E(2 * n + i) when E(n), i in 0..2;", "--max-rows"),
        ("event E(n: int); E(n) when n in 0..5_000;", "--max-rows"),
        ("event E(n: int); E(1) when n in 0..1_000_000_000_000_000, n < 0;", "--max-rows"),
    ];
    for (program, flag) in runaways {
        let mut world = start(program, Options::default().max_rows(1_000).max_rounds(100));
        let error = world.step(1).unwrap_err();
        assert!(error.kind() == ErrorKind::Run && error.to_string().contains(flag), "{error}");
        assert_eq!(world.now(), 0);
    }
}

#[test]
fn the_smallest_row_that_reading_left_to_right_reaches_is_reported() {
    let program = "table N(x: int, y: int); event E(x: int); event Out(x: int);
        initially start N(5_000 - i, i % 7) when i in 0..5_000;
        E(x) when x in [-1, 4_986, 2_200, 93];
        Out(z) when N(x, y), x > 100, z = 10 / y, E(x);";
    for threads in [1, 4] {
        let report = start(program, Options::default().threads(threads)).step(1).unwrap_err().to_string();
        assert!(
            report.contains("division by zero") && report.contains("in tick 1") && report.contains("x = 107, y = 0"),
            "{report}"
        );
    }
}
