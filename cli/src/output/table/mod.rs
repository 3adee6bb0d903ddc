//! The `table` format: aligned columns in a frame, with dates beside ticks and names beside ids.

mod column;
mod fit;

use std::io::Write;

use column::Column;
use console::style;

use super::text::counted;
use super::{Legend, Rows};
use crate::failure::Result;
use crate::interrupt;

/// More rows than this are not counted at a glance.
const FEW_ROWS: usize = 9;

/// Writes a table that is at most `width` wide, if there is such a limit.
pub fn write(out: &mut dyn Write, rows: &dyn Rows, legend: Option<&Legend>, width: Option<usize>) -> Result {
    let all = rows.names().len();
    let mut columns = (0..all).map(|column| Column::read(rows, column, legend)).collect::<Result<Vec<_>>>()?;
    let is_cut = width.is_some_and(|width| fit::fit(&mut columns, width));
    let bar = style("│").dim().to_string();
    let mut line = String::new();
    let mut write_line = |out: &mut dyn Write, push: &dyn Fn(&Column, &mut String)| {
        line.clear();
        for column in &columns {
            line.extend([&bar, " "]);
            push(column, &mut line);
            line.push(' ');
        }
        line.extend([&bar, "\n"]);
        out.write_all(line.as_bytes())
    };
    write_rule(out, &columns, ["┌", "┬", "┐"])?;
    write_line(out, &Column::push_heading)?;
    if rows.count() > 0 {
        write_rule(out, &columns, ["├", "┼", "┤"])?;
    }
    for row in 0..rows.count() {
        interrupt::check()?;
        write_line(out, &|column, line| column.push_cell(row, line))?;
    }
    write_rule(out, &columns, ["└", "┴", "┘"])?;
    let count = counted(rows.count() as u64, "row", "rows");
    let footer = match rows.count() {
        _ if columns.len() < all => format!("{count}, {} of {all} columns; the csv format shows all", columns.len()),
        _ if is_cut => format!("{count}, cut to fit; the csv format shows all"),
        1..=FEW_ROWS => return Ok(()),
        _ => count,
    };
    Ok(writeln!(out, "{}", style(footer).dim())?)
}

fn write_rule(out: &mut dyn Write, columns: &[Column], [left, joint, right]: [&str; 3]) -> Result {
    let stretches: Vec<String> = columns.iter().map(|column| "─".repeat(column.width() + 2)).collect();
    Ok(writeln!(out, "{}", style(format!("{left}{}{right}", stretches.join(joint))).dim())?)
}
