//! `patterns.wh` in plain Rust: nested loops over each user's ratings.
//!
//! `matcher RATINGS TRUSTED SHUNNED` prints how many matches each pattern has and the sum of their ticks, and on stderr
//! the CPU seconds that indexing and matching took.

use cpu_time::ProcessTime;
use floors::{Lists, Rating, arguments, ratings, rows};

/// A match's tick, and the rest of its head.
type Match = (i32, [u32; 4]);

struct History {
    given: Lists<Rating>,
    received: Lists<Rating>,
    /// The ticks at which each lifetime starts and ends.
    trusted: Lists<(i32, i32)>,
    shunned: Lists<(i32, i32)>,
    last_day: i32,
}

/// The ratings after one day and through another.
fn between(ratings: &[Rating], after: i32, through: i32) -> impl Iterator<Item = &Rating> + Clone {
    ratings[ratings.partition_point(|it| it.day <= after)..].iter().take_while(move |it| it.day <= through)
}

/// The day of the first good rating between these days, or else the last of them.
fn until_good(ratings: &[Rating], after: i32, through: i32) -> i32 {
    between(ratings, after, through).find(|it| it.score > 0).map_or(through, |it| it.day)
}

impl History {
    fn was_trusted(&self, user: u32, day: i32) -> bool {
        self.trusted.of(user).iter().any(|&(start, end)| start < day && day <= end)
    }

    fn revenge(&self, p: &Rating, out: &mut Vec<Match>) {
        if p.score < 0 {
            let answers = between(self.given.of(p.b), p.day, p.day + 30).filter(|q| q.b == p.a && q.score < 0);
            out.extend(answers.map(|q| (q.day, [p.a, p.b, p.day as u32, 0])));
        }
    }

    fn snub(&self, p: &Rating, out: &mut Vec<Match>) {
        let day = p.day + 14;
        if p.score >= 5 && day <= self.last_day && !between(self.given.of(p.b), -1, day).any(|q| q.b == p.a) {
            out.push((day, [p.a, p.b, 0, 0]));
        }
    }

    fn pile_on(&self, p: &Rating, out: &mut Vec<Match>) {
        if p.score < 0 {
            let received = self.received.of(p.b);
            let last = until_good(received, p.day, p.day + 7);
            for q in between(received, p.day, last).filter(|q| q.score < 0) {
                out.extend(
                    between(received, q.day, last).filter(|r| r.score < 0).map(|r| (r.day, [p.b, p.a, q.a, r.a])),
                );
            }
        }
    }

    fn fall(&self, user: u32, start: i32) -> Option<Match> {
        let day = self.shunned.of(user).iter().map(|&(day, _)| day).filter(|&day| day > start).min()?;
        Some((day, [user, start as u32, 0, 0]))
    }

    fn burned(&self, p: &Rating, out: &mut Vec<Match>) {
        if p.score >= 3 && self.was_trusted(p.b, p.day) {
            let denounces = |q: &&Rating| q.score == -10 && self.was_trusted(q.a, q.day);
            let first = between(self.received.of(p.b), p.day, p.day + 60).find(denounces);
            out.extend(first.map(|q| (q.day, [p.a, p.b, 0, 0])));
        }
    }

    /// The good ratings that follow from the one whom a rating is of.
    fn passed_on(&self, p: &Rating, last: i32) -> impl Iterator<Item = &Rating> {
        between(self.given.of(p.b), p.day, last).filter(|q| q.score > 0)
    }

    fn ring(&self, p: &Rating, out: &mut Vec<Match>) {
        if p.score > 0 {
            let closing = between(self.received.of(p.a), p.day, p.day + 180);
            for q in self.passed_on(p, p.day + 180).filter(|q| q.b != p.a) {
                let rings = closing.clone().filter(|r| r.a == q.b && r.score > 0 && r.day > q.day);
                out.extend(rings.map(|r| (r.day, [p.a, p.b, q.b, 0])));
            }
        }
    }

    fn grudge(&self, p: &Rating, out: &mut Vec<Match>) {
        if p.score < 0 {
            let (given, last) = (self.given.of(p.b), until_good(self.given.of(p.a), p.day, p.day + 90));
            for q in between(given, p.day, last).filter(|q| q.b != p.a) {
                let first = between(given, q.day, last).find(|r| r.b == p.a && r.score < 0);
                out.extend(first.map(|r| (r.day, [p.a, p.b, p.day as u32, 0])));
            }
        }
    }

    fn warning(&self, p: &Rating, out: &mut Vec<Match>) {
        if p.score > 0 {
            let last = p.day + 30;
            for r in self.passed_on(p, last).flat_map(|q| self.passed_on(q, last)) {
                let warnings = between(self.given.of(r.b), r.day, last).filter(|s| s.score < 0);
                out.extend(warnings.map(|s| (s.day, [p.a, s.b, 0, 0])));
            }
        }
    }
}

fn summary(mut matches: Vec<Match>) -> String {
    matches.sort_unstable();
    matches.dedup();
    format!("{},{}", matches.len(), matches.iter().map(|&(day, _)| i64::from(day)).sum::<i64>())
}

fn lifetimes(path: &str) -> Vec<(u32, (i32, i32))> {
    rows(path).map(|[user, start, end]| (user as u32, (start as i32, end as i32))).collect()
}

fn main() {
    let [rated, trusted, shunned] = arguments("matcher RATINGS TRUSTED SHUNNED");
    let (rated, trusted, shunned) = (ratings(&rated).collect::<Vec<_>>(), lifetimes(&trusted), lifetimes(&shunned));
    let started = ProcessTime::now();
    let history = History {
        given: Lists::new(rated.iter().map(|it| (it.a, *it))),
        received: Lists::new(rated.iter().map(|it| (it.b, *it))),
        trusted: Lists::new(trusted.iter().copied()),
        shunned: Lists::new(shunned.iter().copied()),
        last_day: rated.last().map_or(0, |it| it.day),
    };
    let sift = |pattern: fn(&History, &Rating, &mut Vec<Match>)| {
        let mut matches = Vec::new();
        // By rater and not by time, so that neighbouring ratings share what they look at.
        history.given.all().iter().for_each(|first| pattern(&history, first, &mut matches));
        matches
    };
    let matches = [
        sift(History::revenge),
        sift(History::snub),
        sift(History::pile_on),
        trusted.iter().filter_map(|&(user, (start, _))| history.fall(user, start)).collect(),
        sift(History::burned),
        sift(History::ring),
        sift(History::grudge),
        sift(History::warning),
    ];
    println!("{}", matches.map(summary).join("\n"));
    eprintln!("{}", started.elapsed().as_secs_f64());
}
