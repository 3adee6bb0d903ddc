//! `.status`, by which each domain explains itself.

use whilom_query::program::Shape;
use whilom_query::value::Word;
use whilom_query::value::word::{from_float, to_float};

use super::Node;
use super::desk::{Desk, View};
use super::rest::{Books, Rest};
use super::summary::Value;
use crate::error::Error;

const STATE: usize = 1;
const SINCE: usize = 2;
const WHY: usize = 3;
const SCORE: std::ops::Range<usize> = 4..11;
const UNCERTAINTY: usize = 8;
const COST: usize = 10;
const SPENT: usize = 11;

/// Without a cadence, a domain is half stale after this many ticks asleep.
const HALF_STALE: i64 = 100;

/// A domain's attention, and what that is made of.
#[derive(Clone, Copy)]
pub(super) struct Score {
    /// Visibility, gameplay and narrative.
    pub interests: [f64; 3],
    pub uncertainty: f64,
    pub importance: f64,
    pub cost: f64,
}

impl Score {
    pub const IDLE: Score = Score { interests: [0.0; 3], uncertainty: 1.0, importance: 1.0, cost: 1.0 };

    pub fn attention(&self) -> f64 {
        let interest = self.interests.into_iter().fold(0.0, f64::max);
        (interest * self.uncertainty * self.importance / self.cost).min(f64::MAX)
    }

    fn words(&self) -> [Word; 7] {
        let Score { interests: [visibility, gameplay, narrative], uncertainty, importance, cost } = *self;
        [self.attention(), visibility, gameplay, narrative, uncertainty, importance, cost].map(from_float)
    }
}

impl Desk<'_> {
    pub fn open_account(&mut self, node: Node, books: Books, rest: &Rest, why: &str) -> Result<(), Error> {
        self.put_account(node, books, rest)?;
        let children = self.child_count(node, books, rest);
        let score = self.fresh_score(node, books, rest, children);
        let head = [node.id, self.site.text("asleep"), self.site.now, self.site.text(why)];
        self.put(self.site.domain(node.ty).status, head.into_iter().chain(score.words()).chain([0]).collect());
        Ok(())
    }

    pub fn close_account(&mut self, Node { ty, id }: Node) {
        let domain = self.site.domain(ty);
        for ty in [domain.rest, domain.status] {
            self.row(Node { ty, id }).into_iter().for_each(|row| self.remove(ty, row));
        }
    }

    /// About how many children a domain has, awake or not.
    fn child_count(&mut self, node: Node, books: Books, rest: &Rest) -> i64 {
        books.awake + books.resting + self.row(node).map_or(0, |row| self.site.latent(node.ty, &row, rest))
    }

    /// Records that a sleeping domain has been explored.
    pub fn note_exploration(&mut self, node: Node, spent: i64) {
        let (site, ty) = (self.site, self.site.domain(node.ty).status);
        self.amend_books(node, |books| (books.sampled, books.samples) = (site.now, books.samples + 1));
        let is_waiting = self.account_books(node).is_some_and(|books| books.is_watched);
        self.amend(Node { ty, ..node }, |row| {
            if !is_waiting {
                (row[SINCE], row[WHY]) = (site.now, site.text("its children were sampled, to explore it"));
            }
            row[SPENT] += spent;
        });
    }

    /// A domain's books, about how many children it has, and the terms that the engine derives. While it is awake it keeps
    /// the uncertainty with which it woke, or waking would lower its attention and send it back to sleep.
    pub fn assess(&mut self, node: Node) -> Option<(Books, i64, Score)> {
        let (books, domain) = (self.account_books(node)?, self.site.domain(node.ty));
        let terms = |row: View| [UNCERTAINTY, COST].map(|at| to_float(row.get(at)));
        let on_waking = (books.awake > 0).then(|| self.read(Node { ty: domain.status, ..node }, terms)).flatten();
        let has_no_rest = books.sleepers == 0 && self.site.has_only_members(node.ty) && self.is_awake(node);
        let (children, score) = if has_no_rest && on_waking.is_some() {
            (books.awake, Score { cost: 1.0 + books.awake as f64, ..Score::IDLE })
        } else {
            let rest = self.account(node)?.1;
            let children = self.child_count(node, books, &rest);
            (children, self.fresh_score(node, books, &rest, children))
        };
        let score = match on_waking {
            Some([uncertainty, cost]) if books.sleepers > 0 => Score { uncertainty, cost, ..score },
            Some([uncertainty, _]) => Score { uncertainty, ..score },
            None => score,
        };
        Some((books, children, score))
    }

    fn fresh_score(&self, node: Node, books: Books, rest: &Rest, children: i64) -> Score {
        let domain = self.site.domain(node.ty);
        let saturating = |ratio: f64| if ratio.is_finite() { ratio / (1.0 + ratio) } else { 1.0 };
        let staleness =
            saturating((self.site.now - books.sampled) as f64 / domain.cadence.unwrap_or(0).max(HALF_STALE) as f64);
        let width = |(field, value): (&whilom_query::program::Field, &Value)| match (field.shape, value) {
            (Shape::Bounds { tolerance, .. }, Value::Bounds(it)) if it.high > it.low => {
                saturating((it.high - it.low) / tolerance.unwrap_or(1.0))
            }
            _ => 0.0,
        };
        let width = domain.fields.iter().zip(&rest.summary.values).map(width).fold(0.0, f64::max);
        let uncertainty = 1.0 + staleness + width + 1.0 / (1.0 + books.samples as f64);
        Score { uncertainty, cost: 1.0 + children as f64, ..Score::IDLE }
    }

    pub fn why(&mut self, node: Node) -> Option<Word> {
        self.read(Node { ty: self.site.domain(node.ty).status, ..node }, |row| row.get(WHY))
    }

    /// Records a transition, if this is one.
    pub fn note_state(&mut self, node: Node, has_awake: bool, has_sleepers: bool) {
        let (site, kin, ty) = (self.site, self.site.kin(node.ty), self.site.domain(node.ty).status);
        let Some(was) = self.read(Node { ty, ..node }, |row| row.get(STATE)) else { return };
        let state = if !has_awake {
            "asleep"
        } else if has_sleepers {
            "sampled"
        } else {
            "awake"
        };
        let was = site.scene.program.vocabulary.texts.get(was);
        if *was == *state {
            return;
        }
        if *was == *"asleep" || !has_awake {
            self.raise(if has_awake { kin.wake } else { kin.sleep }, [node.id]);
            self.amend_books(node, |books| {
                (books.sampled, books.samples) = (site.now, books.samples + i64::from(has_awake))
            });
        }
        let why = self.reasons.get(&node).copied().unwrap_or_else(|| site.text("a child has come or gone"));
        self.amend(Node { ty, ..node }, |row| (row[STATE], row[SINCE], row[WHY]) = (site.text(state), site.now, why));
    }

    /// Records what the scheduler made of a domain in this tick. `why` is for one that it could do nothing for.
    pub fn note_work(&mut self, node: Node, score: Option<Score>, spent: i64, why: Option<Word>) {
        let ty = self.site.domain(node.ty).status;
        self.amend(Node { ty, ..node }, |row| {
            score.into_iter().for_each(|score| row[SCORE].copy_from_slice(&score.words()));
            (row[SPENT], row[WHY]) = (row[SPENT] + spent, why.unwrap_or(row[WHY]));
        });
    }
}
