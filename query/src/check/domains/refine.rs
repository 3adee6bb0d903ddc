//! `refine` statements, which are checked once it is known what the rules change.

use hashbrown::HashMap;

use crate::check::Checker;
use crate::check::lower::{Checked, Lower, Mode, count_now, refuse};
use crate::plan::Reads;
use crate::program::{Action, Change, Cond, Feature, Kind, LoadTime, Node, Phase, Program, Read, Refinement};
use crate::source::Span;
use crate::syntax::ast::{Statement, StatementKind};
use crate::value::TypeId;

/// What can change after tick 0, with a statement that changes it.
struct Changing {
    /// Types whose rows come and go, or whose values move.
    rows: HashMap<TypeId, Span>,
    features: HashMap<(TypeId, usize), Span>,
}

impl Changing {
    fn of(program: &Program) -> Changing {
        let (mut rows, mut features) = (HashMap::new(), HashMap::new());
        for (rule, head) in program.rules.iter().flat_map(|rule| rule.heads.iter().map(move |head| (rule, head))) {
            let is_timed = head.after.is_some() || matches!(head.action, Action::Start { lasts: Some(_), .. });
            match (&head.action, &program.ty(head.ty).kind) {
                _ if matches!(rule.phase, Phase::Fact | Phase::Initially) && !is_timed => {}
                (Action::Set { column, .. }, Kind::Existent) => _ = features.insert((head.ty, *column), rule.span),
                _ => _ = rows.insert(head.ty, rule.span),
            }
        }
        rows.extend(program.loads.iter().filter(|it| !matches!(it.time, LoadTime::Undated)).map(|it| (it.ty, it.span)));
        for (ty, def) in program.type_ids().zip(&program.types) {
            let is_kept_by_engine = def.name.contains('.') || program.tree.child(ty).is_some();
            if is_kept_by_engine || def.decay().is_some() || matches!(def.kind, Kind::Follower { .. }) {
                rows.insert(ty, def.span);
            }
            let moving =
                (0..def.columns.len()).filter(|&at| at >= def.shown().min(64) || program.summarised(ty) >> at & 1 == 1);
            features.extend(moving.map(|at| ((ty, at), def.span)));
        }
        let mut changing = Changing { rows, features };
        while let Some((ty, span)) = program.type_ids().find_map(|ty| Some((ty, changing.follows(program, ty)?))) {
            changing.rows.insert(ty, span);
        }
        changing
    }

    /// A statement that changes a type through its participants, or through what it is a view of.
    fn follows(&self, program: &Program, ty: TypeId) -> Option<Span> {
        match &program.ty(ty).kind {
            _ if self.rows.contains_key(&ty) => None,
            Kind::View(clauses) => {
                clauses.iter().find_map(|it| Some(self.first_in(program, &it.body)?.2.unwrap_or(it.span)))
            }
            _ => program.ty(ty).participants().find_map(|(_, of)| self.rows.get(&of).copied()),
        }
    }

    fn feature(&self, program: &Program, ty: TypeId, at: usize, span: Span) -> Option<(Span, String, Option<Span>)> {
        let def = program.ty(ty);
        self.features
            .get(&(ty, at))
            .map(|&by| (span, format!("`{}` of `{}`", def.columns[at].name, def.name), Some(by)))
    }

    /// The first thing that a body reads which can change: where, what, and by which statement.
    fn first_in(&self, program: &Program, body: &[Cond]) -> Option<(Span, String, Option<Span>)> {
        let rows =
            |ty: TypeId, span| self.rows.get(&ty).map(|&by| (span, format!("`{}`", program.ty(ty).name), Some(by)));
        let mut found = vec![];
        let mut visit = |cond: &Cond| {
            if let Cond::Atom(atom) = cond {
                found
                    .extend((!matches!(atom.read, Read::State)).then(|| (atom.span, "events or history".into(), None)));
                found.extend(rows(atom.ty, atom.span));
                let read = (0..atom.args.len()).filter(|&at| !matches!(atom.args[at], crate::program::Arg::Any));
                found.extend(read.filter_map(|at| self.feature(program, atom.ty, at, atom.span)));
            }
            for expr in cond.exprs() {
                found.extend((count_now(expr) > 0).then(|| (expr.span, "`now`".into(), None)));
                expr.walk(&mut |expr| match expr.node {
                    Node::Feature(ty, Feature::Column(at), _) => found.extend(self.feature(program, ty, at, expr.span)),
                    Node::Feature(ty, Feature::End, _) | Node::Lookup { ty, .. } => found.extend(rows(ty, expr.span)),
                    _ => {}
                });
            }
        };
        body.iter().for_each(|cond| cond.walk(&mut visit));
        found.into_iter().next()
    }
}

impl Checker {
    /// Call it once the rules are known.
    pub(in crate::check) fn refinements(&mut self, statements: &[Statement]) {
        if self.program.tree.budget_type.is_none()
            && !statements.iter().any(|it| matches!(it.kind, StatementKind::Refine(_)))
        {
            return;
        }
        let changing = Changing::of(&self.program);
        for statement in statements {
            let StatementKind::Refine(refine) = &statement.kind else { continue };
            let made = self.lower(Mode::Refine, statement, |lower| {
                let (refinement, own) = lower.refinement(refine, statement.span)?;
                lower.refuse_changing(&changing, &refinement, &own)?;
                Ok(Refinement { reads: Reads::of(lower.program, &refinement.clause.body).state, ..refinement })
            });
            self.program.tree.refinements.extend(made);
        }
        let bodies = self.program.rules.iter().flat_map(|rule| &rule.body);
        let events = Reads::of(&self.program, bodies).events;
        for domain in self.program.tree.kin.iter_mut().filter_map(|kin| kin.domain.as_mut()) {
            domain.has_coarse_rule = events.contains(&(domain.update, Change::Occur));
            domain.cadence = domain.cadence.or(domain.has_coarse_rule.then_some(1));
        }
    }
}

impl Lower<'_> {
    /// `own` has the columns of the domain itself that the statement reads.
    fn refuse_changing(&self, changing: &Changing, made: &Refinement, own: &[(usize, Span)]) -> Checked<()> {
        let own = own.iter().find_map(|&(at, span)| changing.feature(self.program, made.owner, at, span));
        let Some((span, what, by)) = own.or_else(|| changing.first_in(self.program, &made.clause.body)) else {
            return Ok(());
        };
        let by = by.map_or(String::new(), |it| format!(" (see {})", self.program.sources.place(it)));
        let help = "a child must be the same whenever it is made: set the feature in a rule, and `remember` it";
        refuse(span, format!("`refine` cannot read {what}, which can change{by}"), help)
    }
}
