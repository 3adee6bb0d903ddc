//! Literals, names and operators.

use super::convert::as_constant;
use super::{Checked, Lower, Mode, REPORTED, constant, refusal, refuse, too_deep};
use crate::check::names::Item;
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_DEPTH;
use crate::program::{Expr, Node};
use crate::source::Span;
use crate::suggest::{did_you_mean, listed, nearest_or_all};
use crate::syntax::ast::{self, ExprKind, Infix};
use crate::value::scalar::Op;
use crate::value::{Base, ESCHATON, EnumId, NONE, Ty, Word, word};

impl Lower<'_> {
    /// Lowers an expression. `hint` is the type that its place wants, which tells shared variants apart.
    pub fn expr(&mut self, expr: &ast::Expr, hint: Option<Base>) -> Checked<Expr> {
        self.charge(1)?;
        if self.depth == MAX_DEPTH {
            return Err(too_deep(self.statement));
        }
        self.depth += 1;
        let lowered = self.expr_kind(expr, hint);
        self.depth -= 1;
        lowered
    }

    /// Lowers an expression for a place that needs one type.
    pub fn typed(&mut self, expr: &ast::Expr, base: Base, place: &str) -> Checked<Expr> {
        let lowered = self.expr(expr, Some(base))?;
        self.coerce(lowered, base, || place.into())
    }

    fn expr_kind(&mut self, expr: &ast::Expr, hint: Option<Base>) -> Checked<Expr> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Number(digits) => number(digits, span),
            ExprKind::Duration(digits, unit) => self.duration(digits, unit, span),
            ExprKind::Text(text) => Ok(constant(self.program.vocabulary.texts.intern_pinned(text), Base::Text, span)),
            ExprKind::Template(pieces) => {
                let pieces = self.each(pieces, |this, piece| this.expr(piece, None))?;
                Ok(self.apply(Op::Concat, pieces, Base::Text, span))
            }
            ExprKind::Bool(truth) => Ok(constant((*truth).into(), Base::Bool, span)),
            ExprKind::None => Ok(constant(NONE, Base::Nothing, span)),
            ExprKind::Eschaton => Ok(constant(ESCHATON, Base::Int, span)),
            ExprKind::Now => self.needs_world("`now`", span).map(|()| now(span)),
            ExprKind::Variable(name) => self.variable(name, hint, span),
            ExprKind::Capital(name) | ExprKind::Parameter(name) => self.named_value(name, hint, span),
            ExprKind::Group(items) if items.len() == 1 => self.expr(&items[0], hint),
            ExprKind::Prefix(op, operand) => self.prefix(*op, operand, span),
            ExprKind::Infix(Infix::Strict(op), operands) => {
                self.mind_bare_date(*op, operands, span);
                self.infix(*op, operands, span)
            }
            ExprKind::Infix(Infix::Otherwise, operands) => self.otherwise(operands, hint, span),
            ExprKind::Infix(op, operands) => self.logical(*op, operands, span),
            ExprKind::If(parts) => self.conditional(parts, hint, span),
            ExprKind::Field(owner, field) => self.field(owner, field, span),
            ExprKind::Lookup(name, keys) => self.lookup(name, keys, None, span),
            ExprKind::Index(both) => self.share_count(both, span),
            ExprKind::Bounds(_) => {
                refuse(span, "a range is not a value", "only a domain's `bounds` take one; to test, write `x in a..=b`")
            }
            ExprKind::Call(name, args) => self.call(name, args, hint, span),
            ExprKind::Aggregate(name, args, body) => self.aggregate(name, args, body, span),
            ExprKind::Group(_) => {
                refuse(span, "a tuple is not a value", "only `assign` takes tuples; a list is `[a, b]`")
            }
            ExprKind::Per(_) => refuse(span, "only `chance` takes `per`", "divide by the period instead"),
            ExprKind::Wildcard => {
                refuse(span, "`_` has no value", "it matches anything in an atom; here, give a value")
            }
            ExprKind::New(name) => {
                let help = format!("write `start Person(new {}, ...)` among a rule's heads", name.text);
                refuse(span, "`new` can only give the id of an existent that is being started", help)
            }
        }
    }

    /// Refuses in a constant what only a running world can answer.
    pub(super) fn needs_world(&self, what: &str, span: Span) -> Checked<()> {
        if self.mode == Mode::Constant {
            let help = "use literals, constants and operators; a `fn` can name what is not constant";
            return refuse(span, format!("this must be constant, so it cannot use {what}"), help);
        }
        Ok(())
    }

    pub(super) fn named_value(&mut self, name: &str, hint: Option<Base>, span: Span) -> Checked<Expr> {
        if name.starts_with('$') {
            return self.parameter(name, hint, span);
        }
        let names = &self.program.names;
        let variants = names.variants.get(name).map_or(&[][..], Vec::as_slice);
        let variant = |&(of, word): &(EnumId, Word)| Ok(constant(word, Base::Enum(of), span));
        if let Some(hinted) = variants.iter().find(|(of, _)| hint == Some(Base::Enum(*of))) {
            return variant(hinted);
        }
        if let Some(value) = names.constants.get(name) {
            return self.copy(value.clone().ok_or(REPORTED)?, span);
        }
        let enums = &self.program.vocabulary.enums;
        let help = match (variants, names.items.get(name), hint) {
            _ if names.broken.contains(name) => return Err(REPORTED),
            ([only], ..) => return variant(only),
            ([_, ..], ..) if self.is_uncalled => return Err(REPORTED),
            ([first, ..], ..) => {
                let owners = listed(variants.iter().map(|(of, _)| &*enums[of.0 as usize].name));
                let help = format!("write `{}.{name}`", enums[first.0.0 as usize].name);
                return refuse(span, format!("`{name}` is a variant of several enums: {owners}"), help);
            }
            (_, Some(Item::Enum(_)), _) => format!("`{name}` is an enum: `x in {name}` gives each of its variants"),
            (_, Some(_), _) => format!("an atom has parentheses, as in `{name}(...)`, and a lookup is `{name}[...]`"),
            (_, _, Some(Base::Enum(of))) => {
                nearest_or_all(name, "the variants", enums[of.0 as usize].variants.iter().map(String::as_str))
            }
            _ => did_you_mean(name, names.constants.keys().chain(names.variants.keys()).map(String::as_str))
                .unwrap_or_else(|| "a variable does not start with a capital letter, and a text needs quotes".into()),
        };
        refuse(span, format!("there is no constant or variant `{name}`"), help)
    }

    /// The variant of several enums that an expression names, itself or through a parameter.
    pub(super) fn shared_variant<'e>(&'e self, expr: &'e ast::Expr) -> Option<&'e str> {
        let names = &self.program.names;
        match &expr.kind {
            ExprKind::Capital(name) => names.variants.get(name).filter(|owners| owners.len() > 1).map(|_| &**name),
            ExprKind::Parameter(name) => self.may_be_variant(name).then_some(name),
            ExprKind::Variable(name) => self.scope.find(name)?.variant.as_deref(),
            _ => None,
        }
    }

    /// Whether an expression has a type only if it is given a hint.
    pub(super) fn is_ambiguous(&self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ExprKind::Group(items) => items.iter().all(|item| self.is_ambiguous(item)),
            ExprKind::Parameter(name) if self.is_given_text(name) => true,
            ExprKind::If(parts) => parts[1..].iter().all(|part| self.is_ambiguous(part)),
            _ => self.shared_variant(expr).is_some(),
        }
    }

    /// Lowers expressions that will share a type, each giving the others a hint.
    pub(super) fn siblings(&mut self, exprs: &[ast::Expr], mut hint: Option<Base>) -> Checked<Vec<Expr>> {
        let mut order: Vec<usize> = (0..exprs.len()).collect();
        order.sort_by_key(|&at| self.is_ambiguous(&exprs[at]));
        let mut lowered = self.each(order, |this, at| {
            let expr = this.expr(&exprs[at], hint)?;
            hint = hint_from(&expr).or(hint);
            Ok((at, expr))
        })?;
        lowered.sort_by_key(|&(at, _)| at);
        Ok(lowered.into_iter().map(|(_, expr)| expr).collect())
    }

    fn prefix(&mut self, op: Op, operand: &ast::Expr, span: Span) -> Checked<Expr> {
        let (operands, base) = match (op, &operand.kind) {
            // The smallest int has no positive twin.
            (Op::Neg, ExprKind::Number(digits)) => return number(&format!("-{digits}"), span),
            (Op::Neg, _) => {
                let operand = self.expr(operand, None)?;
                self.numbers(vec![operand], "`-`")?
            }
            _ => (vec![self.typed(operand, Base::Bool, "`!`")?], Base::Bool),
        };
        Ok(self.apply(op, operands, base, span))
    }

    fn infix(&mut self, op: Op, operands: &[ast::Expr; 2], span: Span) -> Checked<Expr> {
        let operands = self.siblings(operands, None)?;
        let (operands, base) = match op {
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem => self.numbers(operands, "arithmetic")?,
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge => return self.compare(op, operands, span),
            _ => (self.all_of(operands, Base::Int, "an operator on bits")?, Base::Int),
        };
        Ok(self.apply(op, operands, base, span))
    }

    pub(super) fn compare(&self, op: Op, mut operands: Vec<Expr>, span: Span) -> Checked<Expr> {
        if operands.iter().any(|operand| operand.ty.base == Base::Float) {
            operands = operands.into_iter().map(|operand| self.below_eschaton(operand)).collect();
        }
        Ok(self.apply(op, self.alike(operands, "values that are compared")?.0, Base::Bool, span))
    }

    /// `eschaton` has no float, so it is compared with one as the greatest int.
    fn below_eschaton(&self, value: Expr) -> Expr {
        let is_read = matches!(value.node, Node::Var(_) | Node::Const(_) | Node::Feature(..) | Node::Lookup { .. });
        if value.ty.base != Base::Int || !is_read {
            return value;
        }
        let span = value.span;
        self.apply(Op::Min, vec![value, constant(ESCHATON - 1, Base::Int, span)], Base::Int, span)
    }

    /// Lowers an expression in a place where only a constant will do.
    pub fn constant_expr(&mut self, expr: &ast::Expr, hint: Option<Base>) -> Checked<Expr> {
        let mode = std::mem::replace(&mut self.mode, Mode::Constant);
        let (lowered, _) = self.capture(|this| this.expr(expr, hint));
        self.mode = mode;
        lowered
    }

    /// The word of a constant of one type. It may be `none`.
    pub fn constant_word(&mut self, expr: &ast::Expr, base: Base, place: &str) -> Checked<Word> {
        let lowered = self.constant_expr(expr, Some(base))?;
        self.evaluated(&self.coerce(lowered, base, || place.into())?)
    }

    /// The same where `none` will not do.
    pub fn definite(&mut self, expr: &ast::Expr, base: Base, place: &str) -> Checked<Word> {
        match self.constant_word(expr, base, place)? {
            NONE => refuse(expr.span, format!("{place} cannot be `none`"), "give it a value"),
            word => Ok(word),
        }
    }

    /// The word of an expression that has been folded, or else why it could not be.
    pub fn evaluated(&self, expr: &Expr) -> Checked<Word> {
        let mut first_fault = None;
        expr.walk(&mut |part| {
            if let (None, Node::Apply(op, operands)) = (&first_fault, &part.node) {
                first_fault = self.fold(*op, operands).and_then(Result::err).map(|fault| (part.span, fault));
            }
        });
        as_constant(expr).ok_or_else(|| match first_fault {
            Some((span, fault)) => {
                let error = Diagnostic { help: fault.help.map(Into::into), ..Diagnostic::error(span, fault.message) };
                super::Refusal(Some(Box::new(error)))
            }
            None => refusal(expr.span, "this must be constant", "it cannot depend on a variable or on the seed"),
        })
    }
}

pub(super) fn now(span: Span) -> Expr {
    Expr { node: Node::Now, ty: Ty::INT, span }
}

pub(super) fn hint_from(expr: &Expr) -> Option<Base> {
    Some(expr.ty.base).filter(|base| matches!(base, Base::Enum(_)))
}

fn number(digits: &str, span: Span) -> Checked<Expr> {
    if digits.contains(['.', 'e', 'E']) {
        let float = digits.parse().ok().filter(|float: &f64| float.is_finite());
        let float =
            float.ok_or_else(|| refusal(span, "this number is too large for a float", "the limit is 1.7e308"))?;
        return Ok(constant(word::from_float(float), Base::Float, span));
    }
    match digits.parse().ok().and_then(word::from_int) {
        Some(word) => Ok(constant(word, Base::Int, span)),
        None => refuse(span, "this number does not fit in an int", "add `.0` to make it a float"),
    }
}
