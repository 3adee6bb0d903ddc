//! Passes changes to a group of views, and takes the views' own changes back.

use std::sync::Arc;
use std::time::Instant;

use whilom_cluster::Cluster;
use whilom_dataflow::{Feed, Field, Group, Limits, Output, Shape, Time};
use whilom_query::plan::{Layout, Source};
use whilom_query::program::{Change, Program};
use whilom_query::value::{ESCHATON, Tick, TypeId, Word};

use super::owed::Owed;
use crate::error::{Error, ErrorKind};
use crate::exec::{Cost, Meter, Scene};
use crate::state::Moment;
use crate::table::{ABSENT, Rows, Slot};

/// Views that share a dataflow.
pub(super) struct Views {
    group: Group,
    views: Vec<TypeId>,
    owed: Option<Owed>,
    feeds: Vec<Feed>,
    /// Row after row, as the group takes them.
    buffer: Vec<Word>,
    /// For each view, the rows that it has changed.
    changed: Vec<u64>,
    cost: Cost,
}

/// Rows on their way to a feed. Their ticks are in a column of their own, or else are the time's.
struct Delivery<'d> {
    rows: &'d Rows,
    which: Vec<Slot>,
    ticks: Option<usize>,
    diff: i64,
}

impl<'d> Delivery<'d> {
    fn all(rows: &'d Rows, diff: i64) -> Delivery<'d> {
        Delivery { rows, which: (0..rows.len() as Slot).collect(), ticks: None, diff }
    }
}

impl Views {
    pub fn new(moment: &Moment, views: &[TypeId], meter: &Meter) -> Views {
        let limits = Limits { rounds: meter.limits.rounds, rows: meter.limits.rows };
        let group = Group::new(moment.program.clone(), views, moment.seed, limits);
        Views {
            feeds: group.feeds().to_vec(),
            group,
            views: views.into(),
            owed: None,
            buffer: vec![],
            changed: vec![0; views.len()],
            cost: Cost::default(),
        }
    }

    /// Moves views that have been given nothing yet to a cluster. See [`Group::spread`] for the twin.
    pub fn spread(
        &mut self,
        cluster: &Arc<Cluster>,
        twin: &Arc<Program>,
        moment: &Moment,
        meter: &Meter,
    ) -> Result<(), Error> {
        let limits = Limits { rounds: meter.limits.rounds, rows: meter.limits.rows };
        let programs = [moment.program.clone(), twin.clone()];
        self.group = Group::spread(cluster.clone(), programs, &self.views, moment.seed, limits)?;
        self.feeds = self.group.feeds().to_vec();
        Ok(())
    }

    pub fn next_due(&self) -> Option<Tick> {
        self.group.next_due()
    }

    pub fn pending(&self) -> usize {
        self.group.pending()
    }

    pub fn advance(&mut self, through: Time) -> Result<Vec<Output>, Error> {
        let pending = self.group.pending();
        let began = (pending > 0 || self.next_due().is_some_and(|due| due <= through.tick)).then(Instant::now);
        let outputs = self.group.advance(through).map_err(|failure| Error::new(ErrorKind::Run, failure.to_string()))?;
        if began.is_some() || !outputs.is_empty() {
            self.cost.add(began, pending, outputs.iter().map(|output| output.len).sum());
            for (ty, rows) in self.views.iter().zip(&mut self.changed) {
                *rows += outputs.iter().filter(|output| output.ty == *ty).map(|output| output.len as u64).sum::<u64>();
            }
        }
        Ok(match self.owed.take_if(|owed| owed.time <= through) {
            Some(owed) => owed.settle(outputs),
            None => outputs,
        })
    }

    /// What the dataflow has cost, and then, if it has several views, the rows that each has changed.
    pub fn costs(&self) -> Vec<(Vec<TypeId>, Cost)> {
        let each = self
            .views
            .iter()
            .zip(&self.changed)
            .map(|(&ty, &solutions)| (vec![ty], Cost { solutions, runs: self.cost.runs, ..Cost::default() }));
        let all = (self.views.clone(), self.cost);
        [all].into_iter().chain(each.filter(|_| self.changed.len() > 1)).collect()
    }

    /// Makes the next tick's changes lead from the rows in the state, and not from these.
    pub fn owe(&mut self, moment: &Moment, results: &[Output]) {
        self.owed = Some(Owed::new(moment, &self.views, results));
    }

    fn deliver(&mut self, feed: usize, time: Time, program: &Program, delivery: Delivery) {
        let (Feed { ty, fields, .. }, Delivery { rows, which, ticks, diff }) = (&self.feeds[feed], delivery);
        if which.is_empty() {
            return;
        }
        let def = program.ty(*ty);
        self.buffer.resize(which.len() * fields.len(), 0);
        for (nth, field) in fields.iter().enumerate() {
            let column = match *field {
                Field::Column(column) => Some(column),
                Field::Since | Field::Mask => Some(Layout::of(def).stored),
                Field::Tick => ticks,
            };
            let words = which.iter().map(|&slot| column.map_or(time.tick, |column| rows.column(column)[slot as usize]));
            self.buffer[nth..].iter_mut().step_by(fields.len()).zip(words.clone()).for_each(|(out, word)| *out = word);
            if matches!(*field, Field::Column(column) if def.columns[column].ty.is_interned()) {
                program.vocabulary.texts.pin(words);
            }
        }
        self.group.push(feed, time, diff, which.len(), &self.buffer);
    }

    /// Pushes a tick's changes, which are not in the state yet. The set-up of tick 0 makes no history.
    pub fn push_changes(&mut self, moment: &Moment, time: Time, is_set_up: bool) {
        for feed in 0..self.feeds.len() {
            let ty = self.feeds[feed].ty;
            match self.feeds[feed].shape {
                Shape::State => self.push_difference(feed, moment, time, moment.changes.delta(ty).set_up),
                _ if is_set_up => {}
                Shape::Changes => self.push_difference(feed, moment, time, 0),
                Shape::Log(change) if moment.changes.delta(ty).table(change).is_empty() => {}
                Shape::Log(change) => {
                    self.deliver(feed, time, &moment.program, Delivery::all(&moment.changes.logged(ty, change), 1))
                }
            }
        }
    }

    /// Pushes the rows that go and those that come, but for the first `known` of those that start.
    fn push_difference(&mut self, feed: usize, moment: &Moment, time: Time, known: usize) {
        let ty = self.feeds[feed].ty;
        let (delta, layout, program) = (moment.changes.delta(ty), moment.state.layout(ty), &*moment.program);
        let started = delta.started.rows();
        // A child that is stored ends with this tick's values, and one that ends asleep with a row, that the views have not had.
        let table = moment.state.table(ty);
        let slots = || table.locate(delta.ended.rows()).into_iter().filter(|&slot| slot != ABSENT).collect::<Vec<_>>();
        let held = program.tree.child(ty).map(|_| table.rows().gather(&slots()));
        self.deliver(feed, time, program, Delivery::all(held.as_ref().unwrap_or(delta.ended.rows()), -1));
        self.deliver(
            feed,
            time,
            program,
            Delivery { rows: started, which: (known as Slot..started.len() as Slot).collect(), ticks: None, diff: 1 },
        );
        let is_value = |field: &Field| {
            if let Field::Column(column) = *field { Some(column).filter(|&it| it >= layout.identity) } else { None }
        };
        let values: Vec<usize> = if delta.updated.is_empty() {
            vec![]
        } else {
            self.feeds[feed].fields.iter().filter_map(is_value).collect()
        };
        if values.is_empty() {
            return;
        }
        let (before, mut after) = rows_around_updates(moment, ty);
        after.column_mut(layout.stored).copy_from_slice(before.column(layout.stored));
        let which =
            after.positions(|row| values.iter().any(|&column| before.column(column)[row] != after.column(column)[row]));
        self.deliver(feed, time, program, Delivery { rows: &before, which: which.clone(), ticks: None, diff: -1 });
        self.deliver(feed, time, program, Delivery { rows: &after, which, ticks: None, diff: 1 });
    }

    /// Pushes the whole state and history that a query would see, to a group that has had nothing.
    pub fn push_everything(&mut self, scene: &Scene) -> Result<(), Error> {
        let (time, program) = (Time { tick: scene.now, step: 0 }, scene.program);
        let history =
            |source| Ok::<_, Error>(scene.history.for_scan(scene, source, None)?.expect("the source is history"));
        for feed in 0..self.feeds.len() {
            let ty = self.feeds[feed].ty;
            let layout = scene.state.layout(ty);
            match self.feeds[feed].shape {
                Shape::State => {
                    let table = scene.state.table(ty);
                    self.deliver(
                        feed,
                        time,
                        program,
                        Delivery { rows: table.rows(), which: table.slots(), ticks: None, diff: 1 },
                    );
                }
                Shape::Log(change) => {
                    let log = history(Source::Log(ty, change.kind()))?;
                    self.deliver(
                        feed,
                        time,
                        program,
                        Delivery { ticks: Some(layout.width), ..Delivery::all(log.table().rows(), 1) },
                    );
                }
                Shape::Changes => {
                    let versions = history(Source::Versions(ty))?;
                    let (rows, end) = (versions.table().rows(), layout.stored + 1);
                    self.deliver(
                        feed,
                        time,
                        program,
                        Delivery { ticks: Some(layout.stored), ..Delivery::all(rows, 1) },
                    );
                    let which = rows.positions(|row| rows.column(end)[row] != ESCHATON);
                    self.deliver(feed, time, program, Delivery { rows, which, ticks: Some(end), diff: -1 });
                }
            }
        }
        Ok(())
    }
}

/// The updated rows of a type as they were, or as they started, and as they are now.
fn rows_around_updates(moment: &Moment, ty: TypeId) -> (Rows, Rows) {
    let (delta, table) = (moment.changes.delta(ty), moment.state.table(ty));
    let (updated, slots) = (delta.updated.rows(), table.locate(delta.updated.rows()));
    let mut order = updated.positions(|row| slots[row] != ABSENT);
    let mut before = table.rows().gather(&order.iter().map(|&row| slots[row as usize]).collect::<Vec<_>>());
    if order.len() < updated.len() {
        let index = delta.started.index(&[0]);
        for (row, slot) in index.matches(&[updated.column(0)], updated.len()).filter(|&(row, _)| slots[row] == ABSENT) {
            order.push(row as u32);
            before.push(delta.started.rows().row(slot as usize));
        }
    }
    (before, updated.gather(&order))
}

/// Adds a view's changes at one time to the moment's.
pub(super) fn take_output(moment: &mut Moment, output: &Output) {
    let width = moment.state.layout(output.ty).declared;
    let column = |at: usize| output.rows.iter().skip(at).step_by(width).copied().collect();
    let rows = Rows::from_columns((0..width).map(column).collect(), output.len);
    take_rows(moment, output.ty, if output.added { Change::Start } else { Change::End }, output.time.tick, &rows);
}

/// Adds changes to a derived type, given the declared columns of their rows.
pub(crate) fn take_rows(moment: &mut Moment, ty: TypeId, change: Change, tick: Tick, rows: &Rows) {
    if rows.is_empty() {
        return;
    }
    let (table, changes) = (moment.state.table(ty), moment.changes.delta_mut(ty).table_mut(change));
    match change {
        Change::Start => changes.append(&rows.clone().with_constant(tick)),
        Change::End => changes.append(
            &table.rows().gather(&table.locate(rows).into_iter().filter(|&slot| slot != ABSENT).collect::<Vec<_>>()),
        ),
        _ => changes.append(rows),
    };
}
