//! Which types stand for which, and operators with their operands made alike.

use super::{Checked, Lower, Refusal, refusal};
use crate::limits::MAX_SOURCE_BYTES;
use crate::program::{Demand, Expr, Node};
use crate::source::Span;
use crate::value::scalar::{self, Op};
use crate::value::{Base, NONE, Ty, Word};

pub(in crate::check) fn constant(word: Word, base: Base, span: Span) -> Expr {
    Expr { node: Node::Const(word), ty: Ty { base, optional: word == NONE }, span }
}

pub(super) fn as_constant(expr: &Expr) -> Option<Word> {
    if let Node::Const(word) = expr.node { Some(word) } else { None }
}

/// The base type to which values of both convert, if there is one.
pub(in crate::check) fn unify(a: Base, b: Base) -> Option<Base> {
    let converts = |from, to| {
        matches!(
            (from, to),
            (Base::Nothing, _)
                | (Base::Int, Base::Float | Base::Ref { text: false, .. })
                | (Base::Text, Base::Ref { text: true, .. })
        )
    };
    if a == b || converts(a, b) { Some(b) } else { converts(b, a).then_some(a) }
}

impl Lower<'_> {
    /// The name of a base type, for messages.
    pub fn describe(&self, base: Base) -> String {
        format!("`{}`", self.program.type_name(Ty::of(base)))
    }

    /// Applies an operator to operands that suit it, at once if they are constant.
    pub(super) fn apply(&self, op: Op, operands: Vec<Expr>, base: Base, span: Span) -> Expr {
        if let Some(Ok(word)) = self.fold(op, &operands) {
            if Ty::of(base).is_interned() {
                self.program.vocabulary.texts.pin([word]);
            }
            return constant(word, base, span);
        }
        let optional = !matches!(op, Op::Eq | Op::Ne | Op::Concat) && operands.iter().any(|each| each.ty.optional);
        Expr { node: Node::Apply(op, operands), ty: Ty { base, optional }, span }
    }

    pub(super) fn fold(&self, op: Op, operands: &[Expr]) -> Option<Result<Word, scalar::Fault>> {
        let words: Vec<Word> = operands.iter().map(as_constant).collect::<Option<_>>()?;
        let types: Vec<Ty> = operands.iter().map(|operand| operand.ty).collect();
        let vocabulary = &self.program.vocabulary;
        let texts = words.iter().zip(&types).filter(|&(&word, ty)| ty.is_interned() && word != NONE);
        let bytes = self.folded_bytes.get() + texts.map(|(&word, _)| vocabulary.texts.get(word).len()).sum::<usize>();
        // A short statement can name a long text many times.
        (bytes <= MAX_SOURCE_BYTES).then(|| {
            self.folded_bytes.set(bytes);
            scalar::apply(op, &words, &types, vocabulary)
        })
    }

    /// Gives an expression a base type with which its own unifies, and which is not an int for a float.
    pub(super) fn convert(&self, expr: Expr, base: Base) -> Expr {
        if (expr.ty.base, base) == (Base::Int, Base::Float) {
            let span = expr.span;
            return self.apply(Op::Float, vec![expr], base, span);
        }
        Expr { ty: Ty { base, ..expr.ty }, ..expr }
    }

    /// Converts an expression for a place that needs this type. `place` names it for the error.
    pub fn coerce(&self, expr: Expr, base: Base, place: impl FnOnce() -> String) -> Checked<Expr> {
        if unify(expr.ty.base, base) != Some(base) {
            return Err(self.mismatch(&expr, base, &place()));
        }
        Ok(self.convert(expr, base))
    }

    /// The same for a value that is only compared with a column, where a reference may stand for its id.
    pub(super) fn coerce_key(&self, expr: Expr, base: Base, place: impl FnOnce() -> String) -> Checked<Expr> {
        if matches!(expr.ty.base, Base::Ref { .. }) && unify(expr.ty.base, base).is_some() {
            return Ok(self.convert(expr, base));
        }
        self.coerce(expr, base, place)
    }

    pub(super) fn mismatch(&self, expr: &Expr, wanted: Base, place: &str) -> Refusal {
        let (found, needed) = (self.describe(expr.ty.base), self.describe(wanted));
        let help = advice(expr.ty.base, wanted).map_or_else(|| format!("give it a value of type {needed}"), Into::into);
        refusal(expr.span, format!("{place} needs {needed}, but this is {found}"), help)
    }

    /// Converts expressions to one base type. `what` names them for the error.
    pub(super) fn alike(&self, exprs: Vec<Expr>, what: &str) -> Checked<(Vec<Expr>, Base)> {
        let base = self.common_base(&exprs, what)?;
        Ok((exprs.into_iter().map(|expr| self.convert(expr, base)).collect(), base))
    }

    pub(super) fn common_base(&self, exprs: &[Expr], what: &str) -> Checked<Base> {
        exprs.iter().try_fold(Base::Nothing, |base, expr| {
            unify(base, expr.ty.base).ok_or_else(|| {
                let (earlier, this) = (self.describe(base), self.describe(expr.ty.base));
                let help = advice(expr.ty.base, base).unwrap_or("make them the same type");
                refusal(expr.span, format!("{what} must have one type, but here {earlier} meets {this}"), help)
            })
        })
    }

    /// Converts numbers to one base type, for `what`.
    pub(super) fn numbers(&self, exprs: Vec<Expr>, what: &str) -> Checked<(Vec<Expr>, Base)> {
        let base = if exprs.iter().any(|expr| expr.ty.base == Base::Float) { Base::Float } else { Base::Int };
        Ok((self.all_of(exprs, base, what)?, base))
    }

    pub(super) fn all_of(&self, exprs: Vec<Expr>, base: Base, what: &str) -> Checked<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.coerce(expr, base, || what.into())).collect()
    }

    /// Makes an expression fail at run time unless it meets a demand, none of which `none` meets.
    pub fn require(&self, demand: Demand, expr: Expr, message: String) -> Expr {
        let (ty, span) = (Ty::of(expr.ty.base), expr.span);
        Expr { node: Node::Require(demand, Box::new(expr), message), ty, span }
    }
}

fn advice(found: Base, wanted: Base) -> Option<&'static str> {
    Some(match (found, wanted) {
        (Base::Ref { .. }, Base::Ref { .. }) => "references to different types never compare; `.id` gives their ids",
        (Base::Ref { text: false, .. }, Base::Int | Base::Float) | (Base::Ref { text: true, .. }, Base::Text) => {
            "`.id` gives a reference's id, as in `p.id`"
        }
        (Base::Float, Base::Int) => "a float never becomes an int by itself: use `round`, `floor`, `ceil` or `int`",
        (Base::Text, Base::Int | Base::Float) => {
            "a text is no number: `tick(\"1950-06-01\")` reads a date, and texts are joined by insertion, as in \"{a} {b}\""
        }
        (Base::Text, Base::Ref { text: false, .. }) => {
            "give its id, or find it by a feature first, as in `Person(p, name: \"Ada\"), Friend(p, q)`"
        }
        (Base::Text, Base::Enum(_)) => "a variant is written without quotes",
        (Base::Bool, Base::Int | Base::Float) => {
            "join bools with `&&` and `||` (as in `a < b && b < c`), or count one with `if c then 1 else 0`"
        }
        (_, Base::Bool) => "compare it with something, as in `x != 0` or `x != none`; join two tests with a comma",
        (_, Base::Text) => "`text(x)` or \"{x}\" gives a value as it prints",
        _ => return None,
    })
}
