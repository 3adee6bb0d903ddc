//! Joins one row with a whole history as that is read, so that none of it need be held.

use smallvec::SmallVec;
use whilom_query::plan::{Gives, Scan, Step};
use whilom_query::value::Word;

use super::frame::Frame;
use super::join::Join;
use super::runner::{Halt, Outcome, Runner, Sink};
use crate::history::{can_pass_over, pass_over};

/// The columns that a scan reads: its keys, and then those that it binds.
fn columns_read(scan: &Scan) -> SmallVec<[usize; 8]> {
    scan.keys.iter().chain(&scan.binds).map(|&(column, _)| column).collect()
}

impl<'a> Runner<'a> {
    pub fn prefers_chronicle(&self, scan: &Scan) -> bool {
        let scene = self.scene;
        scene.history.prefers_chronicle(scene, scan.source, || can_pass_over(scene, scan.source, &columns_read(scan)))
    }

    pub fn join_chronicle(
        &mut self,
        scan: &Scan,
        step: &Step,
        frame: &mut Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let (mut flow, mut count, size) = (Ok(()), 0, self.next_batch);
        // The reading tells how far it has come, which a join with one stretch cannot.
        let mut share = std::mem::take(&mut self.share);
        let wanted: Vec<Word> = scan.keys.iter().map(|&(_, var)| frame.column(var)[0]).collect();
        pass_over(self.scene, scan.source, &columns_read(scan), &wanted, &mut |columns, len| {
            let (keys, columns) = columns.split_at(scan.keys.len());
            let slots = (!keys.is_empty()).then(|| self.sift_for_one(scan, keys, frame));
            count += slots.as_ref().map_or(len, Vec::len);
            flow = self.visit(0, step.span);
            if scan.gives == Gives::Each && flow.is_ok() {
                let binds: SmallVec<[_; 8]> = scan.binds.iter().map(|it| it.1).zip(columns.iter().copied()).collect();
                self.next_batch = size;
                let mut join = Join::new(self, step, frame, &binds);
                let joined = match &slots {
                    Some(slots) => join.add(self, 0, slots, sink).and_then(|()| join.finish(self, sink)),
                    None => join.cross(self, len, sink),
                };
                flow = joined.map(drop);
            }
            slots.into_iter().for_each(|slots| self.pool.give_positions(slots));
            flow.is_ok() && (count == 0 || matches!(scan.gives, Gives::Each | Gives::Count(_)))
        })?;
        flow?;
        share.finish();
        Ok(match scan.gives {
            Gives::Each => Outcome::PassedOn,
            gives => self.apply_counts(gives, vec![count as Word], step, frame),
        })
    }
}
