//! Questions about a saved history, beside DuckDB with one row for each life.

use anyhow::Result;

use crate::data::{self, LIFE_TICKS};
use crate::job::agree;
use crate::report::{Line, Target, grouped};
use crate::setup::{Setup, sql_text};

/// Each question's name, query and SQL.
fn questions() -> [(&'static str, String, String); 4] {
    let then = LIFE_TICKS * 5 / 8;
    let alive = format!("born <= {then} and (died is null or died > {then})");
    [
        (
            "a count as of a tick",
            format!("n = count {{ Person(_) at {then} }}"),
            format!("select count(*) from lives where {alive}"),
        ),
        (
            "the same for each of 100 regions",
            format!("r in 0..{}, n = count {{ Person(_, r) at {then} }}", data::REGIONS),
            format!("select region, count(*) from lives where {alive} group by all order by all"),
        ),
        (
            "the mean and longest lifetime",
            "mean = avg(e - s) { Person(_) during (s, e), e != eschaton }, \
             longest = max(e - s) { Person(_) during (s, e), e != eschaton }"
                .into(),
            "select avg(died - born), max(died - born) from lives".into(),
        ),
        (
            "the population at each of 100,000 ticks",
            "t in 1..=now, n = count { Person(_) at t }".into(),
            "select t, sum(sum(step)) over (order by t) \
             from (select born as t, 1 as step from lives union all select died, -1 from lives where died is not null) \
             group by t order by t"
                .into(),
        ),
    ]
}

pub fn run(setup: &Setup) -> Result<Vec<Line>> {
    let [lives, world, database] = ["lives.csv", "lives.whdb", "lives.duckdb"].map(|name| setup.work.join(name));
    let changes = setup.size(10_000_000, 200_000);
    data::lives(&lives, changes)?;
    setup.record(setup.beside_data("lives.wh")?, &world)?.once()?;
    setup.duckdb_anew(&database, &format!("create table lives as from read_csv({})", sql_text(&lives)))?.once()?;
    let compare = |(name, query, sql): (&str, String, String)| {
        let (ours, theirs) =
            (setup.whilom("query", &world)?.arg(query).best()?, setup.duckdb(&database, &sql)?.best()?);
        // The two may round a mean differently.
        agree(&ours.numbers(), &theirs.numbers(), 1e-12)?;
        let work = format!("{} changes: {name}", grouped(changes));
        Ok(Line::time(work, ours.cpu, Target::AtMost(1.0)).beside("DuckDB", theirs.cpu))
    };
    questions().into_iter().map(compare).collect()
}
