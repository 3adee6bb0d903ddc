//! A table's rows grouped and sorted by expressions, for one scan of one run of a plan. It is built only once going
//! without has cost as much, so a scan that few rows reach never pays for it.

use std::sync::Arc;

use parking_lot::Mutex;
use whilom_query::plan::{Narrowing, Scan, Step};
use whilom_query::program::Expr;
use whilom_query::value::Word;

use super::frame::BATCH;
use super::runner::{Halt, Runner};
use crate::table::{Index, Rows, Table, gather, sorted};

/// Arranging a row costs about as much as testing it this many times, and searching as much as testing so many rows.
const TESTS: usize = 32;

pub(super) struct Arrangement {
    /// By the scan's keys and then the narrowing's equalities. Each group ascends by `order`.
    pub index: Index,
    /// By slot.
    pub order: Vec<Word>,
    /// By slot, the greatest reach of that row and those before it in its group.
    pub reach: Option<Vec<Word>>,
}

/// What one run of a plan knows of its scans, on every thread.
#[derive(Default)]
pub(super) struct Arrangements(Mutex<Vec<Account>>);

struct Account {
    /// The address of the scan.
    scan: usize,
    /// The rows that it has given without an arrangement.
    given: usize,
    arrangement: Option<Arc<Arrangement>>,
}

impl Arrangements {
    fn with<T>(&self, scan: &Scan, work: impl FnOnce(&mut Account) -> T) -> T {
        let (scan, mut all) = (std::ptr::from_ref(scan).addr(), self.0.lock());
        let at = all.iter().position(|it| it.scan == scan).unwrap_or_else(|| {
            all.push(Account { scan, given: 0, arrangement: None });
            all.len() - 1
        });
        work(&mut all[at])
    }
}

impl Runner<'_> {
    /// The scan's arrangement, if it is worth having for a batch of `len` rows that would have `matches` without it.
    pub fn arrangement(
        &mut self,
        (scan, step): (&Scan, &Step),
        table: &Table,
        len: usize,
        matches: usize,
    ) -> Result<Option<Arc<Arrangement>>, Halt> {
        let Some(narrowing) = scan.narrowing.as_deref().filter(|it| it.ticks.is_none() || !it.equal.is_empty()) else {
            return Ok(None);
        };
        if matches < TESTS * len {
            return Ok(None);
        }
        let (given, known) = self.arrangements.with(scan, |account| {
            account.given = account.given.saturating_add(matches);
            (account.given, account.arrangement.clone())
        });
        if known.is_some() || given < TESTS * table.len() {
            return Ok(known);
        }
        // No lock is held meanwhile, since an expression may read history on other threads.
        let arrangement = Some(Arc::new(self.arrange(scan, narrowing, table, step)?));
        self.arrangements.with(scan, |account| account.arrangement.clone_from(&arrangement));
        Ok(arrangement)
    }

    fn arrange(&mut self, scan: &Scan, narrowing: &Narrowing, table: &Table, step: &Step) -> Result<Arrangement, Halt> {
        let mut slots = table.slots();
        let mut keys = Rows::copied(&table.rows().pick(scan.keys.iter().map(|it| it.0)), 0..table.rows().len());
        let mut column = |expr: &Expr| self.for_each_slot(expr, scan, table, &slots, step);
        for [of_row, _] in &narrowing.equal {
            keys.push_column(column(of_row)?);
        }
        let order = narrowing.order.as_ref().map(&mut column).transpose()?.unwrap_or_default();
        let mut reach = narrowing.reach.as_ref().map(&mut column).transpose()?;
        if !order.is_empty() {
            slots = sorted(&[&order], order.len());
            slots.retain(|&slot| table.holds(slot));
        }
        let index = Index::build(&Vec::from_iter(0..keys.width()), &keys, &slots);
        if let Some(reach) = &mut reach {
            for pair in index.groups().flat_map(|group| group.windows(2)) {
                reach[pair[1] as usize] = reach[pair[1] as usize].max(reach[pair[0] as usize]);
            }
        }
        Ok(Arrangement { index, order, reach })
    }

    /// An expression of the row, by slot.
    fn for_each_slot(
        &mut self,
        expr: &Expr,
        scan: &Scan,
        table: &Table,
        slots: &[u32],
        step: &Step,
    ) -> Result<Vec<Word>, Halt> {
        let mut column = vec![0; table.rows().len()];
        for slots in slots.chunks(BATCH) {
            let mut frame = self.frame(slots.len());
            scan.binds.iter().for_each(|&(at, var)| gather(table.rows().column(at), slots, frame.fill(var)));
            let words = self.eval_words(expr, &frame);
            self.take_faults(step, &frame)?;
            slots.iter().zip(&words).for_each(|(&slot, &word)| column[slot as usize] = word);
            self.pool.give(words);
            self.pool.give_frame(frame);
        }
        Ok(column)
    }
}
