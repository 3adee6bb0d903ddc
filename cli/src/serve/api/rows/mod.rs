//! `rows` and `summary`: a type or a query as a table. The last few answers are kept with their order, so that a page of
//! a million rows costs only its own.

mod filter;
mod keys;
mod summary;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{Answer, TypeInfo};

use self::keys::Keys;
use super::cells::cells;
use super::{Call, limited};
use crate::failure::{Failure, Result};
use crate::survey::Lens;
use crate::survey::phrases::{atom, fact, is_event, row};

const KEPT: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    #[serde(rename = "type")]
    ty: Option<String>,
    query: Option<String>,
    /// For a type, its occurrences or lifetimes from this tick on.
    since: Option<i64>,
    #[serde(default)]
    filters: BTreeMap<usize, String>,
    sort: Option<usize>,
    #[serde(default)]
    descending: bool,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

/// The latest last. The past never changes, so nothing in it goes stale.
#[derive(Default)]
pub struct Cache(Vec<Table>);

struct Table {
    asked: (String, i64),
    answer: Answer,
    /// For each column that has been sorted or filtered.
    keys: BTreeMap<usize, Keys>,
    arrangement: Arrangement,
    /// The rows that it leaves, in its order.
    order: Vec<u32>,
}

#[derive(Default, PartialEq)]
struct Arrangement {
    filters: BTreeMap<usize, String>,
    sort: Option<(usize, bool)>,
}

impl Request {
    /// The type, if it is one that is asked for, and the query.
    fn source(&self, lens: &Lens) -> Result<(Option<TypeInfo>, String)> {
        let ty = match (&self.ty, &self.query) {
            (Some(name), None) => lens.ty(name)?,
            (None, Some(query)) if self.since.is_none() => return Ok((None, query.clone())),
            _ => return Err(Failure::Usage("give a `type`, perhaps with `since`, or else a `query`".into())),
        };
        let whole = atom(&ty, ty.columns.len());
        let query = match self.since {
            None => whole,
            Some(since) if is_event(&ty) => format!("{whole} at t, t >= {since}"),
            Some(since) => format!("{} during (s, e), e > {since}", atom(&ty, lasting_columns(&ty))),
        };
        Ok((Some(ty), query))
    }

    fn table<'c>(&self, lens: &mut Lens, cache: &'c mut Cache, query: String) -> Result<&'c mut Table> {
        let asked = (query, lens.tick);
        let table = match cache.0.iter().position(|table| table.asked == asked) {
            Some(at) => cache.0.remove(at),
            None => {
                let answer = lens.ask(&asked.0)?;
                let order = (0..answer.len() as u32).collect();
                Table { asked, answer, keys: BTreeMap::new(), arrangement: Arrangement::default(), order }
            }
        };
        cache.0.drain(..cache.0.len().saturating_sub(KEPT - 1));
        let table = cache.0.push_mut(table);
        let sort = self.sort.map(|column| (column, self.descending));
        table.arrange(lens, Arrangement { filters: self.filters.clone(), sort })?;
        Ok(table)
    }
}

/// An affinity's value is no part of its lifetimes.
fn lasting_columns(ty: &TypeInfo) -> usize {
    ty.columns.len() - usize::from(ty.kind == "affinity")
}

impl Table {
    fn arrange(&mut self, lens: &mut Lens, wanted: Arrangement) -> Result {
        if wanted == self.arrangement {
            return Ok(());
        }
        for &column in wanted.filters.keys().chain(wanted.sort.as_ref().map(|it| &it.0)) {
            if column >= self.answer.columns().len() {
                return Err(Failure::Usage(format!("there is no column {column}: they count from 0")));
            }
            self.keys.entry(column).or_insert_with(|| Keys::of(lens, &self.answer, column));
        }
        let mut order: Vec<u32> = (0..self.answer.len() as u32).collect();
        for (column, text) in &wanted.filters {
            let keys = &self.keys[column];
            let passes = filter::passing(lens.world, keys, text)?;
            order.retain(|&row| passes[keys.ranks[row as usize] as usize]);
        }
        if let Some((column, descending)) = wanted.sort {
            let (ranks, flip) = (&self.keys[&column].ranks, if descending { u32::MAX } else { 0 });
            order.sort_by_key(|&row| ranks[row as usize] ^ flip);
        }
        (self.arrangement, self.order) = (wanted, order);
        Ok(())
    }

    fn columns(&self, ty: Option<&TypeInfo>) -> Json {
        let describe = |column: &whilom::Column| {
            let declared = |ty: &TypeInfo| match column.name() {
                "t" => Some(("at".into(), true)),
                "s" => Some(("from".into(), true)),
                "e" => Some(("until".into(), true)),
                name => {
                    let at: usize = name.strip_prefix('c')?.parse().ok()?;
                    Some((ty.columns[at].0.clone(), ty.look.born == Some(at)))
                }
            };
            let (name, is_tick): (String, _) =
                ty.and_then(declared).unwrap_or((column.name().into(), column.is_tick()));
            json!({ "name": name, "tick": is_tick })
        };
        self.answer.columns().iter().map(describe).collect()
    }
}

pub fn page(Call { mut lens, mut fields, tables, .. }: Call) -> Result<Json> {
    let request: Request = fields.read()?;
    let (limit, (ty, query)) = (limited(request.limit, 100, 5000)?, request.source(&lens)?);
    let table = request.table(&mut lens, tables, query)?;
    let rows: Vec<_> =
        table.order.iter().skip(request.offset).take(limit).map(|&at| row(&table.answer, at as usize)).collect();
    Ok(json!({
        "columns": table.columns(ty.as_ref()),
        "total": table.answer.len(),
        "matching": table.order.len(),
        "rows": rows.iter().map(|row| cells(row)).collect::<Json>(),
        "facts": ty.map(|ty| rows.iter().map(|row| fact(&ty, "", row)).collect::<Json>()),
    }))
}

pub fn summary(Call { mut lens, mut fields, tables, .. }: Call) -> Result<Json> {
    let request: Request = fields.read()?;
    let (ty, query) = request.source(&lens)?;
    let table = request.table(&mut lens, tables, query)?;
    let mut columns = table.columns(ty.as_ref());
    for (at, column) in columns.as_array_mut().into_iter().flatten().enumerate() {
        summary::describe(&table.answer, at, &table.order, column);
    }
    Ok(json!({ "matching": table.order.len(), "columns": columns }))
}
