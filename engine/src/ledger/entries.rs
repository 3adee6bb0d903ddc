//! Records as the store keeps them. `docs/file-format.md` lists the kinds and their fields.

use std::str::FromStr;

use whilom_query::value::Tick;
use whilom_storage::Entry;

use super::{LoadRecord, Record};
use crate::error::Error;
use crate::limits::Limits;

impl Record {
    pub(super) fn encode(&self, tick: Tick) -> Entry {
        let entry = |kind, fields: &[&dyn ToString]| Entry {
            tick,
            kind,
            fields: fields.iter().map(|it| it.to_string()).collect(),
        };
        match self {
            Record::Seed(seed) => entry(1, &[seed]),
            Record::Semantics(number) => entry(2, &[number]),
            Record::Limits(Limits { rows, rounds }) => entry(3, &[rows, rounds]),
            Record::Constant(name, value) => entry(4, &[name, value]),
            Record::File(name, text) => entry(5, &[name, text]),
            Record::Source(name) => entry(6, &[name]),
            Record::Input(input) => Entry { tick, kind: 7, fields: super::inputs::encode(input) },
            Record::Withdrawal => entry(8, &[]),
            Record::Load(it) => entry(9, &[&it.number, &it.type_name, &it.effect, &it.top_id, &it.last_tick]),
            Record::Revision => entry(10, &[]),
            Record::Replacement => entry(11, &[]),
            Record::Fork(parent, digest) => entry(12, &[parent, digest]),
        }
    }

    pub(super) fn decode(entry: &Entry) -> Result<Record, Error> {
        fn field<T: FromStr>(entry: &Entry, at: usize) -> Option<T> {
            entry.fields.get(at)?.parse().ok()
        }
        let record = || {
            Some(match entry.kind {
                1 => Record::Seed(field(entry, 0)?),
                2 => Record::Semantics(field(entry, 0)?),
                3 => Record::Limits(Limits { rows: field(entry, 0)?, rounds: field(entry, 1)? }),
                4 => Record::Constant(field(entry, 0)?, field(entry, 1)?),
                5 => Record::File(field(entry, 0)?, field(entry, 1)?),
                6 => Record::Source(field(entry, 0)?),
                7 => Record::Input(super::inputs::decode(&entry.fields)?),
                8 => Record::Withdrawal,
                9 => Record::Load(LoadRecord {
                    number: field(entry, 0)?,
                    type_name: field(entry, 1)?,
                    effect: field(entry, 2)?,
                    top_id: field(entry, 3)?,
                    last_tick: field(entry, 4)?,
                }),
                10 => Record::Revision,
                11 => Record::Replacement,
                12 => Record::Fork(field(entry, 0)?, field(entry, 1)?),
                _ => return None,
            })
        };
        record().ok_or_else(|| {
            Error::inconsistent(format!("its ledger has an entry of kind {} that cannot be read", entry.kind))
        })
    }
}
