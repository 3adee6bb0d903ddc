//! A tick's digest: a sum of the hashes of its changes, so it depends on no order, slot or interned word.

use whilom_query::program::Program;
use whilom_query::value::Word;
use whilom_query::value::random::absorb;
use xxhash_rust::xxh3::xxh3_64;

use crate::exec::absorb_values;
use crate::state::{Changes, KINDS};

const STRIDE: usize = 128;

/// The digest, unless no declared type changed, and the number of changes.
pub(super) fn of(program: &Program, changes: &Changes) -> (Option<u64>, u64) {
    let (mut sum, mut count, mut buffer) = (0u64, 0, [0; STRIDE]);
    for &ty in changes.touched().iter().filter(|&&ty| !program.ty(ty).is_derived() && !program.tree.cites_source(ty)) {
        let def = program.ty(ty);
        for (kind, change) in (0..).zip(KINDS) {
            let rows = changes.delta(ty).table(change).rows();
            for first in (0..rows.len()).step_by(STRIDE) {
                let hashes = &mut buffer[..STRIDE.min(rows.len() - first)];
                hashes.fill(absorb(xxh3_64(def.name.as_bytes()), kind) as Word);
                for (at, column) in def.columns.iter().enumerate() {
                    absorb_values(
                        hashes,
                        &rows.column(at)[first..first + hashes.len()],
                        column.ty,
                        &program.vocabulary.texts,
                    );
                }
                sum = hashes.iter().fold(sum, |sum, &hash| sum.wrapping_add(hash as u64));
            }
            count += rows.len() as u64;
        }
    }
    ((count > 0).then_some(sum), count)
}
