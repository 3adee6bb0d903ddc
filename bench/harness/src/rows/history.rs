//! Questions about a saved history, beside DuckDB.

use anyhow::Result;

use crate::data::{self, LIFE_TICKS, REGIONS};
use crate::job::agree;
use crate::report::{Line, Target, grouped};
use crate::setup::{Setup, sql_text};

/// A question, and its SQL over each of the ways to keep a history.
struct Question {
    name: &'static str,
    query: String,
    /// Over a row for each birth and a row for each death.
    of_changes: String,
    /// Over a row for each life, with both its ends.
    of_lives: String,
}

const CHANGES: &str = "create table births as select id, region, born as t from lives;
    create table deaths as select id, region, died as t from lives where died is not null order by died, id";

fn curve(births: &str, deaths: &str) -> String {
    let steps = format!(
        "select t, count(*) as n from {births} group by t union all select t, -count(*) from {deaths} group by t"
    );
    format!("select t, sum(sum(n)) over (order by t) from ({steps}) where t is not null group by t order by t")
}

fn questions() -> [Question; 4] {
    let then = LIFE_TICKS * 5 / 8;
    let alive = format!("from lives where born <= {then} and (died is null or died > {then})");
    let [births, deaths] = ["births", "deaths"].map(|table| format!("from {table} where t <= {then}"));
    let ended = "Person(_) during (s, e), e != eschaton";
    [
        Question {
            name: "a count as of a tick",
            query: format!("n = count {{ Person(_) at {then} }}"),
            of_changes: format!("select (select count(*) {births}) - (select count(*) {deaths})"),
            of_lives: format!("select count(*) {alive}"),
        },
        Question {
            name: "the same for each of 100 regions",
            query: format!("r in 0..{REGIONS}, n = count {{ Person(_, r) at {then} }}"),
            of_changes: format!(
                "select region, sum(n) from (select region, 1 as n {births} union all select region, -1 {deaths}) \
                 group by all order by all"
            ),
            of_lives: format!("select region, count(*) {alive} group by all order by all"),
        },
        Question {
            name: "the mean lifetime",
            query: format!("mean = avg(e - s) {{ {ended} }}"),
            of_changes: "select avg(deaths.t - births.t) from births join deaths using (id)".into(),
            of_lives: "select avg(died - born) from lives".into(),
        },
        Question {
            name: "the population at each of 100,000 ticks",
            query: "t in 1..=now, n = count { Person(_) at t }".into(),
            of_changes: curve("births", "deaths"),
            of_lives: curve("(select born as t from lives)", "(select died as t from lives)"),
        },
    ]
}

pub fn run(setup: &Setup) -> Result<Vec<Line>> {
    let [lives, world, database] = ["lives.csv", "lives.whdb", "lives.duckdb"].map(|name| setup.work.join(name));
    let changes = setup.size(10_000_000, 200_000);
    data::lives(&lives, changes)?;
    setup.record(setup.beside_data("lives.wh")?, &world)?.once()?;
    let tables = format!("create table lives as from read_csv({});\n{CHANGES}", sql_text(&lives));
    setup.duckdb_anew(&database, &tables)?.once()?;
    let mut lines = vec![];
    for Question { name, query, of_changes, of_lives } in questions() {
        let ours = setup.whilom("query", &world)?.arg(query).best()?;
        let work = format!("{} changes: {name}", grouped(changes));
        for (work, peer, sql) in
            [(&*work, "DuckDB, a row a change", of_changes), ("the same", "DuckDB, a row a life", of_lives)]
        {
            let theirs = setup.duckdb(&database, &sql)?.best()?;
            // The two may round a mean differently.
            agree(&ours.numbers(), &theirs.numbers(), 1e-12)?;
            lines.push(Line::time(work, ours.cpu, Target::AtMost(1.0)).beside(peer, theirs.cpu));
        }
    }
    Ok(lines)
}
