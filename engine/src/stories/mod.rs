//! Lists what a pattern has found: `select` chooses among the recorded witnesses, by `rarity` or by the pattern's own
//! score, and `narrate` puts the chosen into words.

mod census;
mod draft;
mod formula;
mod life;
mod narrate;
mod open;
mod rarity;
mod select;
mod shortlist;
mod story;
mod telling;

use std::sync::Arc;

pub(crate) use life::life;
pub(crate) use open::OpenStories;
pub use story::{Beat, Hurdle, SiftOptions, Stories, Story};
use whilom_query::plan::Reads;
use whilom_query::program::{Change, Formula, Pattern, Program};
use whilom_query::source::Span;
use whilom_query::value::TypeId;

use self::draft::Reader;
use self::narrate::Narrator;
use self::select::{About, Shelf};
use crate::answer::Value;
use crate::error::Error;
use crate::exec::Scene;
use crate::patterns::Passage;

/// Gives the name of a reference, if it has one.
pub(crate) type Labeller = fn(&Scene, &Value) -> Option<String>;

/// The end of the history whose stories are told.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<'a> {
    pub scene: &'a Scene<'a>,
    /// The scene's.
    pub program: &'a Arc<Program>,
    pub label: Labeller,
}

/// The `tell`s that may apply to a pattern's stories.
fn sentences<'a>(program: &'a Program, pattern: &'a Pattern) -> impl Iterator<Item = &'a Formula> {
    let events = || pattern.witness.beats.iter().flat_map(|beat| &beat.alternatives);
    let general =
        program.tellings.iter().filter(move |it| events().any(|event| (event.ty, event.change) == (it.ty, it.change)));
    pattern
        .stages
        .iter()
        .flat_map(|stage| &stage.tellings)
        .chain(general)
        .map(|it| &it.sentence)
        .chain(&pattern.headline)
}

/// Whether any of a pattern's stories may be put into words.
pub(crate) fn is_told(program: &Program, pattern: &Pattern) -> bool {
    sentences(program, pattern).next().is_some()
}

/// What must be in a scene for a pattern's stories to be scored and told.
pub(crate) fn reads(program: &Program, pattern: &Pattern) -> Reads {
    let formulas = sentences(program, pattern).chain(pattern.score.as_ref().map(|it| &it.formula));
    Reads::of(program, formulas.flat_map(|formula| &formula.clause.body))
}

/// A pattern's matches through the scene's tick, or else the `open` stories that its matcher gave.
pub(crate) fn list(
    outlook @ Outlook { scene, label, .. }: Outlook,
    pattern: &Pattern,
    open: Option<OpenStories>,
    options: &SiftOptions,
) -> Result<Stories, Error> {
    let reader = Reader::new(scene.program, pattern);
    let about = options.about.as_deref().map(|who| About { who, label, known: Default::default() });
    let (mut shelf, limit) = (Shelf { reader: &reader, scene, open, about }, options.limit.unwrap_or(usize::MAX));
    let (chosen, total) = if options.rank { shelf.best(limit)? } else { shelf.first(limit)? };
    let stories = Narrator { reader: &reader, outlook }.stories(&chosen)?;
    Ok(Stories { pattern: scene.program.ty(pattern.ty).name.clone(), total, stories, funnel: vec![] })
}

impl Stories {
    /// Adds how far the pattern's partial matches have come.
    pub(crate) fn explain(&mut self, program: &Program, pattern: &Pattern, [stages, guards]: [Vec<Passage>; 2]) {
        let stages = pattern.stages.iter().map(|it| (it.span, false)).zip(stages);
        let mut lines: Vec<_> = stages.chain(pattern.guards.iter().map(|it| (it.span, true)).zip(guards)).collect();
        lines.sort_by_key(|&((span, _), _)| span);
        let hurdle = |((span, is_unless), Passage { passed, lost })| Hurdle {
            text: one_line(program, span),
            is_unless,
            passed,
            lost,
        };
        self.funnel = lines.into_iter().map(hurdle).collect();
    }
}

fn event_name(program: &Program, ty: TypeId, change: Change) -> String {
    let suffix = match change {
        Change::Occur => "",
        Change::Start => ".start",
        Change::End => ".end",
        Change::Update(_) => ".change",
        Change::Expire => ".expire",
    };
    format!("{}{suffix}", program.ty(ty).name)
}

/// A stretch of the program, with its lines joined.
fn one_line(program: &Program, span: Span) -> String {
    program.sources.text(span).lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn stop_if_cancelled(scene: &Scene) -> Result<(), Error> {
    if scene.meter.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
}
