//! Solves tests for the row that a scan gives: `now - t < 30` becomes `t >= now - 30 + 1`.

use super::{Limit, Term};
use crate::program::{Expr, Node, VarId};
use crate::value::scalar::Op;
use crate::value::word::{from_float, to_float};
use crate::value::{Base, ESCHATON, Ty};

/// A variable stands for its definition only up to this many nodes, or a chain of them could double at each link.
const LARGEST_DEFINITION: usize = 32;

/// The limits on one number of the row.
pub(super) struct Bounded {
    pub number: Expr,
    pub lows: Vec<Limit>,
    pub highs: Vec<Limit>,
}

/// What has been learnt from the steps after one scan.
#[derive(Default)]
pub(super) struct Bounds {
    /// Bound before the scan.
    before: Vec<VarId>,
    /// Bound by it.
    row: Vec<VarId>,
    definitions: Vec<(VarId, Expr)>,
    pub equal: Vec<[Expr; 2]>,
    pub bounded: Vec<Bounded>,
}

impl Bounds {
    pub fn new(before: Vec<VarId>, row: Vec<VarId>) -> Bounds {
        Bounds { before, row, ..Bounds::default() }
    }

    pub fn define(&mut self, var: VarId, value: &Expr) {
        let (value, mut nodes) = (self.expanded(value), 0);
        value.walk(&mut |_| nodes += 1);
        if nodes <= LARGEST_DEFINITION {
            self.definitions.push((var, value));
        }
    }

    /// The expression with each variable that is defined after the scan replaced by its definition.
    pub fn expanded(&self, expr: &Expr) -> Expr {
        fn expand(expr: &mut Expr, definitions: &[(VarId, Expr)]) {
            match definitions.iter().find(|(var, _)| expr.as_var() == Some(*var)) {
                Some((_, value)) => expr.node = value.node.clone(),
                None => expr.children_mut().iter_mut().for_each(|child| expand(child, definitions)),
            }
        }
        let mut expr = expr.clone();
        expand(&mut expr, &self.definitions);
        expr
    }

    /// Notes what follows from an expanded test that holds.
    pub fn learn(&mut self, test: &Expr) {
        match &test.node {
            Node::And(sides) => sides.iter().for_each(|side| self.learn(side)),
            Node::Apply(Op::Eq, sides) => self.equate(&sides[0], &sides[1]),
            Node::Apply(op @ (Op::Lt | Op::Le), sides) => self.at_most(&sides[0], &sides[1], *op == Op::Lt),
            Node::Apply(op @ (Op::Gt | Op::Ge), sides) => self.at_most(&sides[1], &sides[0], *op == Op::Gt),
            Node::Apply(Op::Within { inclusive }, operands) => {
                self.at_most(&operands[1], &operands[0], false);
                self.at_most(&operands[0], &operands[2], !inclusive);
            }
            _ => {}
        }
    }

    fn equate(&mut self, a: &Expr, b: &Expr) {
        match [[a, b], [b, a]].into_iter().find(|[row, batch]| self.is_of_row(row) && self.is_of_batch(batch)) {
            Some(sides) => self.equal.push(sides.map(Expr::clone)),
            None if is_number(a) => {
                [false, true].into_iter().for_each(|flip| self.not_positive([(a, flip), (b, !flip)]))
            }
            None => {}
        }
    }

    fn at_most(&mut self, less: &Expr, more: &Expr, is_strict: bool) {
        match &less.node {
            _ if !is_number(less) => {}
            Node::Apply(Op::Abs, it) => self.size_at_most(&[(&it[0], false)], more),
            Node::Apply(Op::Distance, it) => self.size_at_most(&[(&it[0], false), (&it[2], true)], more),
            Node::Apply(Op::Mul, it)
                if is_size(less)
                    && let Some(most) = root(more) =>
            {
                self.size_at_most(&[(&it[0], false)], &most)
            }
            Node::Apply(op, parts) if *op == Op::Max || *op == Op::Add && parts.iter().all(is_size) => {
                parts.iter().for_each(|part| self.at_most(part, more, is_strict));
            }
            _ => {
                let one = Expr { node: Node::Const(1), ty: Ty::INT, span: less.span };
                let gap = (is_strict && less.ty.base == Base::Int).then_some((&one, false));
                self.not_positive([(less, false), (more, true)].into_iter().chain(gap));
            }
        }
    }

    fn size_at_most(&mut self, sum: &[(&Expr, bool)], most: &Expr) {
        for flip in [false, true] {
            self.not_positive(sum.iter().map(|&(it, is_negated)| (it, is_negated != flip)).chain([(most, true)]));
        }
    }

    fn not_positive<'e>(&mut self, sum: impl IntoIterator<Item = (&'e Expr, bool)>) {
        let Some((number, mut rest)) = self.isolate(sum) else { return };
        let at = self.bounded.iter().position(|it| same(&it.number, &number.value)).unwrap_or_else(|| {
            self.bounded.push(Bounded { number: number.value, lows: vec![], highs: vec![] });
            self.bounded.len() - 1
        });
        if number.is_negated {
            self.bounded[at].lows.push(rest);
        } else {
            rest.iter_mut().for_each(|term| term.is_negated = !term.is_negated);
            self.bounded[at].highs.push(rest);
        }
    }

    /// Takes a sum apart, if one of its terms is of the row and the others are of the batch. A part that comes with
    /// `true` is subtracted.
    pub fn isolate<'e>(&self, sum: impl IntoIterator<Item = (&'e Expr, bool)>) -> Option<(Term, Limit)> {
        let (mut parts, mut number, mut rest) = (Vec::from_iter(sum), None, vec![]);
        while let Some((part, is_negated)) = parts.pop() {
            let term = || Term { value: part.clone(), is_negated };
            match &part.node {
                _ if self.is_of_batch(part) => rest.push(term()),
                Node::Apply(op @ (Op::Add | Op::Sub), sides) => {
                    parts.extend([(&sides[0], is_negated), (&sides[1], is_negated != (*op == Op::Sub))]);
                }
                Node::Apply(Op::Neg, it) => parts.push((&it[0], !is_negated)),
                _ if number.is_none() && self.is_of_row(part) => number = Some(term()),
                _ => return None,
            }
        }
        Some((number?, rest))
    }

    fn is_of_batch(&self, expr: &Expr) -> bool {
        expr.reads_only(&self.before)
    }

    fn is_of_row(&self, expr: &Expr) -> bool {
        expr.reads_only(&self.row) && !expr.reads_only(&[])
    }
}

/// Whether it plainly cannot be negative.
fn is_size(expr: &Expr) -> bool {
    match &expr.node {
        Node::Apply(Op::Abs, _) => true,
        Node::Apply(Op::Mul, sides) => same(&sides[0], &sides[1]),
        Node::Apply(Op::Add, sides) => sides.iter().all(is_size),
        _ => false,
    }
}

/// The greatest number whose square is at most this constant or square.
fn root(square: &Expr) -> Option<Expr> {
    let node = match &square.node {
        &Node::Const(word) if word < 0 || word == ESCHATON => return None,
        &Node::Const(word) if square.ty.base == Base::Int => Node::Const(word.isqrt()),
        &Node::Const(word) => Node::Const(from_float(to_float(word).sqrt())),
        Node::Apply(Op::Mul, sides) if is_size(square) => Node::Apply(Op::Abs, sides[..1].into()),
        _ => return None,
    };
    Some(Expr { node, ..square.clone() })
}

fn is_number(expr: &Expr) -> bool {
    matches!(expr.ty.base, Base::Int | Base::Float)
}

/// Whether two expressions plainly have the same value.
pub(super) fn same(a: &Expr, b: &Expr) -> bool {
    let is_same_kind = match (&a.node, &b.node) {
        (Node::Var(a), Node::Var(b)) => a == b,
        (Node::Const(a), Node::Const(b)) => a == b,
        (Node::Now, Node::Now) => true,
        (Node::Apply(a, _), Node::Apply(b, _)) => a == b,
        (Node::Feature(a, of_a, _), Node::Feature(b, of_b, _)) => (a, of_a) == (b, of_b),
        (Node::Lookup { ty: a, column: of_a, .. }, Node::Lookup { ty: b, column: of_b, .. }) => (a, of_a) == (b, of_b),
        _ => false,
    };
    let (left, right) = (a.children(), b.children());
    is_same_kind && left.len() == right.len() && left.iter().zip(right).all(|(a, b)| same(a, b))
}
