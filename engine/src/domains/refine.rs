//! Opens a rest one page at a time: reads the children who were stored, or makes new ones, and fits them to it.

use whilom_query::program::{Mark, Refinement, Shape, Size};
use whilom_query::value::random::{absorb, mix};
use whilom_query::value::word::{from_float, from_int};
use whilom_query::value::{NONE, TypeId, Word};
use xxhash_rust::xxh3::xxh3_64;

use super::change::{Part, in_proportion};
use super::fit::fit;
use super::glance::Maker;
use super::memory::{PAGE, Sleeper};
use super::rest::Rest;
use super::summary::{Summary, Value, found};
use super::tally::Tally;
use super::{Node, Row, Site};
use crate::error::Error;
use crate::table::{Rows, sorted_rows};

/// The ids that the engine gives out are at least this, far above those that `new` counts.
pub(crate) const GENERATED: Word = 1 << 61;

/// A domain's row, with the tick at which it started.
#[derive(Clone, Copy)]
pub(super) struct Owner<'r> {
    pub ty: TypeId,
    pub row: &'r [Word],
    pub start: Word,
}

impl Owner<'_> {
    pub fn node(&self) -> Node {
        Node { ty: self.ty, id: self.row[0] }
    }
}

impl Site<'_> {
    /// The id in a domain's first slot, if this statement fills it. The other slots' count up from there.
    pub fn first_id(&self, owner: Node, statement: usize) -> Word {
        let (program, all) = (self.scene.program, &self.tree().refinements);
        let kind = all[statement].kind;
        let nth = all[..statement].iter().filter(|it| it.kind == kind).count() as u64;
        let parts = [xxh3_64(program.ty(kind).name.as_bytes()), nth, self.stable(owner)];
        GENERATED + (parts.into_iter().fold(mix(self.scene.seed), absorb) >> 3) as Word
    }

    /// The next children in a rest, and the rest that is left. There may be more even if there are none this time.
    pub fn unfold(
        &self,
        owner: Owner,
        rest: &Rest,
        written: &[(TypeId, Rows)],
    ) -> Result<Option<(Vec<Sleeper>, Rest)>, Error> {
        let (mut target, fields) = (rest.clone(), &self.domain(owner.ty).fields);
        let (mut sleepers, mut under) = match rest.page {
            Some(page) => {
                let (mut sleepers, under) = self.read_page(owner.ty, page, written)?;
                self.forget(owner, &mut sleepers, rest.next)?;
                (sleepers, under)
            }
            None => match self.make(owner, &mut target)? {
                Some(made) => made,
                None => return Ok(None),
            },
        };
        let part = |summary, is_member, id: Word| Part {
            summary,
            is_member,
            spare: 0,
            lot: absorb(mix(self.scene.seed), id as u64),
        };
        let mut parts: Vec<Part> =
            sleepers.iter().map(|it| part(self.summary_of(it), it.rest.is_none(), it.row[0])).collect();
        parts.push(part(under.summary, false, absorb(self.stable(owner.node()), under.stored as u64) as Word));
        fit(&mut parts, &target.summary, fields);
        under.summary = parts.pop().expect("the rest is last").summary;
        for (sleeper, Part { summary, .. }) in sleepers.iter_mut().zip(&parts) {
            let (node, Sleeper { ty, row, rest }) = (sleeper.node(), sleeper);
            let Some(rest) = rest else {
                self.written(node, summary.write_member(fields, &self.child(*ty).seats, row))?;
                continue;
            };
            rest.summary = summary.clone();
            let asleep = asleep(summary.clone());
            self.written(node, asleep.write_domain(self.domain(*ty), row, self.now))?;
        }
        let mut parts = parts.iter();
        sleepers.retain(|_| parts.next().is_some_and(|part| !part.is_member || part.summary.population > 0));
        Ok(Some((sleepers, under)))
    }

    /// Fills the next slots, if there are any. The children, and the rest under them, are yet to be fitted.
    fn make(&self, owner: Owner, rest: &mut Rest) -> Result<Option<(Vec<Sleeper>, Rest)>, Error> {
        let (domain, mut row) = (self.domain(owner.ty), owner.row.to_vec());
        if rest.next == 0 && rest.founders > 0 {
            // Sizes that depend on the population must not change while nobody looks.
            row[domain.population] = rest.founders;
        }
        let (owner, makers) = (Owner { row: &row, ..owner }, self.makers(owner.ty, &row));
        let are_members = makers.iter().all(|it| it.size == Size::One);
        rest.pass_over_the_lost(are_members);
        let splits = makers.iter().map(|it| if let Size::Split(count) = it.size { count } else { 0 }).max();
        let (mut under, mut made) = (rest.clone(), vec![]);
        let is_open =
            |it: &Rest, made: usize| !it.is_barren && made < PAGE && (it.founders > 0 || Some(it.next) < splits);
        if makers.is_empty() || !is_open(&under, 0) {
            return Ok(None);
        }
        while is_open(&under, made.len()) {
            let most = if are_members { under.founders.min(PAGE as i64) } else { 16 };
            let slots: Vec<Word> = (under.next..under.next + most).collect();
            let mut offers =
                makers.iter().map(|it| self.offers(owner, it.at, &slots)).collect::<Result<Vec<_>, _>>()?;
            for nth in slots.iter().map(|slot| (slot - slots[0]) as usize) {
                if !is_open(&under, made.len()) {
                    break;
                }
                let size = |at: usize| size_of(makers[at].statement, offers[at][nth].as_ref()?, &under);
                // Members can come to a domain whose children have all left, and then need one more than its count.
                let is_split = |at: &usize| matches!(makers[*at].size, Size::Split(_)) && offers[*at][nth].is_some();
                let extra = || Some(((0..makers.len()).find(is_split)?, under.founders)).filter(|it| it.1 > 0);
                let Some((at, size)) = choose(&makers, under.next, size).or_else(extra) else {
                    under.is_barren = true;
                    break;
                };
                let offer = offers[at][nth].take().expect("it has a size");
                made.push(self.newcomer(owner, makers[at].statement.kind, offer, size, &rest.summary));
                (under.next, under.founders) = (under.next + 1, under.founders - size);
            }
        }
        let summaries: Vec<Summary> = made.iter().map(|it| self.summary_of(it)).collect();
        under.summary = scaled(Tally::of(&domain.fields, &summaries), under.founders);
        Ok(Some((made, under)))
    }

    /// The row that a statement gives for each of these slots, followed by its `of`. Of several the smallest counts.
    fn offers(&self, owner: Owner, statement: usize, slots: &[Word]) -> Result<Vec<Option<Row>>, Error> {
        let (program, first) = (self.scene.program, self.first_id(owner.node(), statement));
        let Refinement { clause, span, .. } = &self.tree().refinements[statement];
        let mut inputs =
            Rows::from_columns(owner.row.iter().map(|&word| vec![word; slots.len()]).collect(), slots.len());
        inputs.push_column(slots.to_vec());
        inputs.push_column(slots.iter().map(|slot| first + slot).collect());
        let rows = self.scene.history.sleepers.refining(self.scene, statement, &inputs);
        let rows = rows.map_err(|trouble| trouble.within(&program.sources, *span, Some(self.scene.now)))?;
        let types: Vec<_> = clause.outputs.iter().map(|var| clause.vars[var.index()].ty).collect();
        let order = if rows.len() > 1 {
            sorted_rows(&rows.columns(..), &types, rows.len(), &program.vocabulary)
        } else {
            vec![0; rows.len()]
        };
        let mut offers = vec![None; slots.len()];
        for row in order.into_iter().map(|row| row as usize) {
            let at = slots.binary_search(&(rows.column(0)[row] - first)).expect("each solution is of a slot");
            offers[at].get_or_insert_with(|| rows.row(row));
        }
        Ok(offers)
    }

    fn newcomer(&self, owner: Owner, ty: TypeId, mut row: Row, size: i64, among: &Summary) -> Sleeper {
        let (child, own, fields) = (self.child(ty), self.tree().domain(ty), &self.domain(owner.ty).fields);
        row.pop();
        (row[child.awake], row[child.mark]) = (0, Mark::Recalled.word(owner.start));
        for (at, field) in fields.iter().enumerate() {
            let Some(seat) = own.map_or_else(|| child.seats[at], |it| Some(it.fields[at].column)) else { continue };
            let number = |it: f64| if field.is_float { from_float(it) } else { from_int(it as i64).unwrap_or(0) };
            row[seat] = match (field.shape, &among.values[at]) {
                _ if row[seat] != NONE => row[seat],
                (Shape::Bounds { .. }, Value::Bounds(it)) if own.is_some() => from_float(it.mean),
                (Shape::Bounds { .. }, Value::Bounds(it)) => number(it.mean),
                (Shape::Total, _) => number(field.range.map_or(0.0, |it| 0f64.clamp(it.0, it.1) * size as f64)),
                _ => 0,
            };
        }
        let Some(domain) = own else {
            self.clamp(ty, &mut row);
            return Sleeper { ty, row, rest: None };
        };
        row[domain.population] = size;
        found(domain, &mut row, self.now);
        let mut summary = Summary::of_domain(domain, |at| row[at], self.now);
        for value in &mut summary.values {
            value.lose((value.holders() - size).max(0));
        }
        row[domain.population] = size;
        Sleeper { ty, rest: Some(Rest::new(Summary { population: size, ..summary }).into()), row }
    }

    /// Makes anew the features that are not remembered, in the children who are in the slots where they were made.
    fn forget(&self, owner: Owner, sleepers: &mut [Sleeper], slots: i64) -> Result<(), Error> {
        for (statement, Refinement { kind, .. }) in self.tree().refining(owner.ty) {
            let (forgotten, first) = (&self.child(*kind).forgotten, self.first_id(owner.node(), statement));
            let is_native = |it: &&mut Sleeper| it.ty == *kind && (first..first + slots).contains(&it.row[0]);
            let mut natives: Vec<&mut Sleeper> = sleepers.iter_mut().filter(is_native).collect();
            if forgotten.is_empty() || natives.is_empty() {
                continue;
            }
            natives.sort_unstable_by_key(|it| it.row[0]);
            let slots: Vec<Word> = natives.iter().map(|it| it.row[0] - first).collect();
            for (native, offer) in natives.into_iter().zip(self.offers(owner, statement, &slots)?) {
                let Some(offer) = offer else { continue };
                forgotten.iter().for_each(|&at| native.row[at] = offer[at]);
                self.clamp(*kind, &mut native.row);
            }
        }
        Ok(())
    }
}

impl Rest {
    /// At the bottom of a rest, gives the newcomers their slots once the founders are made or gone. Where each member
    /// has a slot, those who were lost before they were made use theirs up.
    fn pass_over_the_lost(&mut self, has_slots: bool) {
        let Summary { gains, losses, .. } = &mut self.summary;
        if self.founders == 0 || has_slots && *losses >= self.founders {
            let gone = std::mem::take(losses);
            self.founders += std::mem::take(gains) - gone;
            self.next += if has_slots { gone } else { 0 };
        }
    }
}

/// A summary all of whose members sleep.
fn asleep(mut summary: Summary) -> Summary {
    for value in &mut summary.values {
        if let Value::Bounds(bounds) = value {
            bounds.drifts = true;
        }
    }
    summary
}

/// How many members an offered child takes from the next slot, unless it cannot be made.
fn size_of(statement: &Refinement, offer: &[Word], rest: &Rest) -> Option<i64> {
    let size = match statement.size {
        Size::Split(count) => {
            return (rest.next < count).then(|| (rest.founders as u64).div_ceil((count - rest.next) as u64) as i64);
        }
        _ => offer[offer.len() - 1].min(rest.founders),
    };
    // A child that is its owner over again would divide for ever.
    let is_whole = statement.kind == statement.owner && rest.next == 0 && size == rest.founders;
    (size > 0 && !is_whole).then_some(size)
}

/// The statement that fills a slot, with its child's size: the first with a test that holds, or else the others in turn.
fn choose(makers: &[Maker], slot: i64, size: impl Fn(usize) -> Option<i64>) -> Option<(usize, i64)> {
    let able = (0..makers.len()).filter_map(|at| Some((at, size(at)?)));
    let choosy = able.clone().find(|&(at, _)| makers[at].statement.is_choosy);
    choosy.or_else(|| able.clone().nth((slot as usize).checked_rem(able.count())?))
}

/// The summary of so many members who are like these.
fn scaled(mut sample: Summary, population: i64) -> Summary {
    let (to, from) = (i128::from(population), i128::from(sample.population.max(1)));
    for value in &mut sample.values {
        let holders = (i128::from(value.holders()) * to / from) as i64;
        match value {
            Value::Int(total) => *total = *total * to / from,
            Value::Float(total) => *total *= to as f64 / from as f64,
            Value::Bounds(_) if holders == 0 => value.lose(i64::MAX),
            Value::Bounds(bounds) => bounds.holders = holders,
            Value::Shares(counts, _) => *counts = in_proportion(holders, counts, 0),
            Value::Absent => {}
        }
    }
    Summary { population, ..sample }
}
