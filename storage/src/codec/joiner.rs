//! Puts the chunks of a block together again.

use std::collections::HashMap;
use std::sync::Arc;

use super::bytes::Malformed;
use crate::error::Fault;
use crate::{Block, Column};

#[derive(Default)]
pub(crate) struct Joiner {
    block: Option<Block>,
    /// For each column, the code of every text so far. Filled only when a second chunk comes.
    known: Vec<HashMap<Arc<str>, i64>>,
}

impl Joiner {
    pub fn push(&mut self, chunk: Block) -> Result<(), Fault> {
        let Some(block) = &mut self.block else {
            self.known.resize_with(chunk.columns.len(), HashMap::new);
            self.block = Some(chunk);
            return Ok(());
        };
        if chunk.columns.len() != block.columns.len() {
            return Err(Malformed.into());
        }
        block.len += chunk.len;
        for ((whole, known), more) in block.columns.iter_mut().zip(&mut self.known).zip(chunk.columns) {
            append(whole, known, more)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Block {
        self.block.unwrap_or_default()
    }
}

fn append(whole: &mut Column, known: &mut HashMap<Arc<str>, i64>, more: Column) -> Result<(), Malformed> {
    match (whole, more) {
        (Column::Words(words), Column::Words(more)) => words.extend(more),
        (Column::Texts { texts, codes }, Column::Texts { texts: more_texts, codes: more_codes }) => {
            if known.is_empty() {
                known.extend(texts.iter().cloned().zip(0..));
            }
            let intern = |text| {
                *known.entry(text).or_insert_with_key(|text| {
                    texts.push(Arc::clone(text));
                    texts.len() as i64 - 1
                })
            };
            let joined: Vec<i64> = more_texts.into_iter().map(intern).collect();
            codes.extend(more_codes.iter().map(|&code| if code < 0 { code } else { joined[code as usize] }));
        }
        _ => return Err(Malformed),
    }
    Ok(())
}
