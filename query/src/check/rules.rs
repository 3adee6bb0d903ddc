//! The statements that act on types once all are known: rules, invariants, loads and rates of decay.

use super::Checker;
use super::doubling::doubled;
use super::lower::{Checked, Lower, Mode, refuse};
use crate::diagnostic::{Diagnostic, Severity};
use crate::program::{Body, Clause, Cond, Invariant, Kind, Phase, Read, Rule};
use crate::source::Span;
use crate::syntax::ast::{self, Declaration, HeadKind, Mention, Statement, StatementKind, TypeOption};
use crate::value::TypeId;

impl Checker {
    pub(super) fn behaviour(&mut self, statement: &Statement) {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Rule(rule) => {
                let mode = if rule.initially || rule.body.is_none() { Mode::Setup } else { Mode::Rule };
                let Some(made) = self.lower(mode, statement, |lower| lower.stated_rule(rule, span)) else { return };
                if made.phase == Phase::Always && is_plain_keep(rule) {
                    let kept = self.lower(mode, statement, |lower| lower.kept_while(rule, span));
                    return self.program.tree.keeps.extend(kept);
                }
                self.program.rules.push(made);
                let Some(from) = self.coarse_domain(rule) else { return };
                for heir in self.heirs(from) {
                    let copy = self.lower(mode, statement, |lower| {
                        lower.detail.heir = Some((from, heir));
                        lower.stated_rule(rule, span)
                    });
                    self.program.rules.extend(copy);
                }
            }
            StatementKind::Never(message, body) => {
                let clause = self.lower(Mode::Query, statement, |lower| {
                    lower.conditions(body);
                    let mut outputs = lower.scope.named();
                    outputs.push(lower.held_any(message)?);
                    Ok(lower.clause(outputs, span))
                });
                self.program.invariants.extend(clause.map(|clause| Invariant { clause }));
            }
            StatementKind::Load(load) => {
                let load = self.lower(Mode::Constant, statement, |lower| lower.load(load, span));
                self.program.loads.extend(load);
            }
            StatementKind::Tell(tell) => self.tell(statement, tell),
            StatementKind::Show(show) => self.show(statement, show),
            StatementKind::Pattern(pattern) => self.presentation(statement, pattern),
            StatementKind::Type(declaration) => self.rate(declaration, statement),
            // These are checked where they are used, but a name that is nowhere declared is wrong even if they are not.
            StatementKind::Def(_) | StatementKind::Fn(_) => {
                self.lower(Mode::Constant, statement, |lower| lower.each(&statement.mentions, Lower::mention));
                self.rehearse(statement);
            }
            _ => {}
        }
    }

    /// Warns of what would be wrong with a `def` or `fn` whatever it was given.
    fn rehearse(&mut self, statement: &Statement) {
        let (_, diagnostics) = self.try_lower(Mode::Query, statement, |lower| match &statement.kind {
            StatementKind::Def(clause) => {
                lower.with_unknown(&clause.parameters, |it| it.local_body(&clause.body).map(drop))
            }
            StatementKind::Fn(function) => {
                lower.with_unknown(&function.parameters, |it| it.expr(&function.body, None).map(drop))
            }
            _ => Ok(()),
        });
        let as_warning = |each| Diagnostic { severity: Severity::Warning, ..each };
        self.program.warnings.extend(diagnostics.into_iter().map(as_warning));
    }

    fn rate(&mut self, declaration: &Declaration, statement: &Statement) {
        let rate = declaration.options.iter().find_map(|(_, option)| match option {
            TypeOption::Decay { rate, .. } => rate.as_ref(),
            _ => None,
        });
        let Some(written) = rate else { return };
        let rate = self.lower(Mode::Rate, statement, |lower| {
            let id = lower.temporal(&declaration.name)?;
            Ok((id, lower.rate(lower.program.ty(id), written, statement.span)?))
        });
        if let Some((id, rate)) = rate
            && let Kind::Affinity(Some(decay)) = &mut self.program.types[id.index()].kind
        {
            decay.rate = Some(rate);
        }
    }
}

impl Lower<'_> {
    fn stated_rule(&mut self, written: &ast::Rule, span: Span) -> Checked<Rule> {
        let phase = match written {
            ast::Rule { initially: true, .. } => Phase::Initially,
            ast::Rule { body: Some(_), .. } => Phase::Always,
            _ if written.heads.iter().all(is_fact) => Phase::Fact,
            _ => {
                let help = "put `initially` before it to run it once, or `when true` after it to run it in every tick";
                return refuse(span, "this rule has no `when`", help);
            }
        };
        let mut rule = self.rule(written, phase, span)?;
        if phase == Phase::Always && needs_event(&rule.body) {
            rule.phase = Phase::OnEvent;
        }
        if !self.has_failed() {
            doubled(self.program, &rule).into_iter().for_each(|warning| self.report(warning));
            self.mind_tick_zero(&rule);
        }
        Ok(rule)
    }

    /// A `keep` that holds for as long as its body does. It is asked only when a member could be let go.
    fn kept_while(&mut self, rule: &ast::Rule, span: Span) -> Checked<(TypeId, Clause)> {
        let HeadKind::Keep(target) = &rule.heads[0].kind else { unreachable!("the rule is a `keep`") };
        self.detail.sees_kept = true;
        self.conditions(rule.body.as_deref().unwrap_or_default());
        let (kin, target) = self.kin_named(target, "keep")?;
        let outputs = vec![self.hold(target)];
        Ok((kin.ty, self.clause(outputs, span)))
    }

    fn mention(&mut self, mention: &Mention) -> Checked<()> {
        match mention {
            Mention::Type(name) => self.item(name).map(drop),
            Mention::Function(name) => self.known_function(name),
            _ => Ok(()),
        }
    }
}

fn is_plain_keep(rule: &ast::Rule) -> bool {
    matches!(rule.heads[..], [ast::Head { kind: HeadKind::Keep(_), lasts: None, after: None, .. }])
}

fn is_fact(head: &ast::Head) -> bool {
    matches!(head, ast::Head { kind: HeadKind::Bare(..), lasts: None, after: None, .. })
}

/// Whether a body has no solution in a tick without events.
fn needs_event(body: &Body) -> bool {
    body.iter().any(|cond| match cond {
        Cond::Atom(atom) => matches!(atom.read, Read::Event(_)),
        Cond::Any { .. } | Cond::Choice(_) => cond.bodies().iter().all(needs_event),
        _ => false,
    })
}
