//! Children on their way between waking and sleep.
//!
//! A child is awake, with a row that scans see; or kept, with a row that they pass over; or in its owner's rest. The
//! owner of one that has a row has a row too, so the rules' own machinery works on all that they can name.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use whilom_query::program::Mark;

use super::desk::Desk;
use super::memory::Sleeper;
use super::rest::Rest;
use super::{Domains, Node, Row, Site};
use crate::error::Error;

/// After a great loss the survivors lie far apart. One tick looks for them through this many pages that have none.
const MOST_EMPTY_PAGES: usize = 1024;

impl Desk<'_> {
    fn set_awake(&mut self, node: Node, is_awake: bool) {
        let (kin, column, mut was) = (self.site.kin(node.ty), self.site.child(node.ty).awake, is_awake);
        self.amend(node, |row| was = std::mem::replace(&mut row[column], is_awake.into()) == 1);
        match kin.domain {
            _ if was == is_awake => {}
            Some(_) => self.mark_stale(node),
            None => self.raise(if is_awake { kin.wake } else { kin.sleep }, [node.id]),
        }
    }

    /// Wakes a child that has a row. The caller marks its owner.
    pub fn rouse(&mut self, node: Node) {
        self.set_awake(node, true);
    }

    /// Puts a child to sleep, and all that is awake under it. The caller marks its owner.
    pub fn lull(&mut self, node: Node, why: &str) {
        self.set_awake(node, false);
        if self.site.kin(node.ty).domain.is_none() {
            return;
        }
        let awake = self.child_nodes(node, Some(true));
        if !awake.is_empty() {
            awake.into_iter().for_each(|child| self.lull(child, why));
            self.amend_books(node, |books| books.needs_sweep = true);
            self.reasons.entry(node).or_insert_with(|| self.site.text(why));
        }
    }

    /// Wakes up to so many more of a domain's children, the kept ones first, and gives how many it found.
    pub fn wake_children(&mut self, node: Node, wanted: i64) -> Result<i64, Error> {
        let (mut left, site) = (wanted, self.site);
        if self.account_books(node).is_some_and(|it| it.resting > 0) {
            for child in self.child_nodes(node, Some(false)).into_iter().take(wanted as usize) {
                self.rouse(child);
                left -= 1;
            }
        }
        let (true, Some(row), Some((books, was))) = (left > 0, self.row(node), self.account(node)) else {
            return Ok(wanted - left);
        };
        let (owner, mut rest, mut spare) = (self.as_owner(node.ty, &row), was.clone(), vec![]);
        let mut empty_pages = 0;
        while left > 0 && empty_pages < MOST_EMPTY_PAGES {
            let Some((mut sleepers, under)) = site.unfold(owner, &rest, &self.events)? else {
                rest.is_barren |= site.latent(node.ty, &row, &rest) > 0;
                break;
            };
            empty_pages += usize::from(sleepers.is_empty());
            (spare, rest) = (sleepers.split_off(sleepers.len().min(left as usize)), under);
            left -= sleepers.len() as i64;
            site.allow((wanted - left) as usize, node.ty)?;
            sleepers.into_iter().try_for_each(|sleeper| self.recall(sleeper, true))?;
        }
        let rest = self.put_back(node, &spare, rest, &was)?;
        self.put_account(node, books, &rest)?;
        Ok(wanted - left)
    }

    /// Gives a sleeper its row.
    fn recall(&mut self, sleeper: Sleeper, is_awake: bool) -> Result<(), Error> {
        let (node, child, Sleeper { mut row, rest, .. }) = (sleeper.node(), self.site.child(sleeper.ty), sleeper);
        if self.has_row(node) {
            let help = "give ids with `new`, or keep them under 2^61";
            return Err(self.site.error(node, "cannot be made, since another has been started with its id", help));
        }
        (row[child.awake], row[child.mark]) = (is_awake.into(), Mark::Recalled.word(Mark::start(row[child.mark])));
        self.place(node.ty, row);
        let Some(rest) = rest else {
            if is_awake {
                self.raise(self.site.kin(node.ty).wake, [node.id]);
            }
            return Ok(());
        };
        let books =
            super::rest::Books { sleepers: if is_awake { rest.summary.population } else { 0 }, ..self.new_books() };
        self.open_account(
            node,
            books,
            &rest,
            if is_awake { "its owner has woken, and it has not" } else { "its owner is asleep" },
        )
    }

    /// Gives rows to the sleepers that a rule names, and to their owners. They sleep on.
    pub fn summon(&mut self, nodes: &[Node]) -> Result<(), Error> {
        let before = Site { now: self.site.scene.state_tick(), ..self.site };
        let mut by_owner = BTreeMap::<_, HashSet<Node>>::new();
        for &node in nodes {
            if !self.has_row(node)
                && !self.has_ended(node)
                && let Some(child) = self.site.tree().child(node.ty)
                && let Some(found) = before.find(node)?
            {
                let owner = Node { ty: child.owner, id: found.row[child.column] };
                by_owner.entry((self.site.stable(owner), owner)).or_default().insert(node);
            }
        }
        if !by_owner.is_empty() {
            self.summon(&Vec::from_iter(by_owner.keys().map(|it| it.1)))?;
        }
        by_owner.into_iter().try_for_each(|((_, owner), wanted)| self.summon_from(owner, wanted))
    }

    /// Takes some children out of a domain's rest in one pass, and puts back those who lay above them.
    fn summon_from(&mut self, node: Node, mut wanted: HashSet<Node>) -> Result<(), Error> {
        // One may have been summoned as the owner of another.
        wanted.retain(|&child| !self.has_row(child));
        let (Some(row), Some((mut books, was))) = (self.row(node), self.account(node)) else { return Ok(()) };
        let (owner, mut rest, mut passed) = (self.as_owner(node.ty, &row), was.clone(), vec![]);
        let mut at_last_found = None;
        while !wanted.is_empty()
            && let Some((sleepers, under)) = self.site.unfold(owner, &rest, &self.events)?
        {
            let missing = wanted.len();
            for sleeper in sleepers {
                if wanted.remove(&sleeper.node()) {
                    self.recall(sleeper, false)?;
                    (books.resting, books.needs_sweep) = (books.resting + 1, true);
                } else {
                    passed.push(sleeper);
                }
            }
            rest = under;
            if wanted.len() < missing {
                at_last_found = Some((passed.len(), rest.clone()));
            }
        }
        let Some((count, under)) = at_last_found else { return Ok(()) };
        let rest = self.put_back(node, &passed[..count], under, &was)?;
        self.put_account(node, books, &rest)
    }

    /// Moves a domain's sleeping children into its rest, but for those that are kept or have a child with a row.
    pub fn sweep(&mut self, node: Node, domains: &mut Domains) -> Result<(), Error> {
        let (site, Some((mut books, rest))) = (self.site, self.account(node)) else { return Ok(()) };
        let mut asleep: Vec<(Node, Row, Option<Box<Rest>>)> = vec![];
        books.needs_sweep = false;
        for (ty, row) in self.children(node, Some(false)) {
            let child = Node { ty, id: row[0] };
            let account = site.kin(ty).domain.as_ref().and_then(|_| self.account(child));
            // A row that leaves its table takes the tick's `.change` with it.
            if self.is_new(child) || domains.disturbed.contains(&child) || self.has_changed_awake(child) {
                books.needs_sweep = true;
            } else if account.as_ref().is_none_or(|(books, _)| books.awake + books.resting == 0) {
                asleep.push((child, row, account.map(|it| it.1.into())));
            }
        }
        let (kept, mut sleepers) = (self.kept(&asleep.iter().map(|it| it.0).collect::<Vec<_>>(), domains)?, vec![]);
        for ((child, mut row, rest), _) in asleep.into_iter().zip(kept).filter(|&(_, is_kept)| !is_kept) {
            let mark = site.child(child.ty).mark;
            row[mark] = Mark::Stored.word(Mark::start(row[mark]));
            self.remove(child.ty, Row::from_slice(&row));
            rest.iter().for_each(|_| self.close_account(child));
            sleepers.push(Sleeper { ty: child.ty, row, rest });
        }
        if sleepers.is_empty() {
            self.amend_books(node, |it| *it = books);
            return Ok(());
        }
        let rest = self.store(node, &sleepers, rest)?;
        self.put_account(node, books, &rest)
    }
}
