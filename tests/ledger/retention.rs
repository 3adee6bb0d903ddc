//! A world whose old ticks are trimmed answers, goes on and forks like one that has them all.

use whilom::{Fork, World};

use crate::dice::Dice;
use crate::revisions::STORIES;
use crate::{Folder, ask, contents, digest, open, options, rounds, worlds};

#[test]
fn trimmed_ticks_are_rebuilt() {
    for seed in 0..rounds(2, 40) {
        let (folder, program) = (Folder::new(), worlds::world(&mut Dice::new(seed), 6) + STORIES);
        let [mut whole, mut trimmed] = [("whole", None), ("trimmed", Some(5))].map(|(name, keep)| {
            let mut world = World::from_text(&program, &options().threads(2).out(folder.path(name))).unwrap();
            keep.into_iter().for_each(|ticks| world.retain(ticks).unwrap());
            world.step(12).unwrap();
            world
                .define("view Idle(a) when Sim(a), not Works(a, _); end Wed(a, _) when Idle(a), chance(0.1);")
                .unwrap();
            world.step(18).unwrap();
            world.close().unwrap();
            open(&folder.path(name))
        });
        let stored = |world: &mut World| world.info().unwrap().types.iter().find(|it| it.name == "Talk").unwrap().rows;
        assert!(stored(&mut trimmed) < stored(&mut whole));
        assert_eq!(trimmed.info().unwrap().trimmed_before, Some(25));
        for tick in [30, 25, 24, 13, 3, 0, 12, 20] {
            assert_eq!(contents(&mut trimmed, tick), contents(&mut whole, tick), "seed {seed}, tick {tick}");
        }
        for query in ["Talk(a, b, n) at t", "Idle(a) during (s, e)"] {
            assert_eq!(ask(&mut trimmed, query), ask(&mut whole, query));
        }
        let mut fork = trimmed.fork(&Fork::at(10)).unwrap();
        assert!(fork.diff(&mut whole, Some(10)).unwrap().is_none());
        trimmed.step(5).and(whole.step(5)).unwrap();
        assert_eq!(digest(&mut trimmed), digest(&mut whole));
        trimmed.verify().unwrap();
    }
}
