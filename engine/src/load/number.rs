//! Reads numbers as programs and spreadsheets write them: `-12`, `1.2E+01`, `12,5`, `1,234.5`, `1 234,5`.

use smallvec::SmallVec;

use super::ambiguity::{Convention, Doubt, Way};

/// What is only ever put between thousands.
const GROUP_MARKS: [char; 7] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}', '_'];

/// A float holds every int up to this.
pub(super) const EXACT_INTS: f64 = (1u64 << 53) as f64;

/// A number as Rust writes it, with no thousands marks.
pub(super) struct Plain(SmallVec<[u8; 32]>);

/// How doubtful a lone mark before three digits is, as in `1.234` and `1,234`.
#[derive(Clone, Copy)]
pub(super) struct Doubts {
    pub point: Doubt,
    pub comma: Doubt,
}

/// Up to 18 digits with an optional `-`, which is nearly every int in a file.
#[inline]
pub(super) fn short_int(text: &str) -> Option<i64> {
    let bytes = text.as_bytes();
    let digits = bytes.strip_prefix(b"-").unwrap_or(bytes);
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let size =
        digits.iter().try_fold(0, |size, byte| byte.is_ascii_digit().then(|| size * 10 + i64::from(byte - b'0')))?;
    Some(if digits.len() < bytes.len() { -size } else { size })
}

/// A float that needs no rewriting, and whose point cannot be a thousands mark.
#[inline]
pub(super) fn evident_float(text: &str, convention: &mut Convention) -> Option<f64> {
    let bytes = text.as_bytes();
    let may_be_grouped = (5..=8).contains(&bytes.len()) && bytes[bytes.len() - 4] == b'.';
    let float = text.parse::<f64>().ok().filter(|float| float.is_finite() && !may_be_grouped)?;
    (!bytes.contains(&b'.') || convention.admits(Way::Assumed)).then_some(float)
}

/// Whether it is what Excel leaves of a number of twelve digits or more, such as `1.70407E+12`.
pub(super) fn is_rounded(text: &str) -> bool {
    let (digits, exponent) = text.trim_start_matches('-').split_once(['E', 'e']).unwrap_or_default();
    // Zeros at the end of its six digits are left off.
    let is_cut = matches!(digits.as_bytes(), [_, b'.' | b',', .., b'1'..=b'9']) && (5..=7).contains(&digits.len());
    is_cut && matches!(exponent.parse(), Ok(11..=99))
}

/// Whether it is written as a float, with all of a float's digits, and is too large for one to hold every int.
pub(super) fn has_been_a_float(text: &str) -> bool {
    let digits = text.split(['e', 'E']).next().unwrap_or(text).trim_end_matches(['0', '.']);
    text.contains('.') && digits.len() >= 15 && text.parse::<f64>().is_ok_and(|it| it.abs() > EXACT_INTS)
}

impl Plain {
    /// A JSON number.
    pub fn literal(text: &str) -> Option<Self> {
        text.starts_with(|c: char| c == '-' || c.is_ascii_digit()).then(|| Self(text.as_bytes().into()))
    }

    /// A number in any of the usual spellings.
    pub fn read(text: &str, convention: &mut Convention, doubts: Doubts) -> Option<Self> {
        // Accounts write `(12)` and `12-`.
        let in_accounts = || text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or(text.strip_suffix('-'));
        let (negative, unsigned) = match text.strip_prefix(['-', '\u{2212}']).or_else(in_accounts) {
            Some(unsigned) => (true, unsigned),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        if !exponent.is_empty() && exponent[1..].parse::<i32>().is_err() {
            return None;
        }
        let (whole, fraction) = match (split_at_mark(digits, '.', ','), split_at_mark(digits, ',', '.')) {
            (Some(point), Some(comma)) if point == comma => point,
            (Some(point), Some(comma)) if exponent.is_empty() => {
                let doubt = if digits.contains('.') { doubts.point } else { doubts.comma };
                if convention.choose(text, doubt) == Way::Assumed { point } else { comma }
            }
            // Nobody groups the digits before an exponent.
            (Some(_), Some(comma)) if digits.contains(',') => convention.admits(Way::Other).then_some(comma)?,
            (Some(point), _) => convention.admits(Way::Assumed).then_some(point)?,
            (None, Some(comma)) => convention.admits(Way::Other).then_some(comma)?,
            (None, None) => return None,
        };
        let mut plain = SmallVec::from_slice(if negative { b"-0" } else { b"0" });
        plain.extend(whole.bytes().filter(u8::is_ascii_digit));
        plain.push(b'.');
        plain.extend_from_slice(fraction.as_bytes());
        plain.extend_from_slice(exponent.as_bytes());
        Some(Self(plain))
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.0).expect("it was made of ASCII")
    }

    /// Nothing if it is too large.
    pub fn float(&self) -> Option<f64> {
        self.text().parse().ok().filter(|float: &f64| float.is_finite())
    }

    /// The number times `10^scale`, rounded down, and whether that is exact. Nothing if it is too large.
    pub fn scaled(&self, scale: i64) -> Option<(i128, bool)> {
        let (digits, exponent) = self.text().split_once(['e', 'E']).unwrap_or((self.text(), "0"));
        let negative = digits.starts_with('-');
        let (whole, fraction) = digits[negative.into()..].split_once('.').unwrap_or((&digits[negative.into()..], ""));
        let places = whole.len() as i64 + i64::from(exponent.parse::<i32>().ok()?) + scale;
        let mut digits = whole.bytes().chain(fraction.bytes());
        let (mut size, mut left) = (0i128, places.max(0));
        for digit in digits.by_ref().take(left.try_into().ok()?) {
            size = size.checked_mul(10)?.checked_add((digit - b'0').into())?;
            left -= 1;
        }
        if size != 0 {
            size = size.checked_mul(10i128.checked_pow(left.try_into().ok()?)?)?;
        }
        let exact = digits.all(|digit| digit == b'0');
        Some((if negative { -size - i128::from(!exact) } else { size }, exact))
    }
}

/// The whole part and the fraction, if the text is a number with these marks.
fn split_at_mark(text: &str, decimal: char, thousands: char) -> Option<(&str, &str)> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let is_number =
        whole.len() + fraction.len() > 0 && is_digits(fraction) && (is_digits(whole) || is_grouped(whole, thousands));
    is_number.then_some((whole, fraction))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_grouped(whole: &str, thousands: char) -> bool {
    let Some(mark) = whole.chars().find(|&c| c == thousands || GROUP_MARKS.contains(&c)) else { return false };
    whole.split(mark).enumerate().all(|(at, group)| {
        is_digits(group)
            && if at == 0 { (1..=3).contains(&group.len()) && !group.starts_with('0') } else { group.len() == 3 }
    })
}
