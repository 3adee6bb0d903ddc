//! Reading a world while another thread steps it.

use whilom::World;

use crate::{Folder, ask, options, run};

const BEATS: &str = "event Beat(n: int); affinity Total(n: int); Beat(now) when true; set Total[] += n when Beat(n);";

#[test]
fn a_reader_sees_whole_ticks_while_the_world_steps_and_is_saved() {
    let (folder, mut world) = (Folder::new(), run(BEATS, 1));
    let mut reader = world.reader().unwrap();
    reader.latest().unwrap().define("view Odd(n) when Total(n), n % 2 == 1;").unwrap();
    world.step(1).unwrap();
    assert_eq!(ask(reader.latest().unwrap(), "Odd(n) at _"), "1, 3");
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            (0..50).for_each(|_| world.step(3).unwrap());
            world.save(folder.path("saved"), false).unwrap();
            world.define("event Late(n: int); Late(n) when Beat(n);").unwrap();
            (0..16).for_each(|_| world.step(3).unwrap());
        });
        while !writer.is_finished() {
            let seen = reader.latest().unwrap();
            let now = seen.now();
            assert_eq!(
                ask(seen, "Total(total), beats = count { Beat(_) at _ }"),
                format!("{} {now}", now * (now + 1) / 2)
            );
        }
    });
    assert_eq!(ask(reader.latest().unwrap(), "n = count { Late(_) at _ }"), "48");
    assert!(reader.latest().unwrap().step(1).unwrap_err().to_string().contains("reading only"));

    // The reader does not keep the write lock.
    world.close().unwrap();
    World::open(folder.path("saved"), &options()).unwrap().step(1).unwrap();
    assert_eq!(reader.latest().unwrap().now(), 201);
}
