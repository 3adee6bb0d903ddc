//! Chooses the stories to list. Each pass reads the chronicle a stretch at a time, and keeps only a shortlist.

use std::collections::BinaryHeap;

use hashbrown::HashMap;
use whilom_query::program::{Change, Score};
use whilom_query::value::word::to_float;
use whilom_query::value::{Base, NONE, Ty, Word};

use super::draft::{Draft, Reader};
use super::formula::Evaluator;
use super::rarity::{Overview, Rarity};
use super::shortlist::{Anthology, Contender, Shortlist};
use super::{Labeller, OpenStories, one_line, stop_if_cancelled};
use crate::answer::Value;
use crate::error::Error;
use crate::exec::Scene;
use crate::table::Rows;

/// How many drafts are made and scored at once.
const BATCH: usize = 4096;
/// A ranking shortlists this many for each place, so that resemblances seldom force another pass.
const SPARES: usize = 200;

/// A story that will be listed.
pub(super) struct Chosen {
    pub draft: Draft,
    pub terms: Option<Vec<(String, f64)>>,
    pub similar: usize,
}

/// All of a pattern's stories, or those about someone.
pub(super) struct Shelf<'a> {
    pub reader: &'a Reader<'a>,
    pub scene: &'a Scene<'a>,
    /// The open stories, if those are wanted.
    pub open: Option<OpenStories>,
    pub about: Option<About<'a>>,
}

/// Tells whether a value is the one whom stories must be about.
pub(super) struct About<'a> {
    pub who: &'a str,
    pub label: Labeller,
    pub known: HashMap<(Ty, Word), bool>,
}

impl About<'_> {
    fn is_in(&mut self, reader: &Reader, scene: &Scene, draft: &Draft) -> bool {
        let width = reader.program.ty(reader.pattern.record).columns.len();
        let names = |&at: &usize| reader.cast.contains(&at) || matches!(reader.ty(at).base, Base::Ref { .. });
        (0..width).filter(names).filter(|&at| draft.row[at] != NONE).any(|at| {
            *self.known.entry((reader.ty(at), draft.row[at])).or_insert_with(|| {
                let value = Value::of(reader.program, reader.ty(at), draft.row[at]);
                value.to_string() == self.who || (self.label)(scene, &value).is_some_and(|it| has_words(&it, self.who))
            })
        })
    }
}

/// Whether a name has each of some words, in any order and case.
fn has_words(name: &str, words: &str) -> bool {
    let split = |text: &str| -> Vec<String> {
        text.split(|it: char| it.is_whitespace() || it == ',')
            .filter(|it| !it.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let (name, words) = (split(name), split(words));
    !words.is_empty() && words.iter().all(|word| name.contains(word))
}

enum Judge<'a> {
    Own(&'a Score, Box<Evaluator>),
    Rarity(Box<Rarity<'a>>),
}

impl Judge<'_> {
    /// Visits each term of a pattern's own score, with the position of its draft.
    fn each_term(
        score: &Score,
        evaluator: &mut Evaluator,
        scene: &Scene,
        drafts: &[Draft],
        mut visit: impl FnMut(usize, usize, f64),
    ) -> Result<(), Error> {
        let mut heads = Rows::new(score.formula.inputs.len());
        drafts.iter().for_each(|draft| heads.push(draft.row.iter().copied()));
        evaluator.run(scene, &heads, |at, terms| {
            for (term, (&word, &(_, is_subtracted))) in terms.iter().zip(&score.terms).enumerate() {
                let size = if word == NONE { 0.0 } else { to_float(word) };
                visit(at, term, if is_subtracted { 0.0 - size } else { size });
            }
        })
    }

    fn score(&mut self, scene: &Scene, drafts: &mut [Draft]) -> Result<(), Error> {
        let mut scores = vec![0.0; drafts.len()];
        match self {
            Judge::Own(score, evaluator) => {
                Judge::each_term(score, evaluator, scene, drafts, |at, _, term| scores[at] += term)?
            }
            Judge::Rarity(rarity) => scores = drafts.iter().map(|draft| rarity.score(draft)).collect(),
        }
        drafts.iter_mut().zip(scores).for_each(|(draft, score)| draft.score = score);
        Ok(())
    }

    /// Scores a draft again, and tells whether the stories listed since have lowered it.
    fn lowers(&self, draft: &mut Draft) -> bool {
        let Judge::Rarity(rarity) = self else { return false };
        let score = rarity.score(draft);
        std::mem::replace(&mut draft.score, score) > score
    }

    /// The terms of the next story to be listed.
    fn list(&mut self, scene: &Scene, draft: &Draft) -> Result<Vec<(String, f64)>, Error> {
        match self {
            Judge::Rarity(rarity) => Ok(rarity.list(draft)),
            Judge::Own(score, evaluator) => {
                let mut terms = vec![];
                Judge::each_term(score, evaluator, scene, std::slice::from_ref(draft), |_, term, size| {
                    terms.push((one_line(scene.program, score.terms[term].0), size));
                })?;
                Ok(terms)
            }
        }
    }
}

impl<'a> Shelf<'a> {
    /// The first stories in order, and how many there are.
    pub fn first(&mut self, limit: usize) -> Result<(Vec<Chosen>, usize), Error> {
        let (mut shortlist, mut total) = (Shortlist::new(self.reader, limit), 0);
        self.each_batch(&mut |drafts| {
            total += drafts.len();
            for draft in drafts {
                if shortlist.admits(draft) {
                    shortlist.push(draft.clone());
                }
            }
            Ok(())
        })?;
        Ok((shortlist.finish().0.into_iter().map(|draft| Chosen { draft, terms: None, similar: 0 }).collect(), total))
    }

    /// The best stories that do not resemble a better one, and how many there are in all.
    pub fn best(&mut self, limit: usize) -> Result<(Vec<Chosen>, usize), Error> {
        let (reader, scene, mut judge) = (self.reader, self.scene, self.judge()?);
        let (mut anthology, mut terms, mut has_more) = (Anthology::new(reader), vec![], true);
        while has_more && anthology.drafts.len() < limit {
            let mut shortlist = Shortlist::new(reader, limit.saturating_mul(SPARES).max(BATCH));
            self.each_batch(&mut |drafts| {
                judge.score(scene, drafts)?;
                for draft in drafts {
                    if shortlist.admits(draft) && anthology.find(draft).is_none() {
                        shortlist.push(draft.clone());
                    }
                }
                Ok(())
            })?;
            let drafts;
            (drafts, has_more) = shortlist.finish();
            // A score falls as better stories are listed, and one that falls below the shortlist waits for the next.
            let least = drafts.last().filter(|_| has_more).cloned();
            let mut queue: BinaryHeap<_> = drafts.into_iter().map(|draft| Contender(reader, draft)).collect();
            while let Some(Contender(_, mut draft)) = queue.pop().filter(|_| anthology.drafts.len() < limit) {
                if anthology.find(&draft).is_some() {
                    continue;
                }
                if !judge.lowers(&mut draft) {
                    terms.push(judge.list(scene, &draft)?);
                    anthology.add(draft);
                } else if least.as_ref().is_none_or(|least| reader.order(&draft, least).is_le()) {
                    queue.push(Contender(reader, draft));
                }
            }
        }
        let (mut alike, mut total) = (vec![0; anthology.drafts.len()], 0);
        self.each_batch(&mut |drafts| {
            total += drafts.len();
            drafts.iter().filter_map(|draft| anthology.find(draft)).for_each(|at| alike[at] += 1);
            Ok(())
        })?;
        let chosen = anthology.drafts.into_iter().zip(terms).zip(alike);
        Ok((
            chosen.map(|((draft, terms), alike)| Chosen { draft, terms: Some(terms), similar: alike - 1 }).collect(),
            total,
        ))
    }

    fn judge(&mut self) -> Result<Judge<'a>, Error> {
        let reader = self.reader;
        if let Some(score) = &reader.pattern.score {
            return Ok(Judge::Own(score, Box::new(Evaluator::new(reader.program, &score.formula))));
        }
        // A story is set against everyone's, whoever it is about.
        let (about, mut overview) = (self.about.take(), Overview::default());
        self.each_batch(&mut |drafts| {
            drafts.iter().for_each(|draft| overview.add(reader, draft));
            Ok(())
        })?;
        self.about = about;
        Ok(Judge::Rarity(Box::new(Rarity::new(reader, self.scene, overview)?)))
    }

    /// Visits every story. An open one has the number of its events for a score.
    fn each_batch(&mut self, visit: &mut dyn FnMut(&mut [Draft]) -> Result<(), Error>) -> Result<(), Error> {
        let Shelf { reader, scene, open, about } = self;
        let mut drafts = vec![Draft::default(); BATCH];
        let mut take = |rows: &Rows, ticks: Option<&[i64]>| {
            for start in (0..rows.len()).step_by(BATCH) {
                let (columns, mut len) = (rows.columns(..), 0);
                for row in start..rows.len().min(start + BATCH) {
                    let draft = &mut drafts[len];
                    draft.row.clear();
                    draft.row.extend(columns.iter().map(|column| column[row]));
                    (draft.tick, draft.score) = match ticks {
                        Some(ticks) => (ticks[row], 0.0),
                        None => (reader.span(draft).1, reader.happenings(draft).count() as f64),
                    };
                    len += usize::from(about.as_mut().is_none_or(|about| about.is_in(reader, scene, draft)));
                }
                stop_if_cancelled(scene)?;
                visit(&mut drafts[..len])?;
            }
            Ok(())
        };
        match open {
            Some(open) => open.each(scene.program, |rows| take(rows, None)),
            None => scene.chronicle.each_stretch(
                scene.program,
                reader.pattern.record,
                Change::Occur,
                0..=scene.now,
                &mut |log| take(&log.rows, Some(&log.ticks)),
            ),
        }
    }
}
