//! How stories are scored and told. These may read any type, so they are checked once all types are known.

use super::Checker;
use super::lower::Mode;
use super::patterns::leading_atoms;
use crate::program::Kind;
use crate::syntax::ast::{self, Definition, ExprKind, Statement, StepKind, When};

impl Checker {
    pub(super) fn tell(&mut self, statement: &Statement, written: &ast::Tell) {
        let telling = self.lower(Mode::Query, statement, |lower| lower.telling(written, &[]));
        self.program.tellings.extend(telling);
    }

    /// A pattern's `score`, and its own and its stages' `tell`.
    pub(super) fn presentation(&mut self, statement: &Statement, written: &Definition<ast::Pattern>) {
        let names = &self.program.names;
        let Some(id) = names.type_id(&written.name).filter(|id| !names.unsettled.contains(id)) else { return };
        let Kind::Pattern(index) = self.program.ty(id).kind else { return };
        let (head, written) = (self.program.ty(id).columns.clone(), &written.body);
        if let Some(score) = &written.score {
            self.program.patterns[index].score = self.lower(Mode::Query, statement, |lower| lower.score(score, &head));
        }
        if let Some(headline) = &written.headline {
            let headline = self.lower(Mode::Query, statement, |lower| lower.headline(headline, &head));
            self.program.patterns[index].headline = headline;
        }
        let stages = written.steps.iter().filter_map(|step| match &step.kind {
            StepKind::Stage(stage) => Some(stage),
            StepKind::Unless { .. } => None,
        });
        for (at, stage) in stages.enumerate() {
            let Some(sentence) = &stage.tell else { continue };
            let atoms: Vec<_> = stage.parts.iter().flat_map(|part| leading_atoms(part)).collect();
            if atoms.iter().any(|(atom, _)| self.program.names.type_id(&atom.name).is_none()) {
                let beats = self.program.patterns[index].witness.beats.iter().filter(|beat| beat.stage == at);
                let events: Vec<_> = beats.take(stage.parts.len()).flat_map(|beat| beat.alternatives.clone()).collect();
                let tell = |event| self.lower(Mode::Query, statement, |it| it.telling_by_head(event, sentence, &head));
                let tellings = events.iter().map_while(tell).collect();
                self.program.patterns[index].stages[at].tellings = tellings;
                continue;
            }
            for (event, event_span) in atoms {
                let tell = ast::Tell { event: names_only(event), event_span, sentence: sentence.clone(), body: vec![] };
                let telling = self.lower(Mode::Query, statement, |lower| lower.telling(&tell, &head));
                self.program.patterns[index].stages[at].tellings.extend(telling);
            }
        }
    }
}

/// A stage's event, for the names that it gives its columns. Its tests have been passed.
fn names_only(event: &ast::Atom) -> ast::Atom {
    let mut event = ast::Atom { when: When::Present, ..event.clone() };
    event
        .args
        .iter_mut()
        .filter(|arg| arg.value.as_variable().is_none())
        .for_each(|arg| arg.value.kind = ExprKind::Wildcard);
    event
}
