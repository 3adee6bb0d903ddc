//! The part of a body that needs no plan: its first event, and the comparisons that follow it.
//!
//! Most stages are nothing more. Those are matched a row at a time, which on a tick with one event is many times
//! cheaper than setting up a batch. For the others it tells when the plan need not run.

use whilom_query::plan::Layout;
use whilom_query::program::{Arg, Atom, Change, Cond, Expr, Node, Program, Read, VarId};
use whilom_query::value::scalar::Op;
use whilom_query::value::{NONE, Tick, TypeId, Word};

use crate::table::Rows;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Const(Word),
    Now,
    /// A column of the event, or of the plan's solution.
    Found(usize),
    /// A column of the partial match.
    Held(usize),
}

/// A partial match, beside an event or a solution that may extend it.
#[derive(Clone, Copy)]
pub(super) struct Meeting<'a> {
    pub held: &'a [Word],
    pub found: &'a Rows,
    pub row: usize,
    pub now: Tick,
}

impl Values for Meeting<'_> {
    #[inline(always)]
    fn value(&self, operand: Operand) -> Word {
        match operand {
            Operand::Const(word) => word,
            Operand::Now => self.now,
            Operand::Found(column) => self.found.column(column)[self.row],
            Operand::Held(column) => self.held[column],
        }
    }
}

/// Whatever has a value for each operand.
pub(super) trait Values {
    fn value(&self, operand: Operand) -> Word;

    /// Writes as many of the operands' values as there is room for.
    #[inline]
    fn fill(&self, words: &mut [Word], operands: &[Operand]) {
        words.iter_mut().zip(operands).for_each(|(word, &operand)| *word = self.value(operand));
    }

    #[inline]
    fn passes(&self, checks: &[Check]) -> bool {
        checks.iter().all(|check| match *check {
            // Nearly every check is this, and a call would cost more than it does.
            Check::Compare(op, a, b) => compare(op, self.value(a), self.value(b)) == Some(true),
            _ => self.truth(check) == Some(true),
        })
    }

    fn truth(&self, check: &Check) -> Option<bool> {
        match check {
            Check::Compare(op, a, b) => compare(*op, self.value(*a), self.value(*b)),
            Check::Overlaps(column, mask) => Some(self.value(Operand::Found(*column)) as u64 & mask != 0),
            Check::Lazy(decides, sides) => match self.truth(&sides[0])? {
                left if left == *decides => Some(left),
                _ => self.truth(&sides[1]),
            },
        }
    }
}

#[inline(always)]
fn compare(op: Op, a: Word, b: Word) -> Option<bool> {
    match op {
        Op::Eq => Some(a == b),
        Op::Ne => Some(a != b),
        _ if a == NONE || b == NONE => None,
        Op::Lt => Some(a < b),
        Op::Le => Some(a <= b),
        Op::Gt => Some(a > b),
        _ => Some(a >= b),
    }
}

/// A test that cannot fail.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Check {
    Compare(Op, Operand, Operand),
    /// Whether an update changed one of these columns.
    Overlaps(usize, u64),
    /// `||` or `&&`, with the value of the left side that decides.
    Lazy(bool, Box<[Check; 2]>),
}

impl Check {
    /// The column, and the least and greatest word that pass, if that is all there is to it.
    fn as_range(&self) -> Option<(usize, Word, Word)> {
        let Check::Compare(op, Operand::Found(column), Operand::Const(word)) = *self else { return None };
        let (low, high) = match op {
            Op::Eq => (word, word),
            _ if word == NONE => return None,
            Op::Lt => (NONE + 1, word - 1),
            Op::Le => (NONE + 1, word),
            Op::Gt => (word.checked_add(1)?, Word::MAX),
            Op::Ge => (word, Word::MAX),
            _ => return None,
        };
        Some((column, low, high))
    }

    fn reads_partial(&self) -> bool {
        match self {
            Check::Compare(_, a, b) => matches!(a, Operand::Held(_)) || matches!(b, Operand::Held(_)),
            Check::Overlaps(..) => false,
            Check::Lazy(_, sides) => sides.iter().any(Check::reads_partial),
        }
    }
}

/// Puts in `chosen` the positions of the events that pass some tests of the event alone.
///
/// Nearly always the first test sets a column against a constant. That is one loop over the column, with no branch.
pub(super) fn choose(sieve: &[Check], found: &Rows, now: impl Fn(usize) -> Tick, chosen: &mut Vec<u32>) {
    chosen.clear();
    let rest = if let Some((column, low, high)) = sieve.first().and_then(Check::as_range) {
        chosen.resize(found.len(), 0);
        let mut len = 0;
        for (row, &word) in found.column(column).iter().enumerate() {
            chosen[len] = row as u32;
            len += usize::from((low <= word) & (word <= high));
        }
        chosen.truncate(len);
        &sieve[1..]
    } else {
        chosen.extend(0..found.len() as u32);
        sieve
    };
    if !rest.is_empty() {
        chosen.retain(|&row| Meeting { held: &[], found, row: row as usize, now: now(row as usize) }.passes(rest));
    }
}

/// How a body opens.
#[derive(Debug)]
pub(super) struct Opening {
    pub ty: TypeId,
    pub change: Change,
    /// Tests of the event alone.
    pub sieve: Vec<Check>,
    /// The event's columns that must equal the partial match's: each of the first with its own of the second.
    pub keys: (Vec<usize>, Vec<usize>),
    /// The other tests.
    pub checks: Vec<Check>,
    /// Whether this is all of the body.
    pub is_whole: bool,
    sources: Vec<(VarId, Operand)>,
}

/// The event with which a body begins.
fn first_event(body: &[Cond]) -> Option<(&Atom, Change)> {
    match body.first()? {
        Cond::Atom(atom @ Atom { read: Read::Event(change), .. }) => Some((atom, *change)),
        _ => None,
    }
}

impl Opening {
    /// `held` has the variables of the partial match, each with its column.
    pub fn of(program: &Program, body: &[Cond], held: &[(VarId, usize)]) -> Option<Opening> {
        let (atom, change) = first_event(body)?;
        let mut opening = Opening {
            ty: atom.ty,
            change: change.kind(),
            sieve: vec![],
            keys: (vec![], vec![]),
            checks: vec![],
            is_whole: true,
            sources: held.iter().map(|&(var, column)| (var, Operand::Held(column))).collect(),
        };
        if let Change::Update(mask) = change {
            opening.require(Check::Overlaps(Layout::of(program.ty(atom.ty)).stored, mask));
        }
        atom.args.iter().enumerate().for_each(|(column, arg)| opening.take_argument(Operand::Found(column), arg));
        opening.is_whole &= body[1..].iter().all(|cond| opening.take(cond).is_some());
        Some(opening)
    }

    /// Where a variable's value is.
    pub fn source(&self, var: VarId) -> Option<Operand> {
        self.sources.iter().find(|(known, _)| *known == var).map(|&(_, operand)| operand)
    }

    fn take_argument(&mut self, column: Operand, arg: &Arg) {
        match arg {
            Arg::Any => {}
            Arg::Bind(var) => self.sources.push((*var, column)),
            Arg::Is(expr) => match self.operand(expr) {
                Some(value) => self.require(Check::Compare(Op::Eq, column, value)),
                None => self.is_whole = false,
            },
        }
    }

    fn take(&mut self, cond: &Cond) -> Option<()> {
        match cond {
            Cond::Bind(var, expr) => self.sources.push((*var, self.operand(expr)?)),
            Cond::Test(test) => self.require(self.check(test)?),
            _ => return None,
        }
        Some(())
    }

    fn require(&mut self, check: Check) {
        match check {
            Check::Compare(Op::Eq, Operand::Found(found), Operand::Held(held))
            | Check::Compare(Op::Eq, Operand::Held(held), Operand::Found(found)) => {
                self.keys.0.push(found);
                self.keys.1.push(held);
            }
            Check::Lazy(false, sides) => sides.into_iter().for_each(|side| self.require(side)),
            _ if check.reads_partial() => self.checks.push(check),
            _ => self.sieve.push(check),
        }
    }

    fn operand(&self, expr: &Expr) -> Option<Operand> {
        match expr.node {
            Node::Const(word) => Some(Operand::Const(word)),
            Node::Now => Some(Operand::Now),
            Node::Var(var) => self.source(var),
            _ => None,
        }
    }

    fn check(&self, test: &Expr) -> Option<Check> {
        let lazy = |decides, [a, b]: &[Expr; 2]| Some(Check::Lazy(decides, Box::new([self.check(a)?, self.check(b)?])));
        match &test.node {
            Node::Apply(op, sides) => {
                let orders_words = matches!(op, Op::Lt | Op::Le | Op::Gt | Op::Ge) && !sides[0].ty.is_interned();
                (orders_words || matches!(op, Op::Eq | Op::Ne)).then_some(())?;
                Some(Check::Compare(*op, self.operand(&sides[0])?, self.operand(&sides[1])?))
            }
            Node::And(sides) => lazy(false, sides),
            Node::Or(sides) => lazy(true, sides),
            _ => None,
        }
    }
}
