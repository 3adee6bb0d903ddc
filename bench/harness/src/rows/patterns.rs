//! Sifting a saved history, beside DuckDB, a matcher in plain Rust and `fabula`.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use floors::ratings;

use super::{generated_ratings, load};
use crate::job::{Job, Run, agree};
use crate::report::Target::{AtMost, Faster};
use crate::report::{Line, grouped};
use crate::setup::{Setup, sql_text};

/// Each pattern's name and number of columns.
type Pattern = (&'static str, usize);

const PATTERNS: [Pattern; 8] = [
    ("Revenge", 4),
    ("Snub", 2),
    ("PileOn", 4),
    ("Fall", 3),
    ("Burned", 2),
    ("Ring", 3),
    ("Grudge", 4),
    ("Warning", 2),
];

const OF_FABULA: [Pattern; 2] = [PATTERNS[0], PATTERNS[2]];

/// A history that is saved, and the file that it was loaded from.
struct Saved<'a> {
    setup: &'a Setup,
    ratings: &'a Path,
    folder: &'a Path,
    world: PathBuf,
    events: u64,
}

impl<'a> Saved<'a> {
    fn new(setup: &'a Setup, ratings: &'a Path, folder: &'a Path) -> Result<Self> {
        let (program, world) = (folder.join("ratings.wh"), folder.join("ratings.whdb"));
        let text = fs::read_to_string(setup.home.join("ratings.wh"))?;
        fs::write(&program, text.replace("\"ratings.csv\"", &format!("{ratings:?}")))?;
        setup.record(program, &world)?.once()?;
        let events = *setup.ask(&world, "n = count { Rated(_, _, _) at _ }")?.first().context("no count")? as u64;
        Ok(Saved { setup, ratings, folder, world, events })
    }

    /// Defines some of the patterns. It prints how many matches each has through a tick, and the sum of their ticks.
    fn sift(&self, patterns: &[Pattern], through: &str) -> Result<Job> {
        let text = fs::read_to_string(self.setup.home.join("patterns.wh"))?;
        let is_wanted = |block: &&str| patterns.iter().any(|(name, _)| block.contains(&format!("pattern {name}(")));
        let file = self.folder.join(format!("patterns-{}.wh", patterns.len()));
        fs::write(&file, text.split("\n\n").filter(is_wanted).collect::<Vec<_>>().join("\n\n"))?;
        let query = |&(name, columns): &Pattern| {
            let body = format!("{name}({}) at t, t <= {through}", vec!["_"; columns].join(", "));
            format!("n = count {{ {body} }}, ticks = sum(t) {{ {body} }}")
        };
        Ok(self.setup.whilom("query", &self.world)?.arg("--with").arg(file).args(patterns.iter().map(query)))
    }

    /// Writes the lifetimes of a relation, so that no peer has to work out who was trusted.
    fn export(&self, relation: &str) -> Result<PathBuf> {
        let query = format!("{relation}(u) during (s, _e), e = min(_e, now + 1)");
        let path = self.folder.join(format!("{relation}.csv"));
        fs::write(&path, self.setup.whilom("query", &self.world)?.arg(query).once()?.output)?;
        Ok(path)
    }

    fn duckdb(&self, trusted: &Path, shunned: &Path) -> Result<Run> {
        let table = |name, path| {
            format!("create table {name} as from read_csv({}, types = ['bigint', 'bigint', 'bigint']);", sql_text(path))
        };
        let tables = [load::ratings_table(self.ratings), table("trusted", trusted), table("shunned", shunned)];
        let database = self.folder.join("ratings.duckdb");
        self.setup.duckdb_anew(&database, &tables.join("\n"))?.once()?;
        self.setup.duckdb(&database, &fs::read_to_string(self.setup.home.join("sql/patterns.sql"))?)?.best()
    }

    fn beside_duckdb_and_matcher(&self) -> Result<[Line; 2]> {
        let (trusted, shunned) = (self.export("Trusted")?, self.export("Shunned")?);
        let (ours, duckdb) = (self.sift(&PATTERNS, "now")?.best()?, self.duckdb(&trusted, &shunned)?);
        let matcher = self.setup.rust("floors", "matcher")?.arg(self.ratings).arg(trusted).arg(shunned);
        let matcher = matcher.timing_itself().best()?;
        agree(&ours.numbers(), &duckdb.numbers(), 0.0).context("beside DuckDB")?;
        agree(&ours.numbers(), &matcher.numbers(), 0.0).context("beside the matcher")?;
        let work = format!("eight patterns over {} events", grouped(self.events));
        Ok([
            Line::time(work, ours.cpu, AtMost(1.0)).beside("DuckDB", duckdb.cpu),
            Line::time("the same", ours.cpu, AtMost(3.0)).beside("plain Rust", matcher.cpu),
        ])
    }

    /// `fabula` tries each event on every partial match, so it gets only the days that hold the first `most` events.
    fn beside_fabula(&self, most: usize) -> Result<Line> {
        let path = self.ratings.to_str().context("the ratings' path is not text")?;
        let last = ratings(path).take(most).last().context("there are no ratings")?.day;
        let given = ratings(path).take_while(|it| it.day <= last).count() as u64;
        let ours = self.sift(&OF_FABULA, &last.to_string())?.best()?;
        let theirs = self.setup.rust("peers", "fabula")?.arg(path).args([last]).timing_itself().best()?;
        agree(&ours.numbers(), &theirs.numbers(), 0.0).context("beside fabula")?;
        let peer =
            if given < self.events { format!("`fabula`, on the first {}", grouped(given)) } else { "`fabula`".into() };
        let line = Line::time("two of them, for each event", ours.cpu / self.events as f64, Faster(1.0));
        Ok(line.beside(peer, theirs.cpu / given as f64))
    }

    fn compare(&self, events_of_fabula: usize) -> Result<Vec<Line>> {
        Ok(self.beside_duckdb_and_matcher()?.into_iter().chain([self.beside_fabula(events_of_fabula)?]).collect())
    }
}

pub fn generated(setup: &Setup) -> Result<Vec<Line>> {
    Saved::new(setup, generated_ratings(setup)?.0, &setup.work)?.compare(15_000)
}

/// One pattern with very many partial matches, in one process and in three on this machine.
pub fn cluster(setup: &Setup) -> Result<Vec<Line>> {
    let (saved, hosts) = (Saved::new(setup, generated_ratings(setup)?.0, &setup.work)?, setup.work.join("hosts"));
    let query = setup.whilom("query", &saved.world)?.arg("--with").arg(setup.home.join("waiting.wh"));
    let query = query.arg("Ingratitude(a, b, praised) at t");
    let alone = query.once()?;
    ensure!(!alone.numbers().is_empty(), "the pattern has no match");
    ensure!(setup.quick || alone.memory > 500e6, "one process should need over 500 MB");
    let free = (0..3).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<Result<Vec<_>, _>>()?;
    fs::write(&hosts, free.into_iter().map(|it| Ok(format!("{}\n", it.local_addr()?))).collect::<Result<String>>()?)?;
    let jobs = [0, 1, 2].map(|process| query.clone().arg("--hosts").arg(&hosts).arg(format!("--process={process}")));
    let runs = std::thread::scope(|scope| jobs.map(|job| scope.spawn(move || job.once())).map(|it| it.join()));
    let runs = runs.into_iter().map(|run| run.ok().context("a thread panicked")?).collect::<Result<Vec<Run>>>()?;
    ensure!(runs[0].output == alone.output, "three processes answer otherwise than one");
    let work = format!("peak memory of the largest of three processes, over {} events", grouped(saved.events));
    let most = runs.iter().map(|run| run.memory).fold(0.0, f64::max);
    Ok(vec![Line::bytes(work, most, AtMost(0.5)).beside("one process", alone.memory)])
}

pub fn otc(setup: &Setup) -> Result<Vec<Line>> {
    let ratings = setup.otc.as_ref().context("this row needs --otc with the path of soc-sign-bitcoinotc.csv")?;
    // The data belongs to its authors, so nothing that holds it is left in the project.
    Saved::new(setup, ratings, tempfile::tempdir()?.path())?.compare(usize::MAX)
}
