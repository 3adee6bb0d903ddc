//! Loading a CSV file into a world, beside DuckDB loading it into a file.

use std::path::Path;

use anyhow::Result;
use floors::{DAY, FIRST_DAY};

use super::generated_ratings;
use crate::job::agree;
use crate::report::{Line, Target, grouped};
use crate::setup::{Setup, sql_text};

/// The SQL that loads ratings, each with its tick.
pub fn ratings_table(ratings: &Path) -> String {
    format!(
        "create table rated as select a, b, score, (floor(time)::bigint - {FIRST_DAY}) // {DAY} as t \
         from read_csv({}, header = false, names = ['a', 'b', 'score', 'time']);",
        sql_text(ratings)
    )
}

pub fn run(setup: &Setup) -> Result<Vec<Line>> {
    let (ratings, count) = generated_ratings(setup)?;
    let (world, database) = (setup.work.join("load.whdb"), setup.work.join("load.duckdb"));
    let ours = setup.record(setup.beside_data("load.wh")?, &world)?.best()?;
    let theirs = setup.duckdb_anew(&database, &ratings_table(ratings))?.best()?;
    let query = "n = count { Rated(_, _, _) at _ }, checksum = sum((a ^ b) + score * t) { Rated(a, b, score) at t }";
    let sql = "select count(*), sum(xor(a, b) + score * t) from rated";
    agree(&setup.ask(&world, query)?, &setup.duckdb(&database, sql)?.once()?.numbers(), 0.0)?;
    let work = format!("{} rows of CSV into a file", grouped(count));
    Ok(vec![Line::time(work, ours.cpu, Target::AtMost(2.0)).beside("DuckDB", theirs.cpu)])
}
