//! A checked program. Names are resolved, `def` and `fn` are expanded, constants are folded and conversions are
//! explicit, so whatever reads it needs no knowledge of the syntax.

mod body;
mod expr;
mod load;
mod look;
mod pattern;
mod rule;
mod tree;
mod types;
mod witness;

pub use body::*;
pub use expr::*;
pub use load::*;
pub use look::*;
pub use pattern::*;
pub use rule::*;
pub use tree::*;
pub use types::*;
pub use witness::*;

use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};
use crate::value::{Base, Ty, TypeId, Vocabulary};

/// All that a world declares.
#[derive(Debug, Default)]
pub struct Program {
    /// Every file that was read, includes too.
    pub sources: Sources,
    /// Texts, enums and the calendar.
    pub vocabulary: Vocabulary,
    /// By [`TypeId`]. Adding a source after the others leaves the ids of types, enums, rules and patterns as they were.
    pub types: Vec<TypeDef>,
    /// Facts, `initially` rules and ordinary rules, in the program's order.
    pub rules: Vec<Rule>,
    /// The order of work in a tick. It has each ordinary rule, and each step of each type that rules can change, once.
    pub schedule: Vec<Task>,
    /// The `never` statements.
    pub invariants: Vec<Invariant>,
    /// The patterns, in the program's order.
    pub patterns: Vec<Pattern>,
    /// The `tell` statements, in the program's order.
    pub tellings: Vec<Telling>,
    /// What the `show` statements say.
    pub shown: Shown,
    /// Every view and pattern, each after the views and patterns that it reads.
    pub derivations: Vec<Derivation>,
    /// The `load` statements.
    pub loads: Vec<Load>,
    /// The `extern fn` statements.
    pub externs: Vec<Extern>,
    /// The domains and their children.
    pub tree: Tree,
    /// What `check` warns of.
    pub warnings: Vec<Diagnostic>,
    /// What its names stand for, which queries and inputs need too.
    pub(crate) names: crate::check::Names,
}

impl Program {
    /// A type's definition.
    pub fn ty(&self, id: TypeId) -> &TypeDef {
        &self.types[id.index()]
    }

    /// Every type's id, in order.
    pub fn type_ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.types.len() as u32).map(TypeId)
    }

    /// A value's type as a program writes it, such as `Person?`.
    pub fn type_name(&self, ty: Ty) -> String {
        let name = match ty.base {
            Base::Int => "int",
            Base::Float => "float",
            Base::Text => "text",
            Base::Bool => "bool",
            Base::Enum(id) => &self.vocabulary.enums[id.0 as usize].name,
            Base::Ref { of, .. } => &self.ty(of).name,
            Base::Nothing => return "none".into(),
        };
        format!("{name}{}", if ty.optional { "?" } else { "" })
    }

    /// The type with this name.
    pub fn find(&self, name: &str) -> Option<TypeId> {
        self.type_ids().find(|&id| self.ty(id).name == name)
    }
}

/// Something that is computed from a tick's changes once its rules are done.
#[derive(Clone, Debug)]
pub enum Derivation {
    /// One view, or several that read one another.
    Views {
        /// The views.
        views: Vec<TypeId>,
        /// Whether any reads itself or another of them. It then does so as state, through plain atoms (in `or` too) or
        /// through the body of a `min` or `max`.
        recursive: bool,
    },
    /// An index into [`Program::patterns`].
    Pattern(usize),
}

/// A function that the host supplies.
#[derive(Clone, Debug)]
pub struct Extern {
    /// Its name.
    pub name: String,
    /// The types of its arguments.
    pub parameters: Vec<Ty>,
    /// The type of its answers.
    pub result: Ty,
}

/// `never "message" when body;`
#[derive(Clone, Debug)]
pub struct Invariant {
    /// Its outputs are the named variables, and then the message.
    pub clause: Clause,
}

/// A checked query.
#[derive(Clone, Debug)]
pub struct Query {
    /// The program's sources, and then the query's own text.
    pub sources: Sources,
    /// Its outputs are the columns, which take their variables' names. With none, the answer is `holds`.
    pub clause: Clause,
    /// Variables that the body binds to the `order by` expressions, and whether each is `desc`.
    pub order: Vec<(VarId, bool)>,
    /// The most rows to give.
    pub limit: Option<usize>,
    /// What looks like a slip.
    pub warnings: Vec<Diagnostic>,
}

/// A body with its variables and what it gives.
#[derive(Clone, Debug, Default)]
pub struct Clause {
    /// By [`VarId`].
    pub vars: Vec<Var>,
    /// The conditions.
    pub body: Body,
    /// Variables that are bound at the end of the body. One may stand twice.
    pub outputs: Vec<VarId>,
    /// The statement.
    pub span: Span,
}
