//! Any bytes decode to a well-formed segment or are refused. In a file, checksums would keep most of them out.

#![no_main]

use whilom_storage::Column;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&length, rest)) = bytes.split_first() else { return };
    let (record, columns) = rest.split_at(rest.len().min(length.into()));
    let Some(segment) = whilom_storage::decode_unchecked(record, columns) else { return };
    assert_eq!(segment.ticks.len(), segment.block.len);
    for column in &segment.block.columns {
        let (Column::Words(values) | Column::Texts { codes: values, .. }) = column;
        assert_eq!(values.len(), segment.block.len);
        if let Column::Texts { texts, codes } = column {
            assert!(codes.iter().all(|&code| code == Column::NO_TEXT || (code as usize) < texts.len()));
        }
    }
});
