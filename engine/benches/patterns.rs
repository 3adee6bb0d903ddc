//! One event a tick through a three-stage pattern, beside a matcher written by hand for that pattern alone.
//!
//! `cargo bench -p whilom --bench patterns -- 10000000`

use std::collections::VecDeque;
use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use hashbrown::{HashMap, HashSet};
use whilom::{Options, SiftOptions, World};

const USERS: i64 = 2_000;
const WINDOW: i64 = 10_000;

const EVENTS: &str = "event Rated(a: int, b: int, score: int); load Rated from \"rated.csv\" at tick;";
const GRUDGE: &str = "pattern Grudge(a, b, t1, t3) within 10000 {
    Rated(a, b, x) at t1, x < 0;
    unless Rated(a, b, y), y > 0 until t3;
    then Rated(b, c, _), c != a;
    then Rated(b, a, z) at t3, z < 0;
}";

/// Some users are far busier than others, and a fifth of the ratings are bad.
fn ratings(count: usize) -> Vec<[i64; 3]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let user = |rng: &mut fastrand::Rng| (rng.f64().powi(2) * USERS as f64) as i64;
    (0..count).map(|_| [user(&mut rng), user(&mut rng), if rng.u8(..5) == 0 { -1 } else { 1 }]).collect()
}

/// Counts the matches, and keeps no history, witness or set of partial matches.
fn by_hand(ratings: &[[i64; 3]]) -> usize {
    let mut wronged = HashMap::<i64, Vec<(i64, i64)>>::new();
    let mut biding = HashMap::<(i64, i64), HashSet<i64>>::new();
    let (mut deadlines, mut matches) = (VecDeque::new(), 0);
    for (now, &[from, to, score]) in (1..).zip(ratings) {
        if score < 0 {
            matches += biding.get(&(to, from)).map_or(0, HashSet::len);
        }
        for &(a, t1) in wronged.get(&from).into_iter().flatten().filter(|&&(a, _)| a != to) {
            biding.entry((a, from)).or_default().insert(t1);
        }
        if score > 0 {
            wronged.entry(to).or_default().retain(|&(a, _)| a != from);
            biding.remove(&(from, to));
        } else {
            wronged.entry(to).or_default().push((from, now));
            deadlines.push_back((from, to, now));
        }
        if let Some((a, b, t1)) = deadlines.pop_front_if(|&mut (.., t1)| t1 + WINDOW <= now) {
            wronged.entry(b).or_default().retain(|&open| open != (a, t1));
            if biding.get_mut(&(a, b)).is_some_and(|ticks| ticks.remove(&t1) && ticks.is_empty()) {
                biding.remove(&(a, b));
            }
        }
    }
    matches
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (work(), began.elapsed().as_secs_f64())
}

/// Runs a program through every rating, and gives the time without that of reading the file.
fn run(folder: &Path, program: &str, ticks: usize) -> Result<(World, f64), Box<dyn std::error::Error>> {
    std::fs::write(folder.join("world.wh"), program)?;
    let mut world = World::from_file(folder.join("world.wh"), &Options::default().threads(1))?;
    let (outcome, seconds) = timed(|| world.step(ticks as i64));
    Ok(outcome.map(|()| (world, seconds))?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(1_000_000);
    let (ratings, folder, mut csv) = (ratings(count), tempfile::tempdir()?, String::from("a,b,score,tick\n"));
    (1..).zip(&ratings).try_for_each(|(tick, [a, b, score])| writeln!(csv, "{a},{b},{score},{tick}"))?;
    std::fs::write(folder.path().join("rated.csv"), csv)?;

    let (expected, floor) = timed(|| by_hand(&ratings));
    let (_, bare) = run(folder.path(), EVENTS, count)?;
    let (mut world, matching) = run(folder.path(), &format!("{EVENTS}{GRUDGE}"), count)?;
    let (best, ranking) = timed(|| world.sift("Grudge", &SiftOptions::default().rank(true).limit(10)));
    assert_eq!(best?.total(), expected, "both must find the same matches");

    println!("{count} events, {expected} matches");
    let rows = [
        ("by hand", floor),
        ("world without the pattern", bare),
        ("world with it", matching),
        ("the pattern's share", matching - bare),
        ("ranking", ranking),
    ];
    for (what, seconds) in rows {
        println!("{what:<26} {:>7.3} us an event {:>6.1}x", 1e6 * seconds / count as f64, seconds / floor);
    }
    Ok(())
}
