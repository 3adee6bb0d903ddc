//! Arguments and data files. The harness writes them, so a bad one just ends the program.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader};

/// The seconds in a tick of `ratings.wh`.
pub const DAY: i64 = 86_400;
/// The Unix time at which its tick 0 begins.
pub const FIRST_DAY: i64 = 1_288_569_600;

/// A row of `Rated`, with its tick.
#[derive(Clone, Copy, Default)]
pub struct Rating {
    pub a: u32,
    pub b: u32,
    pub score: i32,
    pub day: i32,
}

fn fail(message: impl Display) -> ! {
    eprintln!("{message}");
    std::process::exit(2)
}

/// The command's arguments, of which there must be `N`.
pub fn arguments<const N: usize>(usage: &str) -> [String; N] {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    arguments.try_into().unwrap_or_else(|_| fail(format!("usage: {usage}")))
}

/// The same, as numbers.
pub fn numbers<const N: usize>(usage: &str) -> [usize; N] {
    arguments(usage).map(|text| text.parse().unwrap_or_else(|_| fail(format!("usage: {usage}"))))
}

/// The whole parts of the numbers in a CSV file, after any header. An empty cell is the largest number.
pub fn rows<const N: usize>(path: &str) -> impl Iterator<Item = [i64; N]> {
    let file = File::open(path).unwrap_or_else(|error| fail(format!("{path}: {error}")));
    let lines = BufReader::new(file).lines().map(move |it| it.unwrap_or_else(|error| fail(format!("{path}: {error}"))));
    lines.skip_while(|line| line.starts_with(char::is_alphabetic)).map(move |line| {
        let mut cells = line.split(',').map(|cell| cell.split_once('.').map_or(cell, |(whole, _)| whole));
        let mut number = || cells.next().and_then(|it| if it.is_empty() { Some(i64::MAX) } else { it.parse().ok() });
        std::array::from_fn(|_| number().unwrap_or_else(|| fail(format!("{path}: `{line}` is not {N} numbers"))))
    })
}

/// The ratings in a file that is in the order of time.
pub fn ratings(path: &str) -> impl Iterator<Item = Rating> {
    rows(path).map(|[a, b, score, time]| Rating {
        a: a as u32,
        b: b as u32,
        score: score as i32,
        day: ((time - FIRST_DAY) / DAY) as i32,
    })
}
