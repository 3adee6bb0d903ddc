//! Carries out the `set`s of summary fields, down to the members and the rests.

use hashbrown::HashMap;
use whilom_query::program::{Field, Order, Shape, Verb};
use whilom_query::value::random::{absorb, mix};
use whilom_query::value::word::{to_float, to_int};
use whilom_query::value::{ESCHATON, ExactSum, NONE, TypeId, Word};

use super::change::{Change, Part, divide, moves};
use super::desk::Desk;
use super::explore::LASTING_SAMPLES;
use super::summary::{Summary, Value, nobody};
use super::tally::Tally;
use super::{Domains, MOST_MEMBERS, Node, Row};
use crate::error::Error;
use crate::tick::{Proposal, Rank};

/// One solution's `set`.
#[derive(Clone, Copy)]
pub(super) struct Given {
    order: Order,
    rank: Rank,
    argument: Word,
    value: Word,
}

/// A tick's `set`s, by domain.
#[derive(Default)]
pub(crate) struct Orders(HashMap<Node, Vec<Given>>);

impl Orders {
    pub fn add(&mut self, ty: TypeId, Proposal { rows, rank, .. }: &Proposal) {
        for row in 0..rows.len() {
            let [id, order, argument, value] = [0, 1, 2, 3].map(|at| rows.column(at)[row]);
            self.0.entry(Node { ty, id }).or_default().push(Given {
                order: Order::of(order),
                rank: *rank,
                argument,
                value,
            });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn domains(&self) -> impl Iterator<Item = Node> + '_ {
        self.0.keys().copied()
    }

    pub(super) fn take(&mut self, node: Node) -> Option<Vec<Given>> {
        self.0.remove(&node)
    }
}

/// Of rival values the last rule's wins, and of its values the smallest.
fn winner<'g>(given: impl Iterator<Item = &'g Given>, value: impl Fn(&Given) -> Word) -> Option<(Word, bool)> {
    let best = given.filter(|it| value(it) != NONE).max_by_key(|it| (it.rank, !value(it), it.order.is_coarse))?;
    Some((value(best), best.order.is_coarse))
}

fn exact_sum(words: impl Iterator<Item = Word>) -> f64 {
    let mut sum = ExactSum::default();
    words.for_each(|word| sum.add(to_float(word)));
    sum.round()
}

impl Desk<'_> {
    /// Fields change first and the population last, so that a share which a rule has counted is still there to move.
    pub fn carry_out(&mut self, node: Node, given: Vec<Given>, domains: &mut Domains) -> Result<(), Error> {
        let fields = &self.site.domain(node.ty).fields;
        if let Some(it) = given.iter().find(|it| it.value == ESCHATON) {
            return Err(self.site.error_of(
                it.rank,
                node,
                "cannot take `eschaton` into its summary",
                "write `min(e, now)`",
            ));
        }
        if given.iter().any(|it| !it.order.is_coarse) {
            self.amend_books(node, |books| books.samples = books.samples.min(LASTING_SAMPLES));
        }
        for field in (0..fields.len()).map(Some).chain([None]) {
            let (additions, others): (Vec<Given>, Vec<Given>) =
                given.iter().filter(|it| it.order.field == field).partition(|it| it.order.verb == Verb::Add);
            if !others.is_empty() {
                self.add_up(node)?;
                for (change, is_coarse) in self.assignments(node, field, &others)? {
                    self.pass_down(node, change, is_coarse, domains)?;
                }
            }
            for is_coarse in [true, false] {
                let additions: Vec<Given> =
                    additions.iter().copied().filter(|it| it.order.is_coarse == is_coarse).collect();
                for change in if additions.is_empty() { vec![] } else { self.additions(node, field, &additions)? } {
                    self.pass_down(node, change, is_coarse, domains)?;
                }
            }
        }
        Ok(())
    }

    fn assignments(&mut self, node: Node, field: Option<usize>, given: &[Given]) -> Result<Vec<(Change, bool)>, Error> {
        let (domain, Some(row)) = (self.site.domain(node.ty), self.row(node)) else { return Ok(vec![]) };
        let (summary, mut changes) = (Summary::of_domain(domain, |at| row[at], self.site.now), vec![]);
        let with = |verb| given.iter().filter(move |it| it.order.verb == verb);
        if let Some((word, is_coarse)) = winner(with(Verb::Replace), |it| it.value) {
            let all = match field.map(|at| (at, &summary.values[at])) {
                None => self.resizing(node, [i128::from(word) - i128::from(summary.population)].into_iter(), given)?,
                Some((at, Value::Int(total))) => vec![Change::AddInt(at, i128::from(to_int(word)) - total)],
                Some((at, Value::Float(total))) => vec![Change::AddFloat(at, to_float(word) - total)],
                Some((at, Value::Bounds(bounds))) => vec![Change::Shift(at, to_float(word) - bounds.mean)],
                Some((field, Value::Shares(counts, _))) => {
                    let others = (0..counts.len()).filter(|&from| from != word as usize);
                    others.map(|from| Change::Move { field, from, to: word as usize, count: counts[from] }).collect()
                }
                Some((_, Value::Absent)) => vec![],
            };
            changes.extend(all.into_iter().map(|change| (change, is_coarse)));
        }
        let (low, high) = (winner(with(Verb::Restate), |it| it.argument), winner(with(Verb::Restate), |it| it.value));
        if let Some((at, (_, is_coarse))) = field.zip(low.or(high)) {
            let [low, high] = [low, high].map(|it| it.map(|it| to_float(it.0)));
            if let Some((low, high)) = low.zip(high).filter(|(low, high)| low > high) {
                let message = format!("cannot have `{}` between {low} and {high}", domain.fields[at].name);
                return Err(self.site.error_of(last_rank(given), node, &message, "write the low end first"));
            }
            changes.push((Change::Restate(at, low, high), is_coarse));
        }
        Ok(changes)
    }

    fn additions(&self, node: Node, field: Option<usize>, given: &[Given]) -> Result<Vec<Change>, Error> {
        let (words, ints) = (given.iter().map(|it| it.value), given.iter().map(|it| i128::from(to_int(it.value))));
        let Some((at, Field { name, shape, is_float, .. })) =
            field.map(|at| (at, &self.site.domain(node.ty).fields[at]))
        else {
            return self.resizing(node, ints, given);
        };
        Ok(match *shape {
            Shape::Total if *is_float => vec![Change::AddFloat(at, exact_sum(words))],
            Shape::Total => vec![Change::AddInt(at, ints.sum::<i128>().clamp(-1 << 66, 1 << 66))],
            Shape::Bounds { .. } => vec![Change::Shift(at, exact_sum(words))],
            Shape::Shares { variants, .. } => {
                let (mut amounts, sum) = (nobody(variants), ints.sum::<i128>());
                if sum != 0 {
                    let message = format!("would have the shares of `{name}` changed by {sum} in all, and not by 0");
                    let help = "take from one variant what is added to another; to add members, change the population";
                    return Err(self.site.error_of(last_rank(given), node, &message, help));
                }
                for it in given {
                    amounts[it.argument as usize] =
                        amounts[it.argument as usize].saturating_add(it.value).max(-i64::MAX);
                }
                moves(at, amounts)
            }
        })
    }

    /// Gains and losses do not cancel: each newcomer is someone else.
    fn resizing(&self, node: Node, amounts: impl Iterator<Item = i128>, given: &[Given]) -> Result<Vec<Change>, Error> {
        let (gain, loss) = amounts.fold((0, 0), |(gain, loss), it| (gain + it.max(0), loss - it.min(0)));
        if gain > MOST_MEMBERS.into() {
            let message = "would have too many members: the limit is 10^15";
            return Err(self.site.error_of(last_rank(given), node, message, "check what this rule adds"));
        }
        Ok(vec![Change::Gain(gain as i64), Change::Loss(loss.min((2 * MOST_MEMBERS).into()) as i64)])
    }

    /// Divides a change among a domain's children and its rest. One that comes from `.update` is for the sleepers, and
    /// reaches the others only with the losses and moves that the sleepers are too few for.
    fn pass_down(&mut self, node: Node, change: Change, is_coarse: bool, domains: &mut Domains) -> Result<(), Error> {
        let (site, fields) = (self.site, &self.site.domain(node.ty).fields);
        let is_void =
            matches!(change, Change::Gain(0) | Change::Loss(0) | Change::AddInt(_, 0) | Change::Move { count: 0, .. })
                || matches!(change, Change::AddFloat(_, by) | Change::Shift(_, by) if by == 0.0);
        let (false, Some(row), Some((books, mut rest))) = (is_void, self.row(node), self.account(node)) else {
            return Ok(());
        };
        let children = self.children(node, is_coarse.then_some(false));
        let spares =
            if let Change::Loss(_) = change { self.spares(&children, domains)? } else { vec![0; children.len()] };
        let part = |((kind, row), spare): (&(TypeId, Row), i64)| {
            let below = site.tree().domain(*kind);
            let of_member = || Summary::of_member(fields, &site.child(*kind).seats, row);
            let summary = below.map_or_else(of_member, |it| Summary::of_domain(it, |at| row[at], site.now));
            Part { summary, is_member: below.is_none(), spare, lot: absorb(mix(site.scene.seed), row[0] as u64) }
        };
        let mut parts: Vec<Part> = children.iter().zip(spares).map(part).collect();
        let summary = Summary { gains: 0, ..rest.summary.clone() };
        parts.push(Part { spare: summary.population, summary, is_member: false, lot: site.stable(node) });
        // The last sleeper may have been moved or ended in this very tick.
        if let (true, Change::AddInt(at, _) | Change::AddFloat(at, _)) = (is_coarse, change)
            && !parts.iter().any(|part| part.holds(at))
        {
            return self.pass_down(node, change, false, domains);
        }
        let mut shares = divide(change, &parts, fields, absorb(site.scene.seed, site.now as u64));
        let unmet = unmet(change, &shares).filter(|_| is_coarse);
        let (own, mut bequests) = (shares.pop().flatten(), vec![]);
        // A total is not left where there is nobody: the survivors take it, or the first newcomers.
        let is_refounded = matches!(change, Change::Gain(_)) && row[site.domain(node.ty).population] == 0;
        if own == Some(Change::Loss(rest.summary.population)) || is_refounded && own.is_none() {
            bequests.push(rest.summary.take_totals(fields.len()));
        }
        if let Some(share) = own.or(is_refounded.then_some(Change::Gain(0))) {
            rest.summary.apply(share, fields, &Summary::of_domain(site.domain(node.ty), |at| row[at], site.now));
            if matches!(share, Change::Gain(_) | Change::Loss(_)) {
                bequests.push(rest.summary.take_excess(fields));
            }
            self.put_account(node, books, &rest)?;
        }
        for (((ty, mut row), mut part), share) in children.into_iter().zip(parts).zip(shares) {
            let child = Node { ty, id: row[0] };
            match share {
                None => {}
                Some(share) if !part.is_member => {
                    self.pass_down(child, share, false, domains)?;
                    if share == Change::Loss(part.summary.population) {
                        bequests.extend(self.disinherit(child, fields.len())?);
                    }
                    self.add_up(child)?;
                }
                Some(Change::Loss(_)) => {
                    bequests.push(part.summary);
                    self.remove(ty, row);
                }
                Some(share) => {
                    apply_to_member(&mut part.summary, share, fields);
                    site.written(child, part.summary.write_member(fields, &site.child(ty).seats, &mut row))?;
                    site.clamp(ty, &mut row);
                    self.put(ty, row);
                }
            }
        }
        // A change of population leaves the totals as they were.
        self.share_out(node, Tally::of(fields, &bequests), domains)?;
        unmet.map_or(Ok(()), |change| self.pass_down(node, change, false, domains))
    }

    /// Divides some totals among all of a domain's members.
    fn share_out(&mut self, node: Node, totals: Summary, domains: &mut Domains) -> Result<(), Error> {
        totals.values.into_iter().enumerate().try_for_each(|(at, value)| match value {
            Value::Int(total) => self.pass_down(node, Change::AddInt(at, total), false, domains),
            Value::Float(total) => self.pass_down(node, Change::AddFloat(at, total), false, domains),
            _ => Ok(()),
        })
    }

    /// Gives the totals of a domain that had no members to those who have been started or moved into it.
    pub fn refound(&mut self, node: Node, domains: &mut Domains) -> Result<(), Error> {
        let totals = self.disinherit(node, self.site.domain(node.ty).fields.len())?;
        totals.map_or(Ok(()), |totals| self.share_out(node, totals, domains))
    }

    /// Takes its owner's totals from a child domain that has lost all of its members, which leaves them in its rest.
    fn disinherit(&mut self, child: Node, fields: usize) -> Result<Option<Summary>, Error> {
        let Some((books, mut rest)) = self.account(child) else { return Ok(None) };
        let totals = rest.summary.take_totals(fields);
        self.put_account(child, books, &rest).map(|()| Some(totals))
    }

    /// How many members each child could lose.
    fn spares(&mut self, children: &[(TypeId, Row)], domains: &mut Domains) -> Result<Vec<i64>, Error> {
        let nodes: Vec<Node> = children.iter().map(|(ty, row)| Node { ty: *ty, id: row[0] }).collect();
        let kept = self.kept(&nodes, domains)?;
        let spare = |(node, is_kept): (Node, bool)| match self.site.tree().domain(node.ty) {
            None => Ok(i64::from(!is_kept && !self.is_new(node))),
            Some(_) => {
                let (below, rest) =
                    (self.children(node, None), self.account(node).map_or(0, |it| it.1.summary.population));
                Ok(rest + self.spares(&below, domains)?.into_iter().sum::<i64>())
            }
        };
        nodes.into_iter().zip(kept).map(spare).collect()
    }
}

fn last_rank(given: &[Given]) -> Rank {
    given.iter().map(|it| it.rank).max().unwrap_or(Rank::DATA)
}

/// A member has one value, which new bounds only clamp.
fn apply_to_member(member: &mut Summary, change: Change, fields: &[Field]) {
    let whole = |at: usize, round: fn(f64) -> f64, end: Option<f64>| {
        end.map(|it| if fields[at].is_float { it } else { round(it) })
    };
    let change = match change {
        Change::Restate(at, low, high) => Change::Restate(at, whole(at, f64::ceil, low), whole(at, f64::floor, high)),
        other => other,
    };
    member.apply(change, fields, &Summary::default());
}

/// What the shares of a loss or move leave over.
fn unmet(change: Change, shares: &[Option<Change>]) -> Option<Change> {
    let count = |it: &Change| if let Change::Loss(count) | Change::Move { count, .. } = it { *count } else { 0 };
    let left = count(&change) - shares.iter().flatten().map(count).sum::<i64>();
    match change {
        Change::Loss(_) => Some(Change::Loss(left)),
        Change::Move { field, from, to, .. } => Some(Change::Move { field, from, to, count: left }),
        _ => None,
    }
}
