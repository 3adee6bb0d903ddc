//! Looks for damage everywhere, and says where it lies.

use std::path::Path;

use crate::error::{Error, Fault, Section};
use crate::file::{self, Handle};
use crate::gauge::Gauge;
use crate::guard::guard;
use crate::records::StreamRecord;
use crate::{Part, Reading, Store, Tick, codec};

/// Decodes all that the manifest promises. The ledger goes first: damage reported elsewhere means that it is whole.
pub(crate) fn contents(reading: &Reading) -> Result<(), Error> {
    reading.entries()?;
    let gauge = Gauge::new(format_args!("checking"), reading.manifest().streams.iter().map(|it| it.rows).sum(), "rows");
    for part in [Part::Ledger, Part::Chronicle] {
        let mut streams = reading.manifest().streams.iter().filter(|stream| stream.part() == part);
        streams.try_for_each(|stream| check_stream(reading, stream, &gauge))?;
    }
    drop(gauge);
    let snapshots = reading.snapshots()?;
    let gauge = Gauge::new(format_args!("checking"), snapshots.len() as u64, "snapshots");
    for tick in snapshots {
        reading.with_snapshot(tick, |log, parts| {
            let mut chunks = parts.iter().flat_map(|(_, chunks)| chunks);
            chunks.try_for_each(|chunk| codec::decode_block(chunk, |extent| log.read(extent)).map(drop))
        })?;
        gauge.add(1);
    }
    Ok(())
}

fn check_stream(reading: &Reading, stream: &StreamRecord, gauge: &Gauge) -> Result<(), Error> {
    let mut rows = 0;
    for segment in reading.segments(&stream.stream(), Tick::MIN..=Tick::MAX, u64::MAX)? {
        let len = segment?.block.len as u64;
        rows += len;
        gauge.add(len);
    }
    reading.guard(stream.part().into(), || {
        if rows == stream.rows { Ok(()) } else { Err(Fault::Damaged("a stream's rows do not match the manifest")) }
    })
}

/// Runs redb's own check on the file as it is now, past any cache. A file without a name cannot be opened for that.
pub(crate) fn pages(handle: &Handle) -> Result<(), Error> {
    handle.place().map_or(Ok(()), |place| guard(handle.name(), Section::Structure, || file::check_pages(place)))
}

/// redb's check says only that some page is bad. Users want to know whether it is one that replay can rebuild.
pub(crate) fn locate_damage(path: &Path, error: Error) -> Error {
    if !matches!(error, Error::Damaged { .. }) {
        return error;
    }
    match Store::open_salvage(path).and_then(|store| contents(&store.read()?)) {
        Err(located @ Error::Damaged { .. }) => located,
        _ => error,
    }
}
