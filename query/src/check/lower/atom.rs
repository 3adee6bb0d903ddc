//! Atoms: which rows of a type they read, and whether their statement may read those.

use super::arguments::Matching;
use super::expression::now;
use super::scope::Ended;
use super::{Checked, Lower, Mode, constant, refuse};
use crate::check::names::Item;
use crate::diagnostic::Diagnostic;
use crate::program::{Arg, Atom, Change, Cond, Demand, Expr, Feature, Kin, Kind, Node, Read, TypeDef};
use crate::source::Span;
use crate::suggest::nearest_or_all;
use crate::syntax::ast::{self, CondKind, Name, When};
use crate::value::scalar::Op;
use crate::value::{Base, NONE, Ty, TypeId};

/// What an atom's name and suffixes stand for.
struct Subject<'p> {
    id: TypeId,
    ty: &'p TypeDef,
    /// Nothing for state.
    change: Option<Change>,
    /// As written, such as `Person.end`.
    name: String,
}

impl<'p> Lower<'p> {
    pub(super) fn atom(&mut self, atom: &ast::Atom, span: Span) -> Checked<()> {
        if let Item::Def(def) = self.item(&atom.name)? {
            return self.expand_def(def, atom, false, span);
        }
        let subject = self.subject(atom)?;
        if self.inherited_update(atom, subject.id, span)? {
            return Ok(());
        }
        let reworded = self.in_the_tick_after(atom, subject.id, span);
        let atom = reworded.as_ref().unwrap_or(atom);
        let is_current = subject.change.is_some() && subject.ty.transient && self.mode == Mode::Query;
        if let (true, When::At(tick)) = (is_current, &atom.when) {
            self.refuse_the_past(subject.ty, tick)?;
        }
        self.attempt(|this| this.may_read(&subject, &atom.when, span));
        self.match_rows(subject, atom, Matching::default(), is_current, span)
    }

    /// Lowers a pattern's stage, whose first atom's `at` names the tick.
    pub(super) fn stage(&mut self, body: &[ast::Cond]) {
        let Some((cond, rest)) = body.split_first() else { return };
        self.recovering(cond, |this| {
            let not_event = || {
                let help = "begin with an event, or with a type's `.start` or `.end`; other conditions may follow it";
                refuse(cond.span, "a stage must begin with an event", help)
            };
            let CondKind::Atom(atom) = &cond.kind else { return not_event() };
            if let Item::Def(def) = this.item(&atom.name)? {
                return this.leading_def(def, atom, cond.span);
            }
            let subject = this.subject(atom)?;
            if subject.change.is_none() || matches!(atom.when, When::During(_)) {
                return not_event();
            }
            this.match_rows(subject, atom, Matching::leading(), true, cond.span)
        });
        self.conditions(rest);
    }

    /// A `def` with which a stage begins. Each of its clauses must begin with an event, and its `at` names the tick.
    fn leading_def(&mut self, def: usize, atom: &ast::Atom, span: Span) -> Checked<()> {
        let When::At(tick) = &atom.when else { return self.expand_def(def, atom, true, span) };
        self.expand_def(def, &ast::Atom { when: When::Present, ..atom.clone() }, true, span)?;
        let mut matching = Matching::leading();
        let arg = self.match_tick(&mut matching, Matching::LAST, tick);
        self.match_value(&mut matching, arg, now(tick.span));
        self.out.extend(matching.finish());
        Ok(())
    }

    pub(super) fn is_event(&self, atom: &ast::Atom) -> Checked<bool> {
        Ok(self.subject(atom)?.change.is_some())
    }

    fn subject(&self, atom: &ast::Atom) -> Checked<Subject<'p>> {
        let mut id = self.temporal(&atom.name)?;
        let mut suffixes = &atom.suffixes[..];
        if let (Kind::Pattern(_), [first, rest @ ..]) = (&self.program.ty(id).kind, suffixes)
            && first.text == "partial"
        {
            (id, suffixes) = (crate::check::names::partial_of(id), rest);
        }
        if let Some(hidden) = suffixes.first().and_then(|first| self.suffixed(id, first)) {
            (id, suffixes) = (hidden, &suffixes[1..]);
        }
        let ty = self.program.ty(id);
        let (change, name) = match suffixes {
            [] => (ty.is_event().then_some(Change::Occur), ty.name.clone()),
            [suffix] => {
                (Some(change_of(ty, self.program.tree.get(id), suffix)?), format!("{}.{}", ty.name, suffix.text))
            }
            [_, extra, ..] => return refuse(extra.span, "an event has no events of its own", "keep one of the two"),
        };
        Ok(Subject { id, ty, change, name })
    }

    fn may_read(&mut self, subject: &Subject, when: &When, span: Span) -> Checked<()> {
        let Subject { ty, name, change, .. } = subject;
        let noun = self.mode.noun();
        let without_at = || format!("{noun} cannot read the event `{name}` without `at`");
        match (when, change, self.mode) {
            (When::During(_), Some(_), _) => {
                refuse(span, format!("`{name}` is an event, and has no lifetime"), "write `at t`")
            }
            (When::At(_), Some(_), Mode::Query) | (When::Present, None, _) => Ok(()),
            (When::At(_) | When::During(_), ..) if ty.transient => {
                let help = format!("take `transient` off `{}` to keep its history", ty.name);
                refuse(span, format!("`{}` is transient, so it has no past for `at` or `during`", ty.name), help)
            }
            (When::At(_), _, Mode::Setup) | (When::Present, _, Mode::Setup) => {
                let warning = Diagnostic::warning(span, format!("`{name}` matches nothing here"));
                self.report(warning.help("`initially` sees no events and nothing through `at`; an ordinary rule does"));
                Ok(())
            }
            (When::Present, _, Mode::View) => {
                refuse(span, without_at(), "write `at _` or `at t` to read its history, or use a rule or pattern")
            }
            (When::Present, _, Mode::Input | Mode::Rate) => {
                refuse(span, without_at(), "write `at now - 1` for the last tick's")
            }
            (When::Present, _, Mode::Rule) if ty.is_derived() => refuse(
                span,
                without_at(),
                format!("it is known only when the tick is over: write `{name}(...) at now - 1`"),
            ),
            _ => Ok(()),
        }
    }

    /// Makes it an error to ask for a transient type's events in a tick that has passed.
    fn refuse_the_past(&mut self, ty: &TypeDef, tick: &ast::Expr) -> Checked<()> {
        if tick.is_wildcard() || tick.uses(&|name| self.scope.find(name).is_none()) {
            return Ok(());
        }
        let span = tick.span;
        let sides = vec![self.typed(tick, Base::Int, "`at`")?, now(span)];
        let has_passed = self.apply(Op::Lt, sides, Base::Bool, span);
        let parts = [has_passed, constant(NONE, Base::Bool, span), constant(1, Base::Bool, span)];
        let is_known = Expr { node: Node::If(Box::new(parts)), ty: Ty::BOOL.or_none(), span };
        let message = format!("`{}` is transient, so `at` can name only the current tick", ty.name);
        self.emit(Cond::Test(self.require(Demand::Some, is_known, message)));
        Ok(())
    }

    /// With `is_current`, `at` names this tick instead of reading history.
    fn match_rows(
        &mut self,
        subject: Subject,
        atom: &ast::Atom,
        mut matching: Matching,
        is_current: bool,
        span: Span,
    ) -> Checked<()> {
        let Subject { id, ty, mut change, .. } = subject;
        let is_lifetime = matches!(atom.when, When::During(_));
        let as_of = self.as_of(&subject, &atom.when)?;
        let placed = self.place_in_atom(&subject, atom)?;
        self.mind_positions(ty, &placed);
        if let Some(Change::Update(mask)) = &mut change {
            *mask = mentioned_values(ty, &placed);
        }
        let mut args = vec![Arg::Any; ty.columns.len()];
        let mut features = vec![];
        for (at, arg) in placed {
            let is_value = at >= ty.identity() && !arg.value.is_wildcard();
            if is_value && change.is_none() {
                self.attempt(|this| this.steady_value(ty, arg.value.span));
            }
            if is_value && is_lifetime {
                features.push((at, self.match_column(&mut matching, ty, at, Matching::LAST, &arg.value)));
            } else {
                args[at] = self.match_column(&mut matching, ty, at, at, &arg.value);
            }
        }
        for (at, arg) in features {
            let owner = Box::new(self.matched_id(&mut args[0], ty.columns[0].ty, span));
            let value = Expr { node: Node::Feature(id, Feature::Column(at), owner), ty: ty.columns[at].ty, span };
            self.match_value(&mut matching, arg, value);
        }
        let ticks = ty.columns.len();
        let mut read = match (&atom.when, change) {
            (When::During(both), _) if let Some(child) = self.program.tree.child(id) => {
                for (feature, tick) in [Feature::Start, Feature::End].into_iter().zip(&**both) {
                    let arg = self.match_tick(&mut matching, Matching::LAST, tick);
                    let owner = self.matched_id(&mut args[0], ty.columns[0].ty, span);
                    let value = self.lifetime_of_child(id, child, feature, owner);
                    self.match_value(&mut matching, arg, value);
                }
                Read::Ever
            }
            (When::During(both), _) => Read::During(
                self.match_tick(&mut matching, ticks, &both[0]),
                self.match_tick(&mut matching, ticks + 1, &both[1]),
            ),
            (When::At(tick), Some(change)) if is_current => {
                let arg = self.match_tick(&mut matching, Matching::LAST, tick);
                self.match_value(&mut matching, arg, now(tick.span));
                Read::Event(change)
            }
            (When::At(tick), Some(change)) => Read::Past(change, self.match_tick(&mut matching, ticks, tick)),
            (When::At(_), None) => as_of.map_or(Read::Ever, Read::AsOf),
            (When::Present, _) => change.map_or(Read::State, Read::Event),
        };
        if let (Kind::Existent, Read::Event(Change::End)) = (&ty.kind, &read) {
            self.note_end(&args[0], ty.columns[0].ty.base);
        }
        if matches!(read, Read::Ever) && self.domain_around(id).is_some() {
            let help = "match those who are there now or `at` a tick, and read their `.start`";
            return refuse(
                span,
                format!("`inside` finds each `{}` as of one tick, and not over all time", ty.name),
                help,
            );
        }
        let is_real = self.pass_over_sleep(id, &mut read, &mut args, span);
        self.emit(Cond::Atom(Atom { ty: id, read, args, span }));
        self.out.extend(is_real);
        self.out.extend(matching.finish());
        Ok(())
    }

    /// The tick as of which state is read, if one is given.
    fn as_of(&mut self, subject: &Subject, when: &When) -> Checked<Option<Expr>> {
        let (When::At(tick), None) = (when, subject.change) else { return Ok(None) };
        let name = &subject.name;
        if let Some(unbound) = self.scope.unbound(tick) {
            let help = format!(
                "bind it first, as in `{unbound} in 0..=now`, or ask `during (s, e)` or `{name}.start(...) at {unbound}`"
            );
            return refuse(tick.span, format!("`{name}` is read as of `{unbound}`, which is not bound"), help);
        }
        match subject.ty.kind {
            _ if !tick.is_wildcard() => self.typed(tick, Base::Int, "`at`").map(Some),
            Kind::Affinity(_) => {
                let help = "`during (_, _)` gives the keys that it has had, and `.change(...) at t` the values";
                refuse(tick.span, format!("the affinity `{name}` cannot be read `at _`"), help)
            }
            _ => Ok(None),
        }
    }

    fn place_in_atom<'a>(&self, subject: &Subject, atom: &'a ast::Atom) -> Checked<Vec<(usize, &'a ast::Arg)>> {
        let ty = subject.ty;
        let placed = self.place_columns(ty, &atom.args)?;
        let has_value =
            matches!(subject.change, None | Some(Change::Update(_))) && !matches!(atom.when, When::During(_));
        match placed.iter().find(|(at, _)| *at >= ty.identity()) {
            Some((_, arg)) if matches!(ty.kind, Kind::Affinity(_)) && !has_value => {
                let message = format!("here `{}` has only the affinity's key columns, and no value", subject.name);
                refuse(
                    arg.value.span,
                    message,
                    format!("leave it out, and read the value with `{}(...) at t`", ty.name),
                )
            }
            _ => Ok(placed),
        }
    }

    /// The id that an existent's atom matches, for the conditions that follow it.
    fn matched_id(&mut self, arg: &mut Arg, ty: Ty, span: Span) -> Expr {
        let var = match arg {
            Arg::Is(id) => return id.clone(),
            Arg::Bind(var) => *var,
            Arg::Any => self.new_var("", ty),
        };
        *arg = Arg::Bind(var);
        self.read_var(var, span)
    }

    fn note_end(&mut self, id: &Arg, base: Base) {
        let var = match id {
            Arg::Bind(var) => Some(*var),
            Arg::Is(id) => id.as_var(),
            Arg::Any => None,
        };
        let var = var.filter(|var| self.vars[var.index()].ty.base == base);
        self.scope.ended.extend(var.map(|var| Ended { var, now: true }));
    }
}

fn change_of(ty: &TypeDef, kin: Option<&Kin>, suffix: &Name) -> Checked<Change> {
    let events: &[&str] = match ty.kind {
        _ if kin.is_some_and(|it| it.domain.is_some()) => {
            &["start", "end", "expire", "change", "update", "wake", "sleep", "status"]
        }
        _ if kin.is_some() => &["start", "end", "expire", "change", "wake", "sleep"],
        Kind::Existent | Kind::Affinity(_) => &["start", "end", "expire", "change"],
        Kind::Relation(_) | Kind::Table(_) => &["start", "end", "expire"],
        Kind::Pattern(_) => &["partial"],
        Kind::Event | Kind::Clock(_) => &[],
        _ => &["start", "end"],
    };
    match &*suffix.text {
        other if !events.contains(&other) => {
            let help = match events {
                [] => format!("it is an event itself: write `{}(...)`", ty.name),
                _ => nearest_or_all(other, "its suffixes", events.iter().copied()),
            };
            refuse(suffix.span, format!("`{}` has no `.{other}`", ty.name), help)
        }
        "start" => Ok(Change::Start),
        "end" => Ok(Change::End),
        "expire" => Ok(Change::Expire),
        _ => Ok(Change::Update(0)),
    }
}

/// The value columns that a `.change` watches: those that it mentions other than by a bare `_`, or else all.
fn mentioned_values(ty: &TypeDef, placed: &[(usize, &ast::Arg)]) -> u64 {
    let values = (1 << ty.shown()) - (1 << ty.identity());
    let mentioned = placed.iter().filter(|(_, arg)| arg.name.is_some() || !arg.value.is_wildcard());
    match mentioned.fold(0, |mask, (at, _)| mask | 1 << at) & values {
        0 => values,
        some => some,
    }
}
