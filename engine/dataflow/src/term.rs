//! Expressions that read nothing but their row. The planner has turned each read of state into a join.

use smallvec::SmallVec;
use whilom_query::program::{Demand, Program};
use whilom_query::value::scalar::{self, Fault, Op};
use whilom_query::value::word::GAP;
use whilom_query::value::{Base, NONE, Tick, Ty, TypeId, Word, random};

use crate::reducer::Status;

/// A variable of a clause while it is planned, and a slot of a row once it is in a pipeline.
pub type Var = usize;

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub form: Form,
    pub args: Vec<Term>,
}

/// What a term does with its arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Const(Word),
    Var(Var),
    Now,
    /// With the types of the operands.
    Apply(Op, Vec<Ty>),
    If,
    And,
    Or,
    Otherwise,
    Noise(Vec<Ty>),
    Require(Demand, String),
    /// What a lookup gives. Its arguments are whether a row was found, that row's value, and the keys.
    Fetched(Missing),
    /// Its argument, or `none` if that fails.
    Try,
    /// Whether its argument fails.
    Fails,
    /// True, unless its argument is the [`Status`] of an aggregate that failed.
    Check,
}

/// What a lookup does when it finds no row and no key is `none`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Missing {
    Gives(Word),
    /// It fails, since this existent has never started.
    Unstarted(TypeId),
}

/// All that a term can read.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub program: &'a Program,
    pub seed: u64,
    pub slots: &'a [Word],
    pub now: Tick,
}

/// The fault is boxed so that a result fits in registers.
pub type Outcome<T = Word> = Result<T, Box<Fault>>;

impl Term {
    pub fn new(form: Form, args: impl IntoIterator<Item = Term>) -> Term {
        Term { form, args: args.into_iter().collect() }
    }

    pub fn var(var: Var) -> Term {
        Term::new(Form::Var(var), [])
    }

    pub fn constant(word: Word) -> Term {
        Term::new(Form::Const(word), [])
    }

    /// An operator on two ints, or `==` or `!=` on any two words.
    pub fn binary(op: Op, a: Term, b: Term) -> Term {
        Term::new(Form::Apply(op, vec![Ty::INT; 2]), [a, b])
    }

    pub fn as_var(&self) -> Option<Var> {
        if let Form::Var(var) = self.form { Some(var) } else { None }
    }

    pub fn vars(&self) -> Vec<Var> {
        self.as_var().into_iter().chain(self.args.iter().flat_map(Term::vars)).collect()
    }

    /// Replaces each variable.
    pub fn substitute(&self, by: &dyn Fn(Var) -> Term) -> Term {
        self.as_var().map_or_else(|| Term::new(self.form.clone(), self.args.iter().map(|arg| arg.substitute(by))), by)
    }

    pub fn reads_now(&self) -> bool {
        self.form == Form::Now || self.args.iter().any(Term::reads_now)
    }

    pub fn can_fail(&self) -> bool {
        use Op::*;
        match &self.form {
            Form::Try | Form::Fails => false,
            Form::Require(..) | Form::Check | Form::Fetched(Missing::Unstarted(_)) => true,
            Form::Apply(Within { .. }, types) if types.len() > 3 => true,
            Form::Apply(Eq | Ne | Lt | Le | Gt | Ge | Not | Min | Max | Len | Contains | StartsWith, _)
            | Form::Apply(Within { .. }, _) => self.args.iter().any(Term::can_fail),
            Form::Apply(..) => true,
            _ => self.args.iter().any(Term::can_fail),
        }
    }

    /// Whether it can fail on ordinary values, as a division can. Overflow does not count.
    pub fn is_risky(&self) -> bool {
        let here = match &self.form {
            Form::Try | Form::Fails => return false,
            Form::Apply(Op::Div | Op::Rem | Op::Shl | Op::Shr, _) => !matches!(self.args[1].form, Form::Const(1..)),
            Form::Apply(Op::Sqrt | Op::Ln | Op::Pow | Op::Exp | Op::Tick, _) => true,
            _ => false,
        };
        here || self.args.iter().any(Term::is_risky)
    }

    /// The same term, giving `none` where it would fail.
    pub fn or_none(self) -> Term {
        if self.can_fail() { Term::new(Form::Try, [self]) } else { self }
    }

    #[inline]
    pub fn eval(&self, scope: &Scope) -> Outcome {
        match self.form {
            Form::Const(word) => Ok(word),
            Form::Var(slot) => Ok(scope.slots[slot]),
            _ => self.compute(scope),
        }
    }

    fn compute(&self, scope: &Scope) -> Outcome {
        let arg = |at: usize| self.args[at].eval(scope);
        Ok(match &self.form {
            Form::Const(_) | Form::Var(_) => self.eval(scope)?,
            Form::Now => scope.now,
            Form::Apply(op, types) if types.len() == 2 => {
                let (a, b) = (arg(0)?, arg(1)?);
                quick(*op, types[0], a, b).map_or_else(|| apply(*op, &[a, b], types, scope), Ok)?
            }
            Form::Apply(op, types) => apply(*op, &all(&self.args, scope)?, types, scope)?,
            Form::If => arg(if arg(0)? == 1 { 1 } else { 2 })?,
            Form::And | Form::Or | Form::Otherwise => match (&self.form, arg(0)?) {
                (Form::And, 1) | (Form::Or, 0) | (Form::Otherwise, NONE) => arg(1)?,
                (_, decided) => decided,
            },
            Form::Noise(types) => noise(&all(&self.args, scope)?, types, scope),
            Form::Require(demand, message) => {
                Some(arg(0)?).filter(|&word| demand.met_by(word)).ok_or_else(|| Fault::new(message))?
            }
            Form::Fetched(missing) => fetched(&all(&self.args, scope)?, *missing, scope.program)?,
            Form::Try => arg(0).unwrap_or(NONE),
            Form::Fails => arg(0).is_err().into(),
            Form::Check => Status::check(arg(0)?).map(|()| 1)?,
        })
    }
}

fn all(terms: &[Term], scope: &Scope) -> Outcome<SmallVec<[Word; 4]>> {
    terms.iter().map(|term| term.eval(scope)).collect()
}

/// The commonest operators, on words that need no special care.
#[inline]
fn quick(op: Op, ty: Ty, a: Word, b: Word) -> Option<Word> {
    let small = |word: Word| word.unsigned_abs() < GAP as u64 / 2;
    Some(match op {
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        _ if ty.base != Base::Int || !small(a) || !small(b) => return None,
        Op::Lt => (a < b).into(),
        Op::Le => (a <= b).into(),
        Op::Gt => (a > b).into(),
        Op::Ge => (a >= b).into(),
        Op::Add => a + b,
        Op::Sub => a - b,
        _ => return None,
    })
}

fn apply(op: Op, operands: &[Word], types: &[Ty], scope: &Scope) -> Outcome {
    let vocabulary = &scope.program.vocabulary;
    let word = scalar::apply(op, operands, types, vocabulary)?;
    if matches!(op, Op::Concat | Op::Text | Op::Lower | Op::Upper | Op::Date) {
        vocabulary.texts.pin([word]);
    }
    Ok(word)
}

fn noise(words: &[Word], types: &[Ty], scope: &Scope) -> Word {
    if words.contains(&NONE) {
        return NONE;
    }
    let stable = words.iter().zip(types).map(|(&word, &ty)| scope.program.vocabulary.stable(ty, word));
    whilom_query::value::word::from_float(random::unit(stable.fold(random::noise_start(scope.seed), random::absorb)))
}

fn fetched(words: &[Word], missing: Missing, program: &Program) -> Result<Word, Fault> {
    let (found, value, keys) = (words[0], words[1], &words[2..]);
    match missing {
        _ if found == 1 => Ok(value),
        _ if keys.contains(&NONE) => Ok(NONE),
        Missing::Gives(default) => Ok(default),
        Missing::Unstarted(ty) => {
            let existent = program.ty(ty);
            let id = program.vocabulary.quote(existent.columns[0].ty, keys[0]);
            Err(Fault::new(format!("`{}` {id} is read, and it has never started", existent.name)))
        }
    }
}
