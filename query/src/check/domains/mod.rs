//! Builds the tree of domains: the columns that each type gains, and the types that keep track of it.

mod fields;
mod hidden;
mod refine;

use super::Checker;
use super::lower::{Checked, Lower, Mode, REPORTED, refuse};
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_COLUMNS;
use crate::program::{Child, Column, Kin, TypeDef};
use crate::suggest::nearest_or_all;
use crate::syntax::ast::{Declaration, Name, Statement, StatementKind, TypeOption};
use crate::value::{Base, Ty, TypeId, Word};

/// A column that no program can name.
fn hidden_column(name: String, ty: Ty, default: Word) -> Column {
    Column { name, ty, default: Some(default), range: None }
}

impl Declaration {
    /// The column after `in`.
    fn owner(&self) -> Option<&Name> {
        self.options.iter().find_map(|(_, option)| if let TypeOption::In(name) = option { Some(name) } else { None })
    }

    /// Whether it is a domain or belongs to one.
    pub(super) fn is_kin(&self) -> bool {
        self.is_domain || self.owner().is_some()
    }
}

impl Checker {
    /// Call it once the declared columns are known.
    pub(super) fn tree(&mut self, statements: &[Statement]) {
        self.program.tree.places = vec![None; self.program.types.len()];
        let mut waiting = vec![];
        for statement in statements {
            match &statement.kind {
                StatementKind::Type(it) if it.is_kin() && !self.program.names.broken.contains(&it.name.text) => {
                    waiting.extend(self.program.names.type_id(&it.name).map(|id| (statement, it, id)));
                }
                StatementKind::Budget(units) => {
                    self.program.tree.budget = self.lower(Mode::Constant, statement, |lower| lower.budget(units));
                }
                _ => {}
            }
        }
        while let Some(&(statement, first, _)) = waiting.first() {
            let waits = |owner: TypeId, id: TypeId| owner != id && waiting.iter().any(|it| it.2 == owner);
            let ready = waiting.iter().position(|it| self.owner_type(it.1, it.2).is_none_or(|to| !waits(to, it.2)));
            let Some((statement, declaration, id)) = ready.map(|at| waiting.remove(at)) else {
                let message = format!("`{}` has no root: its owners belong to one another", first.name.text);
                let help = "take `in` off one of them; only a domain's own kind can be its owner again";
                self.error(statement, Diagnostic::error(first.name.span, message).help(help));
                return waiting.iter().for_each(|it| self.give_up(it.1, it.2));
            };
            match self.lower(Mode::Constant, statement, |lower| lower.kin(declaration, id)) {
                Some((def, kin)) => self.plant(def, kin),
                None => self.give_up(declaration, id),
            }
        }
        self.inherit_ranges();
        self.note_coarse_rules(statements);
    }

    fn owner_type(&self, declaration: &Declaration, id: TypeId) -> Option<TypeId> {
        let name = declaration.owner()?;
        let column = self.program.ty(id).columns.iter().find(|it| it.name == name.text)?;
        if let Base::Ref { of, .. } = column.ty.base { Some(of) } else { None }
    }

    fn give_up(&mut self, declaration: &Declaration, id: TypeId) {
        self.program.names.broken.insert(declaration.name.text.clone());
        self.program.names.unsettled.insert(id);
    }

    fn plant(&mut self, def: TypeDef, kin: Kin) {
        self.program.types[kin.ty.index()] = def;
        self.shape_hidden_types(&kin);
        let (tree, ty, owner) = (&mut self.program.tree, kin.ty, kin.child.as_ref().map(|it| it.owner));
        tree.places[ty.index()] = Some(tree.kin.len());
        tree.kin.push(kin);
        if let Some(domain) = owner.and_then(|it| tree.kin[tree.places[it.index()]?].domain.as_mut()) {
            domain.kinds.push(ty);
        }
    }
}

impl Lower<'_> {
    fn budget(&mut self, units: &crate::syntax::ast::Expr) -> Checked<Word> {
        self.budget_type(units.span)?;
        match self.definite(units, Base::Int, "`budget`")? {
            units @ 0.. => Ok(units),
            _ => refuse(units.span, "a budget cannot be negative", "leave it out to have no limit"),
        }
    }

    fn kin(&mut self, declaration: &Declaration, id: TypeId) -> Checked<(TypeDef, Kin)> {
        let mut def = self.program.ty(id).clone();
        let owner = declaration.owner().map(|name| self.owner_column(&def, id, name, declaration)).transpose()?;
        let above = owner.and_then(|(_, owner)| self.program.tree.get(owner));
        let domain = declaration.is_domain.then(|| self.domain(&mut def, declaration, above)).transpose()?;
        let child = owner.map(|(column, owner)| self.child(&mut def, declaration, column, owner)).transpose()?;
        if def.columns.len() > MAX_COLUMNS {
            let message = format!("`{}` has too many columns with its summary: the limit is {MAX_COLUMNS}", def.name);
            let help = "bounds take five, shares one more than they have variants, and `in` takes two";
            return refuse(declaration.name.span, message, help);
        }
        let [attended, wanted, kept, wake, sleep] = hidden::OF_ALL.map(|suffix| self.hidden(&def, suffix));
        let mut kin =
            Kin { ty: id, root: above.map_or(id, |it| it.root), child, domain, attended, wanted, kept, wake, sleep };
        if let (Some(child), Some(domain)) = (&mut kin.child, &kin.domain) {
            child.forgotten.retain(|&at| at != domain.population && domain.field_at(at).is_none());
        }
        Ok((def, kin))
    }

    fn hidden(&self, def: &TypeDef, suffix: &str) -> TypeId {
        self.program.find(&format!("{}.{suffix}", def.name)).expect("hidden types are declared with their type")
    }

    /// The column after `in`, and the domain that it names.
    fn owner_column(&self, def: &TypeDef, id: TypeId, name: &Name, of: &Declaration) -> Checked<(usize, TypeId)> {
        let at = self.column(def, name)?;
        let (ty, tree) = (def.columns[at].ty, &self.program.tree);
        let owner = match ty.base {
            Base::Ref { of, .. } if of != id && self.program.names.unsettled.contains(&of) => return Err(REPORTED),
            Base::Ref { of: owner, .. } if at > 0 && (tree.domain(owner).is_some() || owner == id && of.is_domain) => {
                owner
            }
            other => {
                let message = format!("`in` needs a column that names a domain, but this is {}", self.describe(other));
                return refuse(name.span, message, "declare the owner with `domain`");
            }
        };
        if def.columns[0].ty.is_interned() {
            let message = format!("`{}` belongs to a domain, so its id must be an int", def.name);
            return refuse(of.columns[0].ty.span, message, "write `id: int`, and put the text in a feature");
        }
        match (ty.optional, of.is_domain) {
            (false, _) if owner == id => {
                let message = format!("`{}` owns its own kind, so one of them must be able to have no owner", def.name);
                refuse(name.span, message, format!("write `{}: {}?`", name.text, def.name))
            }
            (true, false) => {
                let message = format!("a member always has an owner, so `{}` cannot be optional", name.text);
                refuse(name.span, message, "take the `?` off")
            }
            _ => Ok((at, owner)),
        }
    }

    fn child(&mut self, def: &mut TypeDef, declaration: &Declaration, column: usize, owner: TypeId) -> Checked<Child> {
        let seats = if declaration.is_domain { vec![] } else { self.seats(def, declaration, owner)? };
        let mut lasting = vec![column];
        for (_, option) in &declaration.options {
            let TypeOption::Remember(names) = option else { continue };
            for name in names {
                let features = def.columns[1..def.shown()].iter().map(|it| &*it.name);
                let Some(at) = features.clone().position(|it| it == name.text) else {
                    let message = format!("`{}` has no feature `{}` to remember", def.name, name.text);
                    return refuse(name.span, message, nearest_or_all(&name.text, "its features", features));
                };
                lasting.push(at + 1);
            }
        }
        let forgotten = (1..def.shown()).filter(|at| !lasting.contains(at) && !seats.contains(&Some(*at))).collect();
        let awake = def.columns.len();
        def.columns.extend([hidden_column(".awake".into(), Ty::BOOL, 1), hidden_column(".mark".into(), Ty::INT, 0)]);
        Ok(Child { owner, column, awake, mark: awake + 1, seats, forgotten, stored: self.hidden(def, "stored") })
    }

    /// The column of a member that adds to each of its owner's fields.
    fn seats(&mut self, def: &TypeDef, declaration: &Declaration, owner: TypeId) -> Checked<Vec<Option<usize>>> {
        let (fields, above) =
            (self.program.tree.domain(owner).map_or(&[][..], |it| &it.fields), self.program.ty(owner));
        self.each(fields, |this, field| {
            let Some(at) = def.columns.iter().position(|it| it.name == field.name) else { return Ok(None) };
            let wanted = fields::member_base(field, above);
            if def.columns[at].ty.base == wanted {
                return Ok(Some(at));
            }
            let (name, wanted) = (&field.name, this.describe(wanted));
            let message = format!("`{name}` adds to the summary of `{}`, where it is {wanted}", above.name);
            refuse(declaration.columns[at].ty.span, message, format!("make it {wanted}, or give it another name"))
        })
    }
}
