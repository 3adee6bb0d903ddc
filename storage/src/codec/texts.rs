//! A column of text: its own dictionary of the texts that it uses, then a code for each row.

use std::collections::HashMap;
use std::sync::Arc;

use super::bytes::{Cursor, Decoded, Malformed, write_unsigned};
use super::words;
use crate::Column;

/// Stored codes count from 1 in the order of first use, and 0 is no text. So they are small, and often ascend.
pub(super) fn encode(texts: &[Arc<str>], codes: &[i64], out: &mut Vec<u8>) {
    let mut used: Vec<&str> = Vec::new();
    let mut number = |code: i64| {
        used.push(&texts[code as usize]);
        used.len() as i64
    };
    // A table is faster than hashing, unless the dictionary dwarfs the chunk.
    let stored = if texts.len() <= 64 * codes.len() {
        let mut table = vec![0u32; texts.len()];
        renumber(codes, |code| {
            let slot = &mut table[code as usize];
            if *slot == 0 {
                *slot = number(code) as u32;
            }
            i64::from(*slot)
        })
    } else {
        let mut table = HashMap::new();
        renumber(codes, |code| *table.entry(code).or_insert_with(|| number(code)))
    };
    write_unsigned(out, used.len() as u64);
    words::encode(&used.iter().map(|text| text.len() as i64).collect::<Vec<_>>(), None, 0, out);
    used.iter().for_each(|text| out.extend_from_slice(text.as_bytes()));
    words::encode(&stored, None, 0, out);
}

fn renumber(codes: &[i64], mut stored: impl FnMut(i64) -> i64) -> Vec<i64> {
    codes.iter().map(|&code| if code == Column::NO_TEXT { 0 } else { stored(code) }).collect()
}

pub(super) fn decode(cursor: &mut Cursor, rows: usize) -> Decoded<Column> {
    let count = cursor.count(rows)?;
    let lengths = words::decode(cursor, count, None, 0)?;
    let texts = lengths.into_iter().map(|len| decode_text(cursor, len)).collect::<Decoded<_>>()?;
    let mut codes = words::decode(cursor, rows, None, 0)?;
    for code in &mut codes {
        if *code as u64 > count as u64 {
            return Err(Malformed);
        }
        *code = if *code == 0 { Column::NO_TEXT } else { *code - 1 };
    }
    Ok(Column::Texts { texts, codes })
}

fn decode_text(cursor: &mut Cursor, len: i64) -> Decoded<Arc<str>> {
    let bytes = cursor.take(usize::try_from(len).map_err(|_| Malformed)?)?;
    str::from_utf8(bytes).map(Arc::from).map_err(|_| Malformed)
}
