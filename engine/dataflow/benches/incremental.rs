//! Shows that a view's cost follows the change: `cargo bench -p whilom-dataflow`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use whilom_dataflow::{Field, Group, Limits, Time};
use whilom_query::program::{Kind, Program};
use whilom_query::source::Source;
use whilom_query::value::{Tick, Word, random};

const JOIN: &str = "table A(x: int, y: int); table B(y: int, z: int);
    view Sizes(z, n) when z in 0..100, n = count { B(y, z), A(_, y) };";

const RECURSION: &str = "table A(child: int, parent: int);
    view Under(x) when x = 0;
    view Under(x) when Under(p), A(x, p);";

const STEPS: i64 = 1_001;

struct Bench {
    program: Arc<Program>,
    group: Group,
    tick: Tick,
}

impl Bench {
    fn new(text: &str) -> Bench {
        let source = Source { name: "bench.wh".into(), text: text.into() };
        let program = whilom_query::compile(&[source], &[], &|name| Err(format!("no {name}")), Arc::default());
        let program = Arc::new(program.expect("the program is correct"));
        let views: Vec<_> = program.type_ids().filter(|&ty| matches!(program.ty(ty).kind, Kind::View(_))).collect();
        let group = Group::new(program.clone(), &views, 0, Limits { rounds: u64::MAX, rows: u64::MAX });
        Bench { program, group, tick: 0 }
    }

    fn push(&mut self, name: &str, diff: i64, row: [Word; 2]) {
        for index in 0..self.group.feeds().len() {
            let feed = &self.group.feeds()[index];
            if self.program.ty(feed.ty).name == name {
                let word = |field: &Field| row[usize::from(*field != Field::Column(0))];
                let words: Vec<_> = feed.fields.iter().map(word).collect();
                self.group.push(index, Time { tick: self.tick, step: 0 }, diff, 1, &words);
            }
        }
    }

    /// The time that a tick takes, and how many rows of the view it changes.
    fn step(&mut self) -> (Duration, usize) {
        let start = Instant::now();
        let outputs = self.group.advance(Time { tick: self.tick, step: 0 }).expect("there are no limits");
        self.tick += 1;
        (start.elapsed(), outputs.iter().map(|output| output.len).sum())
    }
}

fn below(bound: i64, salt: i64) -> Word {
    (random::mix(salt as u64) % bound as u64) as Word
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The median time of a tick with ten changes, over so many rows.
fn join_and_count(rows: i64) -> Duration {
    let mut bench = Bench::new(JOIN);
    let row = |x: i64| [x, below(rows / 10, x)];
    (0..rows).for_each(|x| bench.push("A", 1, row(x)));
    (0..rows / 10).for_each(|y| bench.push("B", 1, [y, y % 100]));
    assert_eq!(bench.step().1, 100);
    let tick = |step: i64| {
        for x in 5 * step..5 * step + 5 {
            bench.push("A", -1, row(x));
            bench.push("A", 1, row(rows + x));
        }
        bench.step().0
    };
    median((0..STEPS).map(tick).collect())
}

/// The time to reach all of a random tree, and the median time to cut or mend an edge that alters under 100 rows.
fn recursion(rows: i64) -> (Duration, Duration) {
    let mut bench = Bench::new(RECURSION);
    let edge = |x: i64| [x, below(x, x)];
    (1..rows).for_each(|x| bench.push("A", 1, edge(x)));
    let (scratch, reached) = bench.step();
    assert_eq!(reached as i64, rows);
    let tick = |step: i64| {
        bench.push("A", step % 2 * 2 - 1, edge(1 + below(rows - 1, step / 2)));
        let (time, altered) = bench.step();
        (altered < 100).then_some(time)
    };
    (scratch, median((0..STEPS).filter_map(tick).collect()))
}

fn main() {
    let (small, large) = (join_and_count(10_000), join_and_count(1_000_000));
    let ratio = large.div_duration_f64(small);
    println!(
        "ten changes under a join and a count: {small:.1?} over 10,000 rows, {large:.1?} over a million ({ratio:.2}x)"
    );
    let (scratch, change) = recursion(1_000_000);
    let ratio = scratch.div_duration_f64(change);
    println!("a recursive view of a million rows: {scratch:.1?} from scratch, {change:.1?} for a change ({ratio:.0}x)");
}
