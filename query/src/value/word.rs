//! How numbers fit in a word, so that words compare as their values do.

/// One value of any type.
pub type Word = i64;

/// A moment, counted from 0.
pub type Tick = i64;

/// `none`, of every type. It is the smallest word.
pub const NONE: Word = i64::MIN;

/// `eschaton`. It is the largest word.
pub const ESCHATON: Word = i64::MAX;

/// `none` and `eschaton` need two of the 2^64 words. The extremes are ints that programs do write, so the two given up
/// are this arbitrary one and its negative. Ints beyond them sit one word nearer to zero.
pub const GAP: i64 = 9_223_371_234_567_890_123;

/// The word of an int, or `None` for the two that have none.
#[inline]
pub fn from_int(int: i64) -> Option<Word> {
    match int.unsigned_abs().cmp(&(GAP as u64)) {
        std::cmp::Ordering::Less => Some(int),
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Greater => Some(int - int.signum()),
    }
}

/// The int in a word that is neither `none` nor `eschaton`.
#[inline]
pub fn to_int(word: Word) -> i64 {
    if word.unsigned_abs() < GAP as u64 { word } else { word.saturating_add(word.signum()) }
}

/// Flips the magnitude of a negative float, which makes the bits order as the floats do. It is its own inverse.
#[inline(always)]
fn reorder(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// The word of a finite float. Adding zero turns -0.0 into 0.0, so that equal floats have equal words.
#[inline(always)]
pub fn from_float(float: f64) -> Word {
    reorder((float + 0.0).to_bits() as i64)
}

/// The float in a word. `none` gives NaN.
#[inline(always)]
pub fn to_float(word: Word) -> f64 {
    f64::from_bits(reorder(word) as u64)
}

/// The shortest text that reads back the same, with a decimal point and no exponent.
pub fn show_float(float: f64) -> String {
    let text = float.to_string();
    if text.contains('.') { text } else { text + ".0" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ints_keep_their_value_and_order_between_none_and_eschaton() {
        let ints = [i64::MIN, i64::MIN + 1, -GAP - 1, -GAP + 1, -1, 0, GAP - 1, GAP + 1, i64::MAX];
        let words = ints.map(|int| from_int(int).unwrap());
        assert_eq!(words.map(to_int), ints);
        assert!(words.is_sorted_by(|a, b| a < b) && NONE < words[0] && words[8] < ESCHATON);
    }

    #[test]
    fn floats_keep_their_value_and_order() {
        let floats = [f64::MIN, -1.5, -f64::MIN_POSITIVE, 0.0, 1e-300, 2.0, f64::MAX];
        let words = floats.map(from_float);
        assert_eq!(words.map(to_float), floats);
        assert!(words.is_sorted_by(|a, b| a < b) && NONE < words[0]);
        assert_eq!(from_float(-0.0), 0);
    }
}
