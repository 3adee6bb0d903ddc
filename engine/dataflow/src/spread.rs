//! A group's dataflow on the workers of a cluster. Every process is pushed the same rows and gets the same changes,
//! and each worker keeps only its own keys' part of the joins and folds between.
//!
//! A text's word differs from one process to another. So the workers run a twin of the program, whose interner is
//! given the same texts in the same order everywhere. That cannot hold for a text that a view makes itself.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use whilom_cluster::{Cluster, Parcel, Seat, Unpacker};
use whilom_query::program::Program;
use whilom_query::value::{NONE, TypeId, Word};

use crate::faults::{Faults, tally};
use crate::operators::Context;
use crate::plan::Plan;
use crate::time::Stamp;
use crate::worker::{Reply, Request, Session};
use crate::{Failure, Field, Limits, Output, Time};

pub struct Spread {
    cluster: Arc<Cluster>,
    program: Arc<Program>,
    twin: Arc<Program>,
    pub plan: Arc<Plan>,
    /// How many workers hold each fault.
    faults: HashMap<(TypeId, Word), i64>,
}

fn session(seat: &mut Seat) -> Box<Session> {
    seat.kept.take().and_then(|kept| kept.downcast().ok()).expect("the worker has a group's session")
}

impl Spread {
    pub fn start(
        cluster: Arc<Cluster>,
        [program, twin]: [Arc<Program>; 2],
        views: &[TypeId],
        seed: u64,
        limits: Limits,
    ) -> Result<Spread, Failure> {
        let (plan, mut hasher) = (Arc::new(Plan::new(&twin, views)), DefaultHasher::new());
        format!("{:?}", (&plan.feeds, &plan.nodes)).hash(&mut hasher);
        cluster.agree(hasher.finish(), "have planned the views differently\nhelp: run the same binary in each")?;
        let (shared, messages) = ((twin.clone(), plan.clone()), program.vocabulary.texts.clone());
        cluster.on_workers(move |seat| {
            let context = Rc::new(Context::new(shared.0.clone(), shared.1.clone(), seed, limits));
            seat.kept = Some(Box::new(Session::new(&mut seat.worker, context, Faults::new(messages.clone()))));
            Ok(())
        })?;
        Ok(Spread { cluster, program, twin, plan, faults: HashMap::new() })
    }

    pub fn ask(&mut self, mut request: Request) -> Result<Reply, Failure> {
        self.translate(&mut request);
        let replies = self.cluster.on_workers(move |seat| {
            let mut session = session(seat);
            let reply = session.answer(&request, &mut |is_done| seat.run_until(is_done));
            seat.kept = Some(session);
            reply
        })?;
        let mut parcel = Parcel::default();
        parcel.word(replies.iter().filter_map(|reply| reply.due).min().map_or(NONE, |due| due as Word));
        replies.into_iter().flat_map(|reply| reply.outputs).for_each(|output| self.pack(&output, &mut parcel));
        let (mut outputs, mut due) = (vec![], None::<Stamp>);
        for parcel in self.cluster.trade(parcel)? {
            let mut unpacker = parcel.unpack();
            let theirs = Some(unpacker.word()?).filter(|&word| word != NONE);
            due = due.into_iter().chain(theirs.map(|word| word as Stamp)).min();
            while !unpacker.is_empty() {
                outputs.push(self.unpack(&mut unpacker)?);
            }
        }
        let faults: Vec<Output> = outputs.extract_if(.., |output| self.is_faults(output.ty)).collect();
        outputs.extend(self.distinct_faults(&faults));
        outputs.sort_by_key(|output| (output.time, output.ty, output.added));
        Ok(Reply { outputs, due })
    }

    /// No operator reads a fault, so its message keeps this process's word.
    fn is_faults(&self, ty: TypeId) -> bool {
        self.program.types.iter().any(|def| def.faults == Some(ty))
    }

    /// Puts the twin's words in place of the program's.
    fn translate(&self, request: &mut Request) {
        let mut places = vec![];
        for push in &request.pushes {
            let feed = &self.plan.feeds[push.feed];
            let (columns, width) = (&self.program.ty(feed.ty).columns, feed.fields.len());
            for (at, field) in feed.fields.iter().enumerate() {
                if matches!(*field, Field::Column(it) if columns[it].ty.is_interned()) && !self.is_faults(feed.ty) {
                    places.extend((0..push.len).map(|row| push.start + row * width + at));
                }
            }
        }
        places.retain(|&at| request.words[at] != NONE);
        let mut twins: HashMap<Word, Word> = places.iter().map(|&at| (request.words[at], NONE)).collect();
        let mut texts: Vec<_> = twins.keys().map(|&word| (self.program.vocabulary.texts.get(word), word)).collect();
        texts.sort_unstable();
        twins.extend(texts.iter().map(|(text, word)| (*word, self.twin.vocabulary.texts.intern_pinned(text))));
        places.into_iter().for_each(|at| request.words[at] = twins[&request.words[at]]);
    }

    fn pack(&self, output: &Output, parcel: &mut Parcel) {
        let Output { time, ty, added, len, rows } = output;
        [time.stamp() as Word, ty.0.into(), (*added).into(), *len as Word].into_iter().for_each(|it| parcel.word(it));
        match self.is_faults(*ty) {
            true => rows.iter().for_each(|&message| parcel.text(&self.program.vocabulary.texts.get(message))),
            false => parcel.words(rows),
        }
    }

    fn unpack(&self, from: &mut Unpacker) -> Result<Output, Failure> {
        let (time, ty) = (Time::of(from.word()? as Stamp), TypeId(from.word()? as u32));
        let (added, len, texts) = (from.word()? != 0, from.word()? as usize, &self.program.vocabulary.texts);
        if self.is_faults(ty) {
            let rows = (0..len).map(|_| Ok(texts.intern_pinned(&from.text()?))).collect::<Result<_, Failure>>()?;
            return Ok(Output { time, ty, added, len, rows });
        }
        let mut rows = from.words()?.to_vec();
        for (word, column) in rows.iter_mut().zip(self.program.ty(ty).columns.iter().cycle()) {
            if column.ty.is_interned() && *word != NONE {
                *word = texts.intern_pinned(&self.twin.vocabulary.texts.get(*word));
            }
        }
        Ok(Output { time, ty, added, len, rows })
    }

    /// A view's row belongs to one worker, but several may raise one fault.
    fn distinct_faults(&mut self, outputs: &[Output]) -> Vec<Output> {
        let mut sums = BTreeMap::new();
        for Output { time, ty, added, rows, .. } in outputs {
            rows.iter().for_each(|&it| *sums.entry((*time, *ty, it)).or_insert(0) += if *added { 1 } else { -1 });
        }
        let change = |((time, ty, message), diff): ((Time, TypeId, Word), i64)| {
            let diff = tally(&mut self.faults, (ty, message), diff)?;
            Some(Output { time, ty, added: diff > 0, len: 1, rows: vec![message] })
        };
        sums.into_iter().filter(|&(_, diff)| diff != 0).filter_map(change).collect()
    }
}

impl Drop for Spread {
    fn drop(&mut self) {
        // A cluster that has failed runs nothing more, and frees its dataflows when it is dropped.
        let _ = self.cluster.on_workers(|seat| {
            let index = session(seat).index;
            seat.worker.drop_dataflow(index);
            Ok(())
        });
    }
}
