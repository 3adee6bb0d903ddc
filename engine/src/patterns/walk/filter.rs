//! Tells, from one bit, that a key has no event within the window of a first event.
//!
//! Most partial matches come to nothing, and finding that out in an index costs two misses of the cache. Time is cut
//! into eras as long as the window, so a window lies within two of them. Each such pair has a stretch of the bits, which
//! stays in the cache while its first events are walked.

use whilom_query::value::Tick;

use super::index::bucket;

/// With two bits set for each event, about one key in eight that has no event passes.
const BITS_PER_EVENT: usize = 16;

pub(super) struct Filter {
    bits: Vec<u64>,
    era_length: Tick,
    /// Each era that has events, with the position of its first.
    eras: Vec<(Tick, usize)>,
    events: usize,
}

/// The bits of two eras.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    start: usize,
    len: usize,
}

impl Stretch {
    #[inline]
    fn bit(self, hash: u64) -> usize {
        self.start + bucket(hash, self.len)
    }
}

impl Filter {
    /// For some events in order, given their ticks and the hashes of their keys.
    pub fn new(window: Tick, tick: impl Fn(usize) -> Tick, hashes: &[u64]) -> Filter {
        let (events, era_length) = (hashes.len(), window.saturating_add(1));
        let mut filter = Filter { bits: vec![0; events * BITS_PER_EVENT / 64 + 1], era_length, eras: vec![], events };
        for event in 0..events {
            if filter.eras.last().is_none_or(|&(era, _)| tick(event) - era * era_length >= era_length) {
                filter.eras.push((tick(event) / era_length, event));
            }
        }
        for nth in 0..filter.eras.len() {
            let (era, start) = filter.eras[nth];
            let hashes = &hashes[start..filter.eras.get(nth + 1).map_or(events, |next| next.1)];
            for stretch in [filter.stretch_from(era - 1), filter.stretch_from(era)] {
                hashes.iter().map(|&hash| stretch.bit(hash)).for_each(|bit| filter.bits[bit / 64] |= 1 << (bit % 64));
            }
        }
        filter
    }

    /// The bits for the window that opens in a tick.
    pub fn stretch(&self, tick: Tick) -> Stretch {
        self.stretch_from(tick / self.era_length)
    }

    fn stretch_from(&self, era: Tick) -> Stretch {
        let first = self.eras.partition_point(|&(other, _)| other < era);
        let within = self.eras[first..].iter().take_while(|&&(other, _)| other - era < 2).count();
        let [start, end] = [first, first + within].map(|nth| self.eras.get(nth).map_or(self.events, |it| it.1));
        Stretch { start: start * BITS_PER_EVENT, len: (end - start) * BITS_PER_EVENT }
    }

    #[inline]
    pub fn may_have(&self, stretch: Stretch, hash: u64) -> bool {
        let bit = stretch.bit(hash);
        stretch.len > 0 && self.bits[bit / 64] >> (bit % 64) & 1 == 1
    }
}
