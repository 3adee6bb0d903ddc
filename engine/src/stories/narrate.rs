//! Turns the chosen drafts into stories, with their sentences.

use whilom_query::program::{Column, Cond, alternatives};
use whilom_query::value::{ESCHATON, NONE, Word};

use super::draft::{Draft, Happening, Reader};
use super::select::Chosen;
use super::telling::{Cue, tell};
use super::{Beat, Outlook, Story, event_name, one_line};
use crate::answer::Value;
use crate::error::Error;

pub(super) struct Narrator<'a> {
    pub reader: &'a Reader<'a>,
    pub outlook: Outlook<'a>,
}

impl<'a> Narrator<'a> {
    pub fn stories(&self, chosen: &[Chosen]) -> Result<Vec<Story>, Error> {
        let reader = self.reader;
        let cues: Vec<Cue> = chosen.iter().flat_map(|it| self.cues(&it.draft)).collect();
        let mut sentences = tell(self.outlook, &cues)?.into_iter();
        let story = |Chosen { draft, terms, similar }: &Chosen| {
            let headline = sentences.next().flatten();
            let beat = |happening| self.beat(happening, sentences.next().flatten());
            let mut stages: Vec<Beat> = reader.happenings(draft).map(beat).collect();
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
        Ok(chosen.iter().map(story).collect())
    }

    fn named(&self, columns: &[Column], words: &[Word]) -> Vec<(String, Value)> {
        let value =
            |(column, &word): (&Column, &Word)| (column.name.clone(), Value::of(self.reader.program, column.ty, word));
        columns.iter().zip(words).map(value).collect()
    }

    fn beat(&self, happening: Happening, sentence: Option<String>) -> Beat {
        let (program, event) = (self.reader.program, happening.event());
        let values = self.named(&program.ty(event.ty).columns, happening.values);
        Beat { tick: happening.tick, event: event_name(program, event.ty, event.change), values, sentence }
    }

    /// One for the headline, which speaks of a whole story and so not of an open one, and then one for each event.
    fn cues(&self, draft: &Draft) -> Vec<Cue<'a>> {
        let Reader { program, pattern, .. } = *self.reader;
        let (head, is_whole) = (self.reader.head(draft), draft.row.len() == program.ty(pattern.record).columns.len());
        let headline = pattern.headline.iter().filter(|_| is_whole).collect();
        let events = self.reader.happenings(draft).map(|it| self.cue(it, head));
        [Cue { tick: draft.tick, row: head.into(), formulas: headline }].into_iter().chain(events).collect()
    }

    /// A stage's own `tell` comes first, and then the program's, the last written first.
    fn cue(&self, happening: Happening, head: &[Word]) -> Cue<'a> {
        let (Reader { program, pattern, .. }, beat, event) = (self.reader, happening.beat, happening.event());
        let stage = &pattern.stages[beat.stage];
        let earlier_ways: usize = stage.parts[..beat.part].iter().map(|body| alternatives(body).len()).sum();
        let general = program.tellings.iter().rev().filter(|it| (it.ty, it.change) == (event.ty, event.change));
        let tellings = stage.tellings.get(earlier_ways + happening.choice).into_iter().chain(general);
        let values = happening.values.iter().copied().chain(std::iter::repeat(NONE));
        Cue {
            tick: happening.tick,
            row: values.take(program.ty(event.ty).columns.len()).chain(head.iter().copied()).collect(),
            formulas: tellings.map(|it| &it.sentence).collect(),
        }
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
