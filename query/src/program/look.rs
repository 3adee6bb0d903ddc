//! How a type is drawn: what its `show` statements say, and for the rest what its columns' names and types suggest.

use super::{Column, Constraint, Kind, Program, TypeDef};
use crate::value::{Base, EnumId, TypeId};

/// The part that each column plays in charts, maps and names. A column is given by its position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Look {
    /// The texts that make up an existent's name.
    pub label: Vec<usize>,
    /// A number that grows to the right.
    pub x: Option<usize>,
    /// A number that grows downward.
    pub y: Option<usize>,
    /// The side of the square that begins at `x` and `y`.
    pub size: Option<usize>,
    /// A reference to what it stands on, if it has no `x` and `y`.
    pub on: Option<usize>,
    /// What colours it.
    pub colour: Option<usize>,
    /// A tick of birth, which may be before the existent starts.
    pub born: Option<usize>,
    /// The parents of `child`.
    pub parents: Vec<usize>,
    /// An existent is its own child.
    pub child: Option<usize>,
    /// Whether its first two columns are a couple.
    pub partners: bool,
    /// Whether a click on the map moves it there or, if it is an event, raises it there.
    pub observer: bool,
}

/// What `show` statements have said.
#[derive(Debug, Default)]
pub struct Shown {
    /// Only the roles that were written, for each type that has any.
    pub looks: hashbrown::HashMap<TypeId, Look>,
    /// A variant's position, and its colour as `#rrggbb`.
    pub colours: Vec<(EnumId, usize, String)>,
}

impl Program {
    /// How a type is drawn.
    pub fn look(&self, id: TypeId) -> Look {
        let (def, said) = (self.ty(id), self.shown.looks.get(&id).cloned().unwrap_or_default());
        let columns = &def.columns[..def.shown()];
        let is_number = |base| matches!(base, Base::Int | Base::Float);
        let named = |names: &[&str], fits: &dyn Fn(Base) -> bool| {
            columns.iter().position(|it| names.contains(&&*it.name) && fits(it.ty.base))
        };
        let (x, y) = said.x.or(named(&["x"], &is_number)).zip(said.y.or(named(&["y"], &is_number))).unzip();
        let is_existent = matches!(def.kind, Kind::Existent);
        let child = said.child.or(if is_existent { Some(0) } else { named(&["child"], &|_| true) });
        let parents = if said.parents.is_empty() { parents(def, child) } else { said.parents };
        let an_enum = columns.iter().position(|it| matches!(it.ty.base, Base::Enum(_)));
        let value = matches!(def.kind, Kind::Affinity(_)).then(|| def.columns.len() - 1);
        // In anything but a tile, `size` is likelier to be its weight or its headcount.
        let is_tile = |&at: &usize| match self.tree.domain(id) {
            Some(domain) => domain.population != at,
            None => matches!(def.kind, Kind::Table(_) | Kind::View(_)),
        };
        let is_unchosen = !self.shown.looks.values().any(|look| look.observer);
        Look {
            label: if said.label.is_empty() && is_existent { label(def) } else { said.label },
            x,
            y,
            size: said.size.or(named(&["size"], &is_number).filter(is_tile)).filter(|_| x.is_some()),
            on: said.on,
            colour: said.colour.or(an_enum).or(value),
            born: said.born.or(named(&["born", "birth"], &|base| base == Base::Int)),
            child: child.filter(|_| !parents.is_empty()),
            parents,
            partners: said.partners || matches!(def.kind, Kind::Relation(Constraint::Exclusive)),
            observer: said.observer || is_unchosen && is_existent && matches!(&*def.name, "Observer" | "Player"),
        }
    }
}

/// An existent's text features that are names, or else its first.
fn label(def: &TypeDef) -> Vec<usize> {
    // A domain's `.status` is not someone, and has no name.
    let shown = if def.name.contains('.') { 0 } else { def.shown() };
    let texts = || def.columns[..shown].iter().enumerate().skip(1).filter(|(_, it)| it.ty.base == Base::Text);
    if let Some((at, _)) = texts().find(|(_, it)| it.name == "name") {
        return vec![at];
    }
    let named: Vec<usize> =
        texts().filter(|(_, it)| it.name.ends_with("name") || it.name == "given").map(|(at, _)| at).collect();
    if named.is_empty() { texts().take(1).map(|(at, _)| at).collect() } else { named }
}

fn parents(def: &TypeDef, child: Option<usize>) -> Vec<usize> {
    let Some(child) = child.and_then(|at| def.columns.get(at)) else { return vec![] };
    let is_parent = |it: &Column| matches!(&*it.name, "parent" | "mother" | "father") && it.ty.base == child.ty.base;
    (0..def.shown()).filter(|&at| is_parent(&def.columns[at])).collect()
}
