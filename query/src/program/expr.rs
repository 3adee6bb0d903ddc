//! Expressions. They hold no aggregates: the checker lifts those into conditions.

use crate::source::Span;
use crate::value::scalar::Op;
use crate::value::{Ty, TypeId, Word};

/// A variable's index in its statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VarId(pub u32);

impl VarId {
    /// For indexing tables that have an entry for each variable.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A variable. One place binds it, or one place in each branch of a [`Cond::Any`](super::Cond::Any).
#[derive(Clone, Debug)]
pub struct Var {
    /// As written, for messages. It is empty for one that the checker or planner adds.
    pub name: String,
    /// Its type.
    pub ty: Ty,
}

/// A typed expression. A conversion that keeps the word (id and reference, `T` and `T?`) only changes `ty`.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it computes.
    pub node: Node,
    /// What it gives.
    pub ty: Ty,
    /// Where it was written.
    pub span: Span,
}

/// The kinds of expression.
#[derive(Clone, Debug)]
pub enum Node {
    /// A constant. A text is pinned.
    Const(Word),
    /// A bound variable.
    Var(VarId),
    /// `now`.
    Now,
    /// An operator that evaluates all of its operands.
    Apply(Op, Vec<Expr>),
    /// `if c then a else b`.
    If(Box<[Expr; 3]>),
    /// `a && b`.
    And(Box<[Expr; 2]>),
    /// `a || b`.
    Or(Box<[Expr; 2]>),
    /// `a ?? b`.
    Otherwise(Box<[Expr; 2]>),
    /// `p.mood`, `p.start` or `p.end`. It is `none` if `p` is.
    Feature(TypeId, Feature, Box<Expr>),
    /// `Charge[a, b]` or `Spec[kind].beds`.
    Lookup {
        /// An affinity, or a relation or table with a key.
        ty: TypeId,
        /// One for each of the affinity's keys or of `key(...)`, with the columns' base types.
        keys: Vec<Expr>,
        /// The column to read. A missing row gives its default, or `none` if it has none or a key is `none`.
        column: usize,
    },
    /// A random draw.
    Draw(DrawKind, Draw, Vec<Expr>),
    /// `noise(...)`. It is `none` if an argument is.
    Noise(Vec<Expr>),
    /// A call of an `extern fn`, by its index in [`Program::externs`](super::Program::externs). After its arguments come
    /// the tests of the lazy branches that it stands in: it is `none`, and the host is not asked, unless they all hold.
    Extern(usize, Vec<Expr>),
    /// The value, or an error with this message if it does not meet the demand.
    Require(Demand, Box<Expr>, String),
}

/// What can be read through a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// A column other than the id.
    Column(usize),
    /// The tick at which it started.
    Start,
    /// The tick at which it ended, or `eschaton`.
    End,
}

/// What a draw depends on, beside the seed and the tick.
#[derive(Clone, Debug)]
pub struct Draw {
    /// A hash of the statement's tokens and of the draw's place in it, after expansion.
    pub salt: u64,
    /// The named variables bound to its left, in order.
    pub vars: Vec<VarId>,
    /// Whether it is the same in every tick, as in `refine`.
    pub is_timeless: bool,
}

/// The random functions. Each is `none` if an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawKind {
    /// `chance(p)` or `chance(p per D)`. Its arguments are floats: `p`, then `D` in ticks if there is one.
    Chance,
    /// `roll(lo, hi)`, on ints.
    Roll,
    /// `uniform(lo, hi)`, on floats.
    Uniform,
    /// `normal(mean, sd)`, on floats.
    Normal,
}

/// What [`Node::Require`] asks of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// It is not `none`.
    Some,
    /// It is an int of at least 1, and not `eschaton`.
    Delay,
    /// It is a float that is not negative.
    Rate,
}

impl Demand {
    /// Whether a word meets the demand.
    #[inline]
    pub fn met_by(self, word: Word) -> bool {
        match self {
            Demand::Some => word != crate::value::NONE,
            Demand::Delay => (1..crate::value::ESCHATON).contains(&word),
            Demand::Rate => word >= 0,
        }
    }
}

impl Expr {
    /// The expressions directly inside it.
    pub fn children(&self) -> &[Expr] {
        match &self.node {
            Node::Const(_) | Node::Var(_) | Node::Now => &[],
            Node::Apply(_, all) | Node::Lookup { keys: all, .. } | Node::Draw(_, _, all) | Node::Noise(all) => all,
            Node::Extern(_, all) => all,
            Node::If(all) => &all[..],
            Node::And(all) | Node::Or(all) | Node::Otherwise(all) => &all[..],
            Node::Feature(_, _, one) | Node::Require(_, one, _) => std::slice::from_ref(one),
        }
    }

    /// The expressions directly inside it, to rewrite.
    pub fn children_mut(&mut self) -> &mut [Expr] {
        match &mut self.node {
            Node::Const(_) | Node::Var(_) | Node::Now => &mut [],
            Node::Apply(_, all) | Node::Lookup { keys: all, .. } | Node::Draw(_, _, all) | Node::Noise(all) => all,
            Node::Extern(_, all) => all,
            Node::If(all) => &mut all[..],
            Node::And(all) | Node::Or(all) | Node::Otherwise(all) => &mut all[..],
            Node::Feature(_, _, one) | Node::Require(_, one, _) => std::slice::from_mut(one),
        }
    }

    /// Visits it and everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.children().iter().for_each(|child| child.walk(visit));
    }

    /// Visits each variable that it reads, those of its draws too.
    pub fn each_var(&self, visit: &mut impl FnMut(VarId)) {
        self.walk(&mut |expr| match &expr.node {
            Node::Var(var) => visit(*var),
            Node::Draw(_, draw, _) => draw.vars.iter().for_each(|&var| visit(var)),
            _ => {}
        });
    }

    /// Whether it reads no variables but these.
    pub fn reads_only(&self, vars: &[VarId]) -> bool {
        let mut is_among = true;
        self.each_var(&mut |var| is_among &= vars.contains(&var));
        is_among
    }

    /// The variable that it is, if it is only one.
    pub fn as_var(&self) -> Option<VarId> {
        if let Node::Var(var) = self.node { Some(var) } else { None }
    }
}
