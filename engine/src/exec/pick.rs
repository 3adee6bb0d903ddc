//! `pick`. Each row draws a point on the line along which its origin's bindings lie, smallest first, each as long as
//! its weight. Rows that share an origin share the line.

use std::ops::Range;

use whilom_query::plan::Step;
use whilom_query::program::{Chooser, Draw, VarId};
use whilom_query::value::Word;
use whilom_query::value::random::unit;
use whilom_query::value::word::to_float;

use super::frame::Frame;
use super::nested::Origins;
use super::runner::{Halt, Outcome, Runner};
use crate::table::{ABSENT, Index, Rows};

/// Whole floats add up exactly below this.
const EXACT: f64 = (1u64 << 53) as f64;

/// The weighted bindings of one origin.
#[derive(Default)]
struct Line {
    weights: Vec<f64>,
    /// Where each binding ends, once those in `without` are taken out.
    ends: Vec<f64>,
    without: Range<usize>,
    /// Whether no sum of the weights is rounded.
    is_exact: bool,
}

impl Line {
    fn lay(&mut self, weights: impl Iterator<Item = f64>) {
        self.weights.clear();
        self.weights.extend(weights);
        self.add_up(0..0);
        self.is_exact =
            self.ends.last().is_some_and(|&it| it < EXACT) && self.weights.iter().all(|it| it.fract() == 0.0);
    }

    fn add_up(&mut self, without: Range<usize>) {
        let mut end = 0.0;
        self.ends.clear();
        self.ends.extend(self.weights[..without.start].iter().chain(&self.weights[without.end..]).map(|weight| {
            end = f64::min(end + weight, f64::MAX);
            end
        }));
        self.without = without;
    }

    /// Which of the bindings outside `without` holds a point. There is at least one.
    fn holder(&mut self, point: f64, without: Range<usize>) -> usize {
        if self.is_exact && !without.is_empty() {
            let gap = self.ends[without.end - 1] - self.ends[..without.start].last().unwrap_or(&0.0);
            let place = point * (self.ends[self.ends.len() - 1] - gap);
            let before = self.ends[..without.start].partition_point(|&end| end <= place);
            return before + self.ends[without.end..].partition_point(|&end| end - gap <= place);
        }
        if without != self.without && !(without.is_empty() && self.without.is_empty()) {
            self.add_up(without);
        }
        self.ends.partition_point(|&end| end <= point * self.ends[self.ends.len() - 1])
    }
}

impl<'a> Runner<'a> {
    pub fn pick(
        &mut self,
        origins: &Origins<'a>,
        rule: &Chooser,
        draw: &Draw,
        binds: &[VarId],
        step: &Step,
        frame: &mut Frame,
    ) -> Result<Outcome, Halt> {
        let hashes = self.hashes(draw, frame);
        let of_row = Rows::from_columns(vec![origins.of_row.iter().map(|&it| it.into()).collect()], frame.len);
        let members = Index::build(&[0], &of_row, &(0..frame.len as u32).collect::<Vec<_>>());
        let (all, mut groups): (Vec<Word>, _) = ((0..origins.len() as Word).collect(), vec![]);
        members.find(&[&all], all.len(), &mut groups);
        let exceptions = origins.nested.exception.map(|var| frame.column(var));
        let (mut picked, mut chosen, mut line) = (Rows::new(binds.len()), vec![ABSENT; frame.len], Line::default());
        self.each_candidates(origins, rule, binds, step, &mut |origin, candidates| {
            let (mut order, weights) = (candidates.in_order(None), candidates.terms.first());
            if let Some(weights) = weights {
                order.retain(|&row| weights[row as usize] > 0);
                line.lay(order.iter().map(|&row| to_float(weights[row as usize])));
            }
            for &row in members.members(groups[origin]) {
                let without = exceptions.map_or(0..0, |it| candidates.beginning_with(it[row as usize], &order));
                let Some(last) = (order.len() - without.len()).checked_sub(1) else { continue };
                let point = unit(hashes[row as usize] as u64);
                let nth = last.min(match weights {
                    Some(_) => line.holder(point, without.clone()),
                    None => (point * (last + 1) as f64) as usize,
                });
                let winner = order[if nth < without.start { nth } else { nth + without.len() }];
                chosen[row as usize] = picked.len() as u32;
                picked.push(candidates.bindings.iter().map(|column| column[winner as usize]));
            }
        })?;
        self.pool.give(hashes);
        Ok(self.bind_chosen(&chosen, &picked.columns(..), binds, step, frame))
    }
}
