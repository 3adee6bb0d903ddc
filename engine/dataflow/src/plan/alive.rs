//! Finds the references that are sure to name a living existent, or to be `none`. Their features can be read from the
//! state alone, so that a view which does not read history does not grow with it.

use hashbrown::{HashMap, HashSet};
use whilom_query::program::{Arg, Atom, Cond, Derivation, Expr, Fold, Kind, Node, Program, Read, VarId};
use whilom_query::value::{Base, NONE, TypeId};

use super::clauses;

/// Variables that are known to be alive, each with its existent.
pub type Known = HashSet<(VarId, TypeId)>;

/// What is known of every view's columns.
pub struct Alive<'a> {
    program: &'a Program,
    columns: HashMap<TypeId, Vec<(usize, TypeId)>>,
}

impl<'a> Alive<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut alive = Alive { program, columns: HashMap::new() };
        for derivation in &program.derivations {
            let Derivation::Views { views, .. } = derivation else { continue };
            // A recursion starts from no rows, of which everything is true: assume all, and drop what a clause breaks.
            alive.columns.extend(views.iter().map(|&view| (view, references(program, view))));
            while views.iter().any(|&view| alive.narrow(view)) {}
        }
        alive
    }

    /// Drops the columns that some clause does not keep alive, and says whether there were any.
    fn narrow(&mut self, view: TypeId) -> bool {
        let mut columns = self.columns[&view].clone();
        for clause in clauses(self.program, view) {
            let known = self.after(&clause.body, &Known::new());
            columns.retain(|&(column, of)| known.contains(&(clause.outputs[column], of)));
        }
        self.columns.insert(view, columns.clone()).is_some_and(|before| before != columns)
    }

    fn after(&self, body: &[Cond], before: &Known) -> Known {
        let mut known = before.clone();
        body.iter().for_each(|cond| self.learn(cond, &mut known));
        known
    }

    /// Adds what holds to the right of a condition.
    pub fn learn(&self, cond: &Cond, known: &mut Known) {
        match cond {
            Cond::Atom(atom) if matches!(atom.read, Read::State) => {
                for (column, of) in self.living_columns(atom) {
                    let var = match &atom.args[column] {
                        Arg::Any => None,
                        Arg::Bind(var) => Some(*var),
                        Arg::Is(expr) => expr.as_var(),
                    };
                    known.extend(var.map(|var| (var, of)));
                }
            }
            Cond::Bind(var, expr) => {
                if let Base::Ref { of, .. } = expr.ty.base
                    && is_alive(expr, of, known)
                {
                    known.insert((*var, of));
                }
            }
            Cond::Any { branches, .. } => {
                let each = branches.iter().map(|branch| self.after(branch, known));
                *known = each.reduce(|a, b| &a & &b).unwrap_or_default();
            }
            Cond::Aggregate(aggregate) if matches!(aggregate.fold, Fold::Min | Fold::Max) => {
                let inside = self.after(&aggregate.body, known);
                let folded = inside.iter().filter(|(var, _)| Some(*var) == aggregate.value);
                known.extend(folded.map(|&(_, of)| (aggregate.out, of)));
            }
            Cond::Choice(choice) => *known = self.after(&choice.body, known),
            _ => {}
        }
    }

    fn living_columns(&self, atom: &Atom) -> Vec<(usize, TypeId)> {
        let def = self.program.ty(atom.ty);
        match def.kind {
            Kind::Existent => vec![(0, atom.ty)],
            Kind::View(_) => self.columns.get(&atom.ty).cloned().unwrap_or_default(),
            _ => def.participants().collect(),
        }
    }
}

/// Whether an expression is sure to give a living existent or `none`.
pub fn is_alive(expr: &Expr, of: TypeId, known: &Known) -> bool {
    match &expr.node {
        Node::Var(var) => known.contains(&(*var, of)),
        Node::Const(word) => *word == NONE,
        Node::Otherwise(either) => either.iter().all(|expr| is_alive(expr, of, known)),
        Node::If(parts) => parts[1..].iter().all(|expr| is_alive(expr, of, known)),
        _ => false,
    }
}

fn references(program: &Program, view: TypeId) -> Vec<(usize, TypeId)> {
    let columns = program.ty(view).columns.iter().enumerate();
    columns
        .filter_map(|(at, column)| if let Base::Ref { of, .. } = column.ty.base { Some((at, of)) } else { None })
        .collect()
}
