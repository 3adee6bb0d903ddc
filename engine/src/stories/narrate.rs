//! Turns the chosen drafts into stories, with their sentences.

use whilom_query::program::{Column, Cond, Telling, alternatives};
use whilom_query::value::{ESCHATON, NONE, Word};

use super::draft::{Draft, Happening, Reader};
use super::formula::sentences;
use super::select::Chosen;
use super::{Beat, Labeller, Story, event_name, one_line};
use crate::answer::Value;
use crate::error::Error;
use crate::exec::Scene;
use crate::table::Rows;

pub(super) struct Narrator<'a> {
    pub reader: &'a Reader<'a>,
    pub scene: &'a Scene<'a>,
    pub label: Labeller<'a>,
}

/// An event that is to be told, with its story's head and the place for its sentence.
struct Cue<'a> {
    happening: Happening<'a>,
    head: &'a [Word],
    sentence: Option<String>,
}

impl Narrator<'_> {
    pub fn stories(&self, chosen: &[Chosen]) -> Result<Vec<Story>, Error> {
        let reader = self.reader;
        let cues = chosen.iter().flat_map(|it| {
            reader.happenings(&it.draft).map(|happening| Cue {
                happening,
                head: reader.head(&it.draft),
                sentence: None,
            })
        });
        let mut cues: Vec<Cue> = cues.collect();
        self.tell(&mut cues)?;
        let mut beats = cues.into_iter().map(|cue| self.beat(cue));
        let story = |(Chosen { draft, terms, similar }, headline): (&Chosen, Option<String>)| {
            let mut stages: Vec<Beat> = beats.by_ref().take(reader.happenings(draft).count()).collect();
            stages.sort_by_key(|beat| beat.tick);
            let last_tick = draft.row.get(reader.program.ty(reader.pattern.record).columns.len()).copied();
            Story {
                tick: draft.tick,
                bindings: self.named(&reader.program.ty(reader.pattern.ty).columns, reader.head(draft)),
                stages,
                headline,
                terms: terms.clone(),
                similar: *similar,
                awaits: last_tick.map(|_| self.awaited(draft)),
                deadline: last_tick.filter(|&tick| tick != ESCHATON),
            }
        };
        Ok(chosen.iter().zip(self.headlines(chosen)?).map(story).collect())
    }

    fn named(&self, columns: &[Column], words: &[Word]) -> Vec<(String, Value)> {
        let value =
            |(column, &word): (&Column, &Word)| (column.name.clone(), Value::of(self.reader.program, column.ty, word));
        columns.iter().zip(words).map(value).collect()
    }

    fn beat(&self, Cue { happening, sentence, .. }: Cue) -> Beat {
        let (program, event) = (self.reader.program, happening.event());
        let values = self.named(&program.ty(event.ty).columns, happening.values);
        Beat { tick: happening.tick, event: event_name(program, event.ty, event.change), values, sentence }
    }

    /// A headline speaks of a whole story, so an open one has none.
    fn headlines(&self, chosen: &[Chosen]) -> Result<Vec<Option<String>>, Error> {
        let width = self.reader.program.ty(self.reader.pattern.record).columns.len();
        let are_whole = chosen.iter().all(|it| it.draft.row.len() == width);
        let Some(formula) = self.reader.pattern.headline.as_ref().filter(|_| are_whole) else {
            return Ok(vec![None; chosen.len()]);
        };
        let mut heads = Rows::new(formula.inputs.len());
        chosen.iter().for_each(|it| heads.push(it.draft.row.iter().copied()));
        sentences(self.scene, formula, &heads, self.label)
    }

    /// A stage's own `tell` comes first, and then the program's, the last written first.
    fn tell(&self, cues: &mut [Cue]) -> Result<(), Error> {
        for (index, stage) in self.reader.pattern.stages.iter().enumerate() {
            let ways = stage
                .parts
                .iter()
                .enumerate()
                .flat_map(|(part, body)| (0..alternatives(body).len()).map(move |way| (part, way)));
            for ((part, way), telling) in ways.zip(&stage.tellings) {
                self.apply(telling, cues, |it| (it.beat.stage, it.beat.part, it.choice) == (index, part, way))?;
            }
        }
        self.reader.program.tellings.iter().rev().try_for_each(|telling| {
            self.apply(telling, cues, |it| (it.event().ty, it.event().change) == (telling.ty, telling.change))
        })
    }

    fn apply(&self, telling: &Telling, cues: &mut [Cue], suits: impl Fn(&Happening) -> bool) -> Result<(), Error> {
        let cues: Vec<&mut Cue> =
            cues.iter_mut().filter(|cue| cue.sentence.is_none() && suits(&cue.happening)).collect();
        let (mut rows, width) =
            (Rows::new(telling.sentence.inputs.len()), self.reader.program.ty(telling.ty).columns.len());
        for cue in &cues {
            let values = cue.happening.values.iter().copied().chain(std::iter::repeat(NONE)).take(width);
            rows.push(values.chain(cue.head.iter().copied()));
        }
        cues.into_iter()
            .zip(sentences(self.scene, &telling.sentence, &rows, self.label)?)
            .for_each(|(cue, sentence)| cue.sentence = sentence);
        Ok(())
    }

    /// What an open story waits for.
    fn awaited(&self, draft: &Draft) -> String {
        let (program, pattern) = (self.reader.program, self.reader.pattern);
        let witness = &draft.row[pattern.outputs.len()..];
        let mut missing = pattern.witness.beats.iter().filter(|beat| witness[beat.tick] == NONE).peekable();
        let Some(index) = missing.peek().map(|beat| beat.stage) else {
            let closing = pattern.guards.iter().filter(|guard| guard.until == pattern.stages.len());
            let closing: Vec<String> = closing.map(|guard| one_line(program, guard.span)).collect();
            return format!("time to pass, {}", closing.join("; "));
        };
        let (stage, missing) = (&pattern.stages[index], missing.take_while(|beat| beat.stage == index));
        let written = one_line(program, stage.span);
        let written = written.strip_prefix("then ").unwrap_or(&written);
        let written = written.strip_prefix("first ").unwrap_or(written);
        if stage.parts.len() == 1 {
            return if stage.times == 1 { written.into() } else { format!("{written} ({} to go)", missing.count()) };
        }
        let events = |body: &[Cond]| {
            let first_atom = |body: &Vec<Cond>| {
                body.iter().find_map(|cond| if let Cond::Atom(it) = cond { Some(it.span) } else { None })
            };
            alternatives(body)
                .iter()
                .filter_map(first_atom)
                .map(|span| one_line(program, span))
                .collect::<Vec<_>>()
                .join(" or ")
        };
        missing.map(|beat| events(&stage.parts[beat.part])).collect::<Vec<_>>().join(", and ")
    }
}
