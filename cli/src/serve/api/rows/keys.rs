//! A column's distinct values in order, so that sorting and filtering look at each only once.

use std::cmp::Ordering;
use std::sync::Arc;

use whilom::{Answer, Value};

use crate::survey::Lens;

pub struct Keys {
    /// Smallest first, each with its label if it is a reference that has one. Those go by their labels.
    pub distinct: Vec<(Value, Option<String>)>,
    /// For each row, the position of its value.
    pub ranks: Vec<u32>,
}

/// What orders the values of a column that are not all numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    None,
    Number(i64),
    Text(Arc<str>),
    Eschaton,
}

impl Identity {
    fn of(value: &Value) -> Self {
        match value {
            Value::Int(int) => Self::Number(*int),
            Value::Float(float) => Self::Number(float.to_bits() as i64),
            Value::Bool(bool) => Self::Number((*bool).into()),
            Value::Text(text) | Value::Variant(text) => Self::Text(text.clone()),
            Value::Ref { id, .. } => Self::of(id),
            Value::Eschaton => Self::Eschaton,
            _ => Self::None,
        }
    }
}

pub fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
        (Value::Int(a), Value::Float(b)) => (*a as f64).total_cmp(b),
        (Value::Float(a), Value::Int(b)) => a.total_cmp(&(*b as f64)),
        _ => Identity::of(a).cmp(&Identity::of(b)),
    }
}

impl Keys {
    pub fn of(lens: &mut Lens, answer: &Answer, column: usize) -> Self {
        let (values, mut ranks) = answer.distinct(column);
        let labels = lens.world.labels(&values, lens.tick);
        let mut distinct: Vec<_> = values.into_iter().zip(labels).enumerate().collect();
        distinct.sort_by(|(_, a), (_, b)| a.1.cmp(&b.1).then_with(|| compare(&a.0, &b.0)));
        let mut rank_of = vec![0; distinct.len()];
        (0..).zip(&distinct).for_each(|(rank, (number, _))| rank_of[*number] = rank);
        ranks.iter_mut().for_each(|number| *number = rank_of[*number as usize]);
        Self { distinct: distinct.into_iter().map(|(_, value)| value).collect(), ranks }
    }
}
