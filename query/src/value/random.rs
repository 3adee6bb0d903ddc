//! Counter-based randomness: a draw is a hash of everything that it depends on. Changing it changes results.

/// Scrambles all 64 bits (the finaliser of SplitMix64).
#[inline(always)]
pub fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Folds one more value into a hash. The value is a [`stable`](super::Vocabulary::stable) one.
#[inline(always)]
pub fn absorb(hash: u64, value: u64) -> u64 {
    mix(hash.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ value)
}

/// The hash from which `noise` starts, before it absorbs each argument.
pub fn noise_start(seed: u64) -> u64 {
    absorb(mix(seed), 0x6e_6f69_7365)
}

/// A float in `[0, 1)`.
#[inline(always)]
pub fn unit(hash: u64) -> f64 {
    (hash >> 11) as i64 as f64 / (1u64 << 53) as f64
}
