//! Evaluates an expression for every row of a batch.
//!
//! Both sides of a lazy operator are computed for all rows, and the faults of rows that do not take a side are then
//! forgotten. A row that faults gets `none`.

use std::rc::Rc;

use smallvec::SmallVec;
use whilom_query::program::{Demand, Expr, Node};
use whilom_query::value::scalar::{self, Fault, Op};
use whilom_query::value::{Base, NONE, Ty, Word};

use super::frame::Frame;
use super::kernels::{self, Lanes};
use super::runner::{RowFault, Runner};

/// An expression's value in each row.
pub(super) enum Values<'f> {
    /// The same in all.
    One(Word),
    Borrowed(&'f [Word]),
    Owned(Vec<Word>),
}

impl Values<'_> {
    pub fn lanes(&self) -> Lanes<'_> {
        match self {
            Values::One(word) => Lanes::One(*word),
            Values::Borrowed(words) => Lanes::Each(words),
            Values::Owned(words) => Lanes::Each(words),
        }
    }

    #[inline]
    pub fn at(&self, row: usize) -> Word {
        self.lanes().at(row)
    }

    /// The words of values that [`Runner::spelled_out`] gave.
    pub fn words(&self) -> &[Word] {
        match self.lanes() {
            Lanes::Each(words) => words,
            Lanes::One(_) => unreachable!("the values were spelled out"),
        }
    }
}

pub(super) type Operands<'f> = SmallVec<[Values<'f>; 4]>;

impl<'a> Runner<'a> {
    /// A buffer with the expression's value in each row.
    pub fn eval_words(&mut self, expr: &Expr, frame: &Frame) -> Vec<Word> {
        let values = self.eval(expr, frame);
        self.owned(values, frame.len)
    }

    pub fn owned(&mut self, values: Values, len: usize) -> Vec<Word> {
        let mut words = match values {
            Values::Owned(words) => return words,
            _ => self.pool.empty_words(),
        };
        match values.lanes() {
            Lanes::One(word) => words.resize(len, word),
            Lanes::Each(each) => words.extend_from_slice(each),
        }
        words
    }

    /// The same values with a word for each row.
    pub fn spelled_out<'f>(&mut self, values: Values<'f>, len: usize) -> Values<'f> {
        if let Values::One(_) = values { Values::Owned(self.owned(values, len)) } else { values }
    }

    pub fn eval_all<'f>(&mut self, exprs: &[Expr], frame: &'f Frame) -> Operands<'f> {
        exprs.iter().map(|expr| self.eval(expr, frame)).collect()
    }

    pub fn recycle<'f>(&mut self, all: impl IntoIterator<Item = Values<'f>>) {
        for values in all {
            if let Values::Owned(words) = values {
                self.pool.give(words);
            }
        }
    }

    pub fn eval<'f>(&mut self, expr: &Expr, frame: &'f Frame) -> Values<'f> {
        match &expr.node {
            Node::Const(word) => Values::One(*word),
            Node::Now => Values::One(self.scene.now),
            Node::Var(var) => Values::Borrowed(frame.column(*var)),
            Node::Apply(op, operands) => self.apply(*op, operands, expr, frame),
            Node::If(parts) => {
                let test = self.eval(&parts[0], frame);
                self.branch(test, 1, Some(&parts[1]), Some(&parts[2]), frame)
            }
            Node::And(sides) => self.lazy(sides, 1, frame),
            Node::Or(sides) => self.lazy(sides, 0, frame),
            Node::Otherwise(sides) => self.lazy(sides, NONE, frame),
            Node::Feature(ty, feature, of) => self.feature(*ty, *feature, of, expr, frame),
            Node::Lookup { ty, keys, column } => self.lookup(*ty, keys, *column, frame),
            Node::Draw(kind, draw, arguments) => self.draw(*kind, draw, arguments, expr, frame),
            Node::Noise(arguments) => self.noise(arguments, frame),
            Node::Extern(index, operands) => self.call_host(*index, operands, expr, frame),
            Node::Require(demand, value, message) => self.require(*demand, value, message, expr, frame),
        }
    }

    /// The right side where the left is `undecided`, and the left elsewhere.
    fn lazy<'f>(&mut self, [left, right]: &[Expr; 2], undecided: Word, frame: &'f Frame) -> Values<'f> {
        let left = self.eval(left, frame);
        self.branch(left, undecided, Some(right), None, frame)
    }

    /// `then` where the test is `word`, and `other` elsewhere. A missing side stands for the test itself.
    fn branch<'f>(
        &mut self,
        test: Values<'f>,
        word: Word,
        then: Option<&Expr>,
        other: Option<&Expr>,
        frame: &'f Frame,
    ) -> Values<'f> {
        if let Values::One(one) = test {
            return (if one == word { then } else { other }).map_or(test, |side| self.eval(side, frame));
        }
        let sides = [(then, true), (other, false)].map(|(side, taken_if)| {
            let before = self.faults.len();
            let values = side.map(|side| self.eval(side, frame));
            let untaken = self.faults.extract_if(before.., |fault| (test.at(fault.row) == word) != taken_if);
            untaken.for_each(drop);
            values
        });
        let mut out = self.pool.words(frame.len);
        let [then, other] = sides.each_ref().map(|side| side.as_ref().unwrap_or(&test).lanes());
        kernels::select(test.words(), word, then, other, &mut out);
        self.recycle(sides.into_iter().flatten().chain([test]));
        Values::Owned(out)
    }

    fn apply<'f>(&mut self, op: Op, exprs: &[Expr], whole: &Expr, frame: &'f Frame) -> Values<'f> {
        let operands = self.eval_all(exprs, frame);
        let types: SmallVec<[Ty; 4]> = exprs.iter().map(|expr| expr.ty).collect();
        let vocabulary = &self.scene.program.vocabulary;
        let row_of = |row: usize| operands.iter().map(|values| values.at(row)).collect::<SmallVec<[Word; 4]>>();
        if operands.iter().all(|values| matches!(values, Values::One(_))) {
            let result = scalar::apply(op, &row_of(0), &types, vocabulary);
            return Values::One(result.unwrap_or_else(|fault| self.fail_all(fault, whole, frame)));
        }
        let (mut out, lanes): (_, SmallVec<[Lanes; 4]>) =
            (self.pool.words(frame.len), operands.iter().map(Values::lanes).collect());
        let orders_words = !types[0].is_interned() || matches!(op, Op::Eq | Op::Ne);
        let is_float = types.iter().any(|ty| ty.base == Base::Float);
        if !(orders_words && kernels::apply(op, is_float, &lanes, &mut out)) {
            if !orders_words {
                out.fill(NONE);
            }
            // Neighbouring rows often have the same operands, as when ticks become dates.
            let mut last: Option<(SmallVec<[Word; 4]>, Word)> = None;
            for (row, word) in out.iter_mut().enumerate().filter(|(_, word)| **word == NONE) {
                let operands = row_of(row);
                match &last {
                    Some((same, result)) if *same == operands => *word = *result,
                    _ => match scalar::apply(op, &operands, &types, vocabulary) {
                        Ok(result) => (*word, last) = (result, Some((operands, result))),
                        Err(fault) => self.fail(row, fault, whole.span),
                    },
                }
            }
        }
        drop(lanes);
        self.recycle(operands);
        Values::Owned(out)
    }

    /// Fails every row, and gives the `none` that they get.
    pub fn fail_all(&mut self, fault: Fault, expr: &Expr, frame: &Frame) -> Word {
        let fault = Rc::new(fault);
        self.faults.extend((0..frame.len).map(|row| RowFault { row, fault: fault.clone(), span: expr.span }));
        NONE
    }

    fn require<'f>(
        &mut self,
        demand: Demand,
        value: &Expr,
        message: &str,
        whole: &Expr,
        frame: &'f Frame,
    ) -> Values<'f> {
        let values = self.eval(value, frame);
        for row in (0..frame.len).filter(|&row| !demand.met_by(values.at(row))) {
            self.fail(row, Fault::new(message), whole.span);
        }
        values
    }
}
