//! Failed, torn and lost writes at every point of a history: no acknowledged commit is lost, and none is in part.

use std::fs;
use std::path::Path;

use crate::disk::{Disk, Failure};
use crate::generate::cases;
use crate::model::*;
use crate::*;

/// Runs a history until the disk fails, and returns how many steps were acknowledged.
fn run(disk: &Disk, steps: &[Step]) -> Result<usize, Error> {
    let store = Store::create_on(Path::new("simulated"), disk.clone())?;
    let Some(failed) = steps.iter().position(|step| step.commit(&store).is_err()) else { return Ok(steps.len()) };
    for later in [store.wait(), store.submit(Batch::default()), store.read().map(drop)] {
        let Err(Error::Io { cause, .. }) = later else { panic!("the failure was forgotten: {later:?}") };
        assert_eq!(cause.kind(), std::io::ErrorKind::StorageFull);
    }
    Ok(failed)
}

/// The file holds the acknowledged steps and at most one more, for readers and writers alike, and can go on.
#[track_caller]
pub fn assert_recovers(path: &Path, steps: &[Step], acknowledged: usize) {
    let before = fs::read(path).unwrap();
    let reader = Store::open_reader(path).unwrap();
    let done = acknowledged + usize::from(Model::read(&reader).unwrap() != Model::after(&steps[..acknowledged]));
    assert_holds(&reader, &steps[..done]);
    drop(reader);
    assert!(fs::read(path).unwrap() == before, "a reader changed the file");

    let end = steps.len().min(done + 2);
    let writer = Store::open_writer(path).unwrap();
    steps[done..end].iter().for_each(|step| step.commit(&writer).unwrap());
    drop(writer);
    assert_holds(&Store::open_reader(path).unwrap(), &steps[..end]);
}

#[test]
fn every_fault_leaves_a_whole_commit() {
    let (_directory, path) = scratch();
    let (mut faults, mut unborn) = (0, 0);
    for seed in 0..cases(1, 4) as u64 {
        let steps = history(seed, cases(4, 9), &[2, 40, 600]);
        let sound = Disk::failing(usize::MAX, Failure::Once, 0);
        assert_eq!(run(&sound, &steps).unwrap(), steps.len());
        for fail_at in 1..=sound.operations() {
            let failures = [Failure::Once, Failure::Kill, Failure::PowerCut];
            for failure in failures.into_iter().cycle().skip(fail_at).take(cases(1, 3)) {
                println!("seed {seed}: {failure:?} at operation {fail_at}");
                let disk = Disk::failing(fail_at, failure, seed << 32 | fail_at as u64);
                match run(&disk, &steps) {
                    // A world that fails so early never takes its name.
                    Err(error) => {
                        assert!(matches!(error, Error::Io { .. }), "{error}");
                        unborn += 1;
                    }
                    Ok(acknowledged) => {
                        fs::write(&path, disk.remains()).unwrap();
                        assert_recovers(&path, &steps, acknowledged);
                        faults += 1;
                    }
                }
            }
        }
    }
    println!("{faults} faults recovered from, and {unborn} during creation");
    assert!(faults >= cases(40, 1000));
}
