//! Rows as they are stored: with their own texts in place of this process's words for them.

use whilom_query::program::Program;
use whilom_query::value::{Base, NONE, Texts, Ty, Word};
use whilom_storage::{Block, Column};

use crate::error::Error;
use crate::table::{RowSet, Rows};

/// The names of a snapshot's parts.
pub(crate) mod parts {
    use whilom_query::program::{Change, TypeDef};

    pub fn state(def: &TypeDef) -> String {
        format!("state {}", def.name)
    }

    pub fn changes(def: &TypeDef, change: Change) -> String {
        format!("changes {} {}", def.name, crate::history::chronicle::kind_of(change))
    }
}

pub(crate) fn to_block(rows: Rows, types: &[Ty], texts: &Texts) -> Block {
    let len = rows.len();
    let store =
        |(words, ty): (Vec<Word>, &Ty)| if ty.is_interned() { with_texts(&words, texts) } else { Column::Words(words) };
    Block { len, columns: rows.into_columns().into_iter().zip(types).map(store).collect() }
}

fn with_texts(words: &[Word], texts: &Texts) -> Column {
    let present: Vec<Word> = words.iter().copied().filter(|&word| word != NONE).collect();
    let (mut distinct, mut slots) = (RowSet::new(1, 1), vec![]);
    distinct.insert(&[&present], present.len(), &mut slots);
    let mut slots = slots.into_iter().map(i64::from);
    Column::Texts {
        texts: distinct.rows().column(0).iter().map(|&word| texts.get(word)).collect(),
        codes: words
            .iter()
            .map(|&word| (word != NONE).then(|| slots.next()).flatten().unwrap_or(Column::NO_TEXT))
            .collect(),
    }
}

/// The leading columns of a block, which must have these types.
pub(crate) fn from_block(block: Block, types: &[Ty], program: &Program) -> Result<Rows, Error> {
    let (len, vocabulary) = (block.len, &program.vocabulary);
    let restore = |(column, ty): (Column, &Ty)| match (column, ty.base) {
        (Column::Texts { texts, mut codes }, _) if ty.is_interned() => {
            let words: Vec<Word> = texts.iter().map(|text| vocabulary.texts.intern(text)).collect();
            codes.iter_mut().for_each(|code| *code = words.get(*code as usize).copied().unwrap_or(NONE));
            Some(codes)
        }
        (Column::Words(words), Base::Enum(id)) => {
            let variants = 0..vocabulary.enums[id.0 as usize].variants.len() as Word;
            words.iter().all(|word| *word == NONE || variants.contains(word)).then_some(words)
        }
        (Column::Words(words), _) if !ty.is_interned() => Some(words),
        _ => None,
    };
    let columns: Option<Vec<Vec<Word>>> = block.columns.into_iter().zip(types).map(restore).collect();
    let fitting = columns.filter(|columns| columns.len() == types.len() && columns.iter().all(|it| it.len() == len));
    Ok(Rows::from_columns(fitting.ok_or_else(|| Error::inconsistent("stored rows do not fit their type"))?, len))
}
