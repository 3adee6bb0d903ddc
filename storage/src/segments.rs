//! A scan of one stream, which reads only the segments and columns that were asked for.

use std::ops::{Range, RangeInclusive};

use crate::error::{Error, Fault, Section};
use crate::log::LogReader;
use crate::records::{self, SegmentRecord, StreamRecord};
use crate::tables::{ReadTable, index_name, segment_key};
use crate::{Reading, Segment, Stream, Tick, codec};

/// The segments of a stream, from [`Reading::segments`]. None is empty, and nothing follows an error.
pub struct Segments<'r> {
    reading: &'r Reading,
    section: Section,
    /// Absent when nothing more can match.
    scan: Option<Scan>,
}

struct Scan {
    index: ReadTable,
    log: LogReader,
    id: usize,
    numbers: Range<u64>,
    ordered: bool,
    ticks: RangeInclusive<Tick>,
    columns: u64,
    keys: Vec<(usize, RangeInclusive<i64>)>,
}

impl<'r> Segments<'r> {
    pub(crate) fn open(
        reading: &'r Reading,
        stream: &Stream,
        ticks: RangeInclusive<Tick>,
        columns: u64,
    ) -> Result<Self, Fault> {
        let mut records = reading.manifest().streams.iter().enumerate();
        let scan = records
            .find(|(_, record)| (record.part(), record.kind, &record.name) == (stream.part, stream.kind, &stream.name))
            .filter(|(_, record)| overlap(&(record.first..=record.last), &ticks))
            .map(|(id, record)| Scan::open(reading, id, record, ticks, columns))
            .transpose()?;
        Ok(Segments { reading, section: stream.part.into(), scan })
    }

    /// Skips the segments whose least and greatest word in `column` show that none is within `words`.
    ///
    /// The others come back whole, so the caller still tests each row. Text, or a column that a segment lacks, rules
    /// nothing out. Words compare as signed integers.
    #[must_use]
    pub fn within(mut self, column: usize, words: RangeInclusive<i64>) -> Self {
        if let Some(scan) = &mut self.scan {
            scan.keys.push((column, words));
        }
        self
    }

    /// How many rows they have. Only a segment that lies across an end of the ticks is read.
    pub fn row_count(mut self) -> Result<u64, Error> {
        let Some(scan) = &mut self.scan else { return Ok(0) };
        self.reading.guard(self.section, || {
            let mut count = 0;
            while let Some(record) = scan.next_record()? {
                let span = record.ticks()?;
                let is_inside = scan.ticks.contains(span.start()) && scan.ticks.contains(span.end());
                count += if is_inside { record.chunk.rows.into() } else { scan.read(&record)?.block.len as u64 };
            }
            Ok(count)
        })
    }
}

impl Iterator for Segments<'_> {
    type Item = Result<Segment, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let scan = self.scan.as_mut()?;
        let next = self.reading.guard(self.section, || scan.next()).transpose();
        if !matches!(next, Some(Ok(_))) {
            self.scan = None;
        }
        next
    }
}

impl Scan {
    fn open(
        reading: &Reading,
        id: usize,
        stream: &StreamRecord,
        ticks: RangeInclusive<Tick>,
        columns: u64,
    ) -> Result<Scan, Fault> {
        let index = ReadTable::read(reading.transaction(), index_name(stream.part()))?;
        let log = LogReader::open(reading.transaction(), stream.part().into())?;
        let (numbers, ordered) = (stream.segments.clone(), stream.ordered);
        let mut scan = Scan { index, log, id, numbers, ordered, ticks, columns, keys: Vec::new() };
        if ordered && stream.first < *scan.ticks.start() {
            scan.seek()?;
        }
        Ok(scan)
    }

    fn record(&self, number: u64) -> Result<SegmentRecord, Fault> {
        self.index.get(segment_key(self.id, number), records::decode)
    }

    /// Bisects to the first segment that reaches the first tick wanted.
    fn seek(&mut self) -> Result<(), Fault> {
        let mut end = self.numbers.end;
        while self.numbers.start < end {
            let middle = self.numbers.start.midpoint(end);
            if self.record(middle)?.ticks()?.end() < self.ticks.start() {
                self.numbers.start = middle + 1;
            } else {
                end = middle;
            }
        }
        Ok(())
    }

    /// The next segment that may have a row that is wanted.
    fn next_record(&mut self) -> Result<Option<SegmentRecord>, Fault> {
        while let Some(number) = self.numbers.next() {
            let record = self.record(number)?;
            let span = record.ticks()?;
            if self.ordered && span.start() > self.ticks.end() {
                break;
            }
            if overlap(&span, &self.ticks) && self.may_hold_keys(&record) {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    fn next(&mut self) -> Result<Option<Segment>, Fault> {
        while let Some(record) = self.next_record()? {
            let segment = self.read(&record)?;
            if segment.block.len > 0 {
                return Ok(Some(segment));
            }
        }
        Ok(None)
    }

    fn may_hold_keys(&self, record: &SegmentRecord) -> bool {
        let columns = &record.chunk.columns[1..];
        self.keys.iter().all(|(column, words)| {
            columns.get(*column).and_then(|column| column.range()).is_none_or(|range| overlap(&range, words))
        })
    }

    fn read(&mut self, record: &SegmentRecord) -> Result<Segment, Fault> {
        let mut segment = codec::decode_segment(record, self.columns, |extent| self.log.read(extent))?;
        let start = segment.ticks.partition_point(|tick| tick < self.ticks.start());
        let len = segment.ticks[start..].partition_point(|tick| tick <= self.ticks.end());
        segment.cut(start..start + len);
        Ok(segment)
    }
}

fn overlap(a: &RangeInclusive<i64>, b: &RangeInclusive<i64>) -> bool {
    a.start().max(b.start()) <= a.end().min(b.end())
}
