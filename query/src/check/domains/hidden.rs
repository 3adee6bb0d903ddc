//! The types that the checker adds for each domain and child. They are stored, forked and replayed like any other.

use crate::check::Checker;
use crate::check::names::plain_column;
use crate::program::{Column, Constraint, Domain, Kin, Kind};
use crate::source::Span;
use crate::syntax::ast::Declaration;
use crate::value::{Ty, TypeId};

pub(super) const OF_ALL: [&str; 5] = ["attended", "wanted", "kept", "wake", "sleep"];
pub(super) const OF_DOMAINS: [&str; 5] = ["status", "update", "rest", "orders", "memory"];

fn columns(ty: Ty, names: &[&str]) -> Vec<Column> {
    names.iter().map(|name| plain_column(name, ty)).collect()
}

/// Columns whose meaning only the engine knows.
fn words(count: usize) -> Vec<Column> {
    (0..count).map(|nth| plain_column(&format!("word {nth}"), Ty::INT.or_none())).collect()
}

impl Checker {
    /// Gives them their ids, right after that of the declared type.
    pub(in crate::check) fn declare_hidden_types(&mut self, declaration: &Declaration, span: Span) {
        let of_domains = OF_DOMAINS.into_iter().filter(|_| declaration.is_domain);
        for suffix in OF_ALL.into_iter().chain(of_domains).chain(declaration.owner().map(|_| "stored")) {
            self.add_type(format!("{}.{suffix}", declaration.name.text), Kind::Event, span);
        }
        if declaration.is_domain && self.program.tree.budget_type.is_none() {
            let budget = self.add_type("domains.budget".into(), Kind::Affinity(None), span);
            self.program.types[budget.index()].columns = columns(Ty::INT, &["units"]);
            self.program.tree.budget_type = Some(budget);
        }
    }

    pub(super) fn shape_hidden_types(&mut self, kin: &Kin) {
        let row = self.program.ty(kin.ty).columns.clone();
        let (id, int, text) = (columns(row[0].ty, &["d"]), Ty::INT, Ty::TEXT);
        let mut shape = |ty: TypeId, kind: Kind, transient: bool, parts: &[&[Column]]| {
            let def = &mut self.program.types[ty.index()];
            (def.kind, def.transient, def.columns) = (kind, transient, parts.concat());
        };
        let (relation, origin) =
            (Kind::Relation(Constraint::Free), [columns(int, &["asked"]), columns(text, &["rule"])].concat());
        let terms = columns(Ty::FLOAT.or_none(), &["visibility", "gameplay", "narrative", "importance"]);
        shape(kin.attended, relation.clone(), true, &[&id, &terms, &origin]);
        shape(kin.wanted, relation.clone(), true, &[&id, &columns(int.or_none(), &["count"]), &origin]);
        shape(kin.kept, relation, false, &[&id]);
        shape(kin.wake, Kind::Event, false, &[&id]);
        shape(kin.sleep, Kind::Event, false, &[&id]);
        let rest = words(kin.domain.as_ref().map_or(0, Domain::rest_width));
        if let Some(child) = &kin.child {
            shape(child.stored, Kind::Event, false, &[&columns(int, &["page", "place"]), &row, &rest]);
        }
        let Some(domain) = &kin.domain else { return };
        let [state, since, why, spent] =
            [(text, "state"), (int, "since"), (text, "why"), (int, "spent")].map(|(ty, name)| columns(ty, &[name]));
        let score = ["attention", "visibility", "gameplay", "narrative", "uncertainty", "importance", "cost"];
        shape(domain.status, Kind::Existent, false, &[&id, &state, &since, &why, &columns(Ty::FLOAT, &score), &spent]);
        shape(domain.update, Kind::Event, false, &[&id, &columns(int, &["ticks", "n"])]);
        shape(domain.rest, Kind::Existent, false, &[&id, &words(Domain::BOOKS + rest.len())]);
        shape(domain.orders, Kind::Affinity(None), true, &[&id, &columns(int, &["order", "argument", "value"])]);
        shape(domain.memory, Kind::Event, false, &[&columns(int, &["page"]), &id, &rest]);
    }
}
