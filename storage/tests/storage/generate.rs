//! Seeded columns of every shape that the codec treats specially.

use std::sync::Arc;

use crate::{Block, Column, Segment, Tick};

/// How many cases to try: few by default, and the full count with `WHILOM_LONG=1`.
pub fn cases(quick: usize, long: usize) -> usize {
    if std::env::var_os("WHILOM_LONG").is_some_and(|value| value == "1") { long } else { quick }
}

/// SplitMix64.
#[derive(Debug)]
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> i64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as i64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.word() as u64 % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    pub fn words(&mut self, ticks: &[Tick]) -> Vec<i64> {
        let (shape, base, shift) = (self.below(9), self.word() >> self.below(64), self.below(64));
        let few: Vec<i64> = (0..=self.below(20)).map(|_| self.word()).collect();
        let sentinel_odds = self.pick(&[0, 0, 0, 1, 50, 100]);
        let mut last = base;
        let word = |&tick: &Tick| {
            last = match shape {
                0 => base,
                1 => base.wrapping_add(self.word() >> shift),
                2 if self.below(30) > 0 => last,
                2 | 3 => self.pick(&few),
                4 => last.wrapping_add(1000 + self.below(3) as i64),
                5 => tick.wrapping_add(base),
                6 => tick.wrapping_sub(self.below(5) as i64),
                7 => (self.below(4000) as f64 / 4.0 - 500.0).to_bits() as i64,
                _ => self.word() << shift,
            };
            if self.below(100) < sentinel_odds { self.pick(&[i64::MIN, i64::MAX]) } else { last }
        };
        ticks.iter().map(word).collect()
    }

    pub fn texts(&mut self, len: usize) -> Column {
        let text = |number: usize| Arc::from(if number == 0 { String::new() } else { format!("né\0{number}") });
        let texts: Vec<_> = (0..self.pick(&[1, 3, 300])).map(text).collect();
        let code = |_| if self.below(8) == 0 { Column::NO_TEXT } else { self.below(texts.len()) as i64 };
        Column::Texts { codes: (0..len).map(code).collect(), texts }
    }

    pub fn segment(&mut self, first: Tick, len: usize) -> Segment {
        let (odds, stride) = (self.pick(&[1, 3, 200]), self.pick(&[1, 1, 1000]));
        let mut tick = first;
        let next = |_| {
            tick += if self.below(odds) == 0 { 1 + self.below(stride) as i64 } else { 0 };
            tick
        };
        let ticks: Vec<_> = (0..len).map(next).collect();
        let count = self.below(6);
        let column = |_| if self.below(5) == 0 { self.texts(len) } else { Column::Words(self.words(&ticks)) };
        let columns = (0..count).map(column).collect();
        Segment { revision: self.below(3) as u32, ticks, block: Block { len, columns } }
    }
}

/// A value, apart from how its dictionary is numbered.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Word(i64),
    Text(Option<Arc<str>>),
}

pub fn cells(block: &Block) -> Vec<Vec<Cell>> {
    let row = |row: usize| {
        let cell = |column: &Column| match column {
            Column::Words(words) => Cell::Word(words[row]),
            Column::Texts { texts, codes } => {
                Cell::Text((codes[row] != Column::NO_TEXT).then(|| texts[codes[row] as usize].clone()))
            }
        };
        block.columns.iter().map(cell).collect()
    };
    (0..block.len).map(row).collect()
}
