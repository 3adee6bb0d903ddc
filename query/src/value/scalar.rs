//! What each operator means, one value at a time. Constants and views use it, and so do the column kernels for the
//! rows that their fast loops leave out.

use super::word::{from_float, from_int, to_float, to_int};
use super::{Base, Calendar, ESCHATON, NONE, Ty, Vocabulary, Word};

/// The longest text that an expression may make, in bytes.
pub const MAX_TEXT: usize = 1 << 20;

/// An operator or built-in function that evaluates all of its operands. The operands of one call have one base type,
/// except for [`Op::Concat`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the operator or function of that name")]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Abs,
    Sign,
    /// Of two operands.
    Min,
    /// Of two operands.
    Max,
    Clamp,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Popcount,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Not,
    /// `x in lo..hi step s`, with the operands in that order. Floats have no step.
    Within {
        inclusive: bool,
    },
    /// From an int.
    Float,
    /// From a float, like the next three.
    Floor,
    Ceil,
    Round,
    Int,
    /// On floats, like the next six.
    Sqrt,
    Exp,
    Ln,
    Pow,
    Sin,
    Cos,
    Distance,
    /// Each operand as it prints, joined. It never gives `none`.
    Concat,
    /// `text(x)`, which gives `none` for `none`.
    Text,
    Len,
    Lower,
    Upper,
    Contains,
    StartsWith,
    Tick,
    Date,
    Year,
    Month,
    Day,
    Weekday,
    Hour,
}

/// Why an operator has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The cause.
    pub message: String,
    /// What to write instead.
    pub help: Option<&'static str>,
}

impl Fault {
    /// A fault with no advice.
    pub fn new(message: impl Into<String>) -> Fault {
        Fault { message: message.into(), help: None }
    }

    /// An int that does not fit.
    pub fn overflow() -> Fault {
        Fault::new("integer overflow: the result does not fit in 64 bits")
    }

    /// Arithmetic on `eschaton`.
    pub fn eschaton() -> Fault {
        Fault {
            message: "arithmetic on `eschaton`".into(),
            help: Some("bring an open end down to a tick: `min(e, now)`"),
        }
    }
}

type Outcome = Result<Word, Fault>;

/// The word of an int result.
#[inline]
pub fn int_word(int: Option<i64>) -> Outcome {
    int.and_then(from_int).ok_or_else(Fault::overflow)
}

/// The word of a float result.
#[inline]
pub fn float_word(float: f64) -> Outcome {
    if float.is_finite() {
        return Ok(from_float(float));
    }
    Err(Fault::new(if float.is_nan() { "the result is not a number" } else { "the result is infinite" }))
}

/// The int in a word that is not `none`, for arithmetic.
#[inline]
pub fn finite(word: Word) -> Result<i64, Fault> {
    if word == ESCHATON { Err(Fault::eschaton()) } else { Ok(to_int(word)) }
}

/// Applies an operator to operands of the given types. A text that it makes is not pinned.
pub fn apply(op: Op, operands: &[Word], types: &[Ty], vocabulary: &Vocabulary) -> Outcome {
    let order = |a: usize, b: usize| vocabulary.compare(types[a], operands[a], operands[b]);
    match op {
        Op::Eq => Ok((operands[0] == operands[1]).into()),
        Op::Ne => Ok((operands[0] != operands[1]).into()),
        Op::Concat => make_text(
            &operands.iter().zip(types).map(|(&x, &ty)| vocabulary.show(ty, x)).collect::<String>(),
            vocabulary,
        ),
        _ if operands.contains(&NONE) => Ok(NONE),
        Op::Lt => Ok(order(0, 1).is_lt().into()),
        Op::Le => Ok(order(0, 1).is_le().into()),
        Op::Gt => Ok(order(0, 1).is_gt().into()),
        Op::Ge => Ok(order(0, 1).is_ge().into()),
        Op::Min => Ok(operands[usize::from(order(0, 1).is_gt())]),
        Op::Max => Ok(operands[usize::from(order(0, 1).is_lt())]),
        Op::Clamp if order(1, 2).is_gt() => Err(Fault::new("the low bound of `clamp` is above its high bound")),
        Op::Clamp => Ok(operands[if order(0, 1).is_lt() {
            1
        } else if order(0, 2).is_gt() {
            2
        } else {
            0
        }]),
        Op::Within { inclusive } => within(operands, inclusive),
        Op::Not => Ok(operands[0] ^ 1),
        Op::Text => make_text(&vocabulary.show(types[0], operands[0]), vocabulary),
        Op::Len | Op::Lower | Op::Upper | Op::Contains | Op::StartsWith | Op::Tick => on_text(op, operands, vocabulary),
        Op::Date | Op::Year | Op::Month | Op::Day | Op::Weekday | Op::Hour => on_tick(op, operands[0], vocabulary),
        _ if types[0].base == Base::Float => on_floats(op, operands),
        _ => on_ints(op, finite(operands[0])?, operands.get(1).map_or(Ok(0), |&b| finite(b))?),
    }
}

/// The step of a range, which must be positive.
pub fn step(word: Word) -> Result<i64, Fault> {
    match finite(word)? {
        step if step > 0 => Ok(step),
        step => Err(Fault::new(format!("a `step` must be positive, and this one is {step}"))),
    }
}

fn within(operands: &[Word], inclusive: bool) -> Outcome {
    let (x, low, high) = (operands[0], operands[1], operands[2]);
    let step = operands.get(3).map_or(Ok(1), |&word| step(word))?;
    let inside = low <= x && (x < high || inclusive && x == high);
    Ok((inside && (step == 1 || (i128::from(finite(x)?) - i128::from(finite(low)?)) % i128::from(step) == 0)).into())
}

fn on_ints(op: Op, a: i64, b: i64) -> Outcome {
    int_word(match op {
        Op::Add => a.checked_add(b),
        Op::Sub => a.checked_sub(b),
        Op::Mul => a.checked_mul(b),
        Op::Div | Op::Rem if b == 0 => return Err(Fault::new("division by zero")),
        Op::Div => a.checked_div(b),
        Op::Rem => Some(a.wrapping_rem(b)),
        Op::Neg => a.checked_neg(),
        Op::Abs => a.checked_abs(),
        Op::Sign => Some(a.signum()),
        Op::BitAnd => Some(a & b),
        Op::BitOr => Some(a | b),
        Op::BitXor => Some(a ^ b),
        Op::Shl | Op::Shr if !(0..64).contains(&b) => {
            return Err(Fault::new(format!("a shift is by 0 to 63, and this one is by {b}")));
        }
        Op::Shl => Some(a << b).filter(|shifted| shifted >> b == a),
        Op::Shr => Some(a >> b),
        Op::Popcount => Some(a.count_ones().into()),
        Op::Float => return Ok(from_float(a as f64)),
        _ => unreachable!("the checker gives {op:?} no ints"),
    })
}

fn on_floats(op: Op, operands: &[Word]) -> Outcome {
    let x = |at: usize| to_float(operands[at]);
    let whole = |float: f64| int_word((-(2f64.powi(63))..2f64.powi(63)).contains(&float).then_some(float as i64));
    float_word(match op {
        Op::Add => x(0) + x(1),
        Op::Sub => x(0) - x(1),
        Op::Mul => x(0) * x(1),
        Op::Div | Op::Rem if x(1) == 0.0 => return Err(Fault::new("division by zero")),
        Op::Div => x(0) / x(1),
        Op::Rem => libm::fmod(x(0), x(1)),
        Op::Neg => -x(0),
        Op::Abs => x(0).abs(),
        Op::Sign => operands[0].signum() as f64,
        Op::Floor => return whole(x(0).floor()),
        Op::Ceil => return whole(x(0).ceil()),
        Op::Round => return whole(x(0).round()),
        Op::Int => return whole(x(0).trunc()),
        Op::Sqrt => x(0).sqrt(),
        Op::Exp => libm::exp(x(0)),
        Op::Ln => libm::log(x(0)),
        Op::Pow => libm::pow(x(0), x(1)),
        Op::Sin => libm::sin(x(0)),
        Op::Cos => libm::cos(x(0)),
        Op::Distance => distance(x(2) - x(0), x(3) - x(1)),
        _ => unreachable!("the checker gives {op:?} no floats"),
    })
}

/// The length of a vector. Only one whose square overflows takes the slow way.
#[inline(always)]
pub fn distance(dx: f64, dy: f64) -> f64 {
    let square = dx * dx + dy * dy;
    if square.is_finite() { square.sqrt() } else { libm::hypot(dx, dy) }
}

fn make_text(text: &str, vocabulary: &Vocabulary) -> Outcome {
    if text.len() > MAX_TEXT {
        return Err(Fault::new(format!("this text would be {} bytes long, and the limit is {MAX_TEXT}", text.len())));
    }
    Ok(vocabulary.texts.intern(text))
}

fn calendar(vocabulary: &Vocabulary) -> Result<&Calendar, Fault> {
    vocabulary.calendar.as_ref().ok_or_else(|| Fault::new("dates need a `calendar`"))
}

fn on_text(op: Op, operands: &[Word], vocabulary: &Vocabulary) -> Outcome {
    let text = vocabulary.texts.get(operands[0]);
    match op {
        Op::Len => Ok(text.chars().count() as Word),
        Op::Lower => make_text(&text.to_lowercase(), vocabulary),
        Op::Upper => make_text(&text.to_uppercase(), vocabulary),
        Op::Contains => Ok(text.contains(&*vocabulary.texts.get(operands[1])).into()),
        Op::StartsWith => Ok(text.starts_with(&*vocabulary.texts.get(operands[1])).into()),
        _ => {
            let help = Some("write the year, month and day, as in \"1950-06-01\"");
            let moment =
                Calendar::parse(&text).ok_or_else(|| Fault { message: format!("{text:?} is not a date"), help })?;
            int_word(calendar(vocabulary)?.tick(moment))
        }
    }
}

fn on_tick(op: Op, tick: Word, vocabulary: &Vocabulary) -> Outcome {
    let tick = finite(tick)?;
    let outside = || Fault::new(format!("tick {tick} is beyond the calendar's two billion years"));
    let (year, moment) = calendar(vocabulary)?.year_and_moment(tick).ok_or_else(outside)?;
    Ok(match op {
        Op::Date => {
            // As in ISO 8601, a year with a sign has six digits.
            let width = if year < 0 { 7 } else { 4 };
            vocabulary.texts.intern(&format!("{year:0width$}-{:02}-{:02}", moment.month(), moment.day()))
        }
        Op::Year => year,
        Op::Month => moment.month().into(),
        Op::Day => moment.day().into(),
        Op::Weekday => moment.weekday().to_monday_one_offset().into(),
        _ => moment.hour().into(),
    })
}
