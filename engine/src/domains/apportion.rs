//! Divides a whole number among claims.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use whilom_query::value::random::unit;
use whilom_query::value::word::from_float;

/// One party to a division.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub weight: i64,
    /// The most that it can take.
    pub room: i128,
    /// Seeded, to settle ties.
    pub lot: u64,
}

impl Claim {
    pub fn unlimited(weight: i64, lot: u64) -> Claim {
        Claim { weight, room: i128::MAX, lot }
    }
}

/// By largest remainder. What no claim with a weight has room for is left out.
pub(super) fn by_remainder(amount: i128, claims: &[Claim]) -> Vec<i128> {
    let (mut given, mut left) = (vec![0; claims.len()], amount);
    let mut open: Vec<usize> = (0..claims.len()).filter(|&at| claims[at].weight > 0 && claims[at].room > 0).collect();
    while left > 0 && !open.is_empty() {
        let (whole, pot) = (open.iter().map(|&at| i128::from(claims[at].weight)).sum::<i128>(), left);
        let quota = |at: usize| pot * i128::from(claims[at].weight);
        let full: Vec<usize> = open.extract_if(.., |at| quota(*at) / whole >= claims[*at].room).collect();
        if full.is_empty() {
            open.iter().for_each(|&at| given[at] = quota(at) / whole);
            left -= open.iter().map(|&at| given[at]).sum::<i128>();
            open.sort_by_cached_key(|&at| (Reverse(quota(at) % whole), claims[at].lot));
            open.iter().take(left as usize).for_each(|&at| given[at] += 1);
            break;
        }
        for at in full {
            given[at] = claims[at].room;
            left -= given[at];
        }
    }
    given
}

/// By a divisor method whose rounding is seeded. It favours no size of claim, and a greater amount never gives a claim
/// less, so a member who is seen to be lost stays lost when later losses are added to the same tally.
pub(super) fn by_lot(amount: i64, claims: &[Claim]) -> Vec<i64> {
    let room = |at: usize| claims[at].room.min(amount.into()) as i64;
    // A claim takes its next unit when the level reaches this.
    let level_of = |at: usize, has: i64| (has as f64 + unit(claims[at].lot)) / claims[at].weight as f64;
    let (mut given, mut level, mut left) = (vec![0; claims.len()], 0.0, amount);
    let mut open: Vec<usize> = (0..claims.len()).filter(|&at| claims[at].weight > 0 && room(at) > 0).collect();
    while !open.is_empty() && left > 4 * open.len() as i64 {
        let whole: f64 = open.iter().map(|&at| claims[at].weight as f64).sum();
        level += (left - 2 * open.len() as i64) as f64 / whole;
        for &at in &open {
            let reached = (level * claims[at].weight as f64 - unit(claims[at].lot)).ceil() as i64;
            let reached = reached.clamp(given[at], room(at).min(given[at] + left));
            left -= reached - std::mem::replace(&mut given[at], reached);
        }
        open.retain(|&at| given[at] < room(at));
    }
    let next = |at: usize, has: i64| Reverse((from_float(level_of(at, has)), claims[at].lot, at));
    let mut queue: BinaryHeap<_> = open.into_iter().map(|at| next(at, given[at])).collect();
    while let Some(Reverse((_, _, at))) = queue.pop().filter(|_| left > 0) {
        (given[at], left) = (given[at] + 1, left - 1);
        queue.extend((given[at] < room(at)).then(|| next(at, given[at])));
    }
    for at in (0..claims.len()).filter(|&at| claims[at].weight == 0) {
        given[at] = room(at).min(left);
        left -= given[at];
    }
    given
}

#[cfg(test)]
mod tests {
    use whilom_query::value::random::mix;

    use super::*;

    fn claims(seed: u64) -> Vec<Claim> {
        let claim = |nth: u64| {
            let weight = (mix(seed * 99 + nth) % [2, 9, 400][nth as usize % 3]) as i64;
            Claim { weight, room: weight.into(), lot: mix(seed ^ nth << 20) }
        };
        (0..1 + seed % 12).map(claim).collect()
    }

    #[test]
    fn a_greater_amount_takes_nothing_back() {
        for claims in (0..40).map(claims) {
            let mut before = vec![0; claims.len()];
            for amount in 0..=claims.iter().map(|it| it.weight).sum() {
                let given = by_lot(amount, &claims);
                assert_eq!(given.iter().sum::<i64>(), amount);
                assert!((0..claims.len()).all(|at| (before[at]..=claims[at].weight).contains(&given[at])));
                before = given;
            }
        }
    }

    #[test]
    fn what_a_full_claim_cannot_take_goes_to_the_others() {
        let claims = [Claim { weight: 8, room: 2, lot: 0 }, Claim::unlimited(1, 1), Claim::unlimited(2, 2)];
        assert_eq!(by_remainder(12, &claims), [2, 3, 7]);
        assert_eq!(by_remainder(12, &claims[..1]), [2]);
    }
}
