//! `spread.wh` in plain Rust.
//!
//! `spread PEOPLE TICKS` prints how many illnesses have begun by the end.

use std::collections::VecDeque;

use floors::{Lists, Random, numbers};

const CONTACTS: usize = 5;
const ILLNESS: u32 = 7;

fn network(people: usize, random: &mut Random) -> Lists<u32> {
    let mut pairs = Vec::new();
    for a in 0..people as u32 {
        for b in (0..CONTACTS).map(|_| random.below(people) as u32).filter(|&b| b != a) {
            pairs.extend([(a, b), (b, a)]);
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    Lists::new(pairs.into_iter())
}

fn main() {
    let [people, ticks] = numbers("spread PEOPLE TICKS");
    let mut random = Random(1);
    let contacts = network(people, &mut random);
    // Who is ill, and until when, in the order in which they recover.
    let mut ill: VecDeque<(u32, u32)> = (49..people as u32).step_by(50).map(|p| (p, ILLNESS)).collect();
    // The last tick in which each person cannot catch it.
    let mut safe_through = vec![0; people];
    ill.iter().for_each(|&(p, _)| safe_through[p as usize] = u32::MAX);
    let mut cases = ill.len();
    let mut caught = Vec::new();

    for tick in 1..=ticks as u32 {
        for &(a, _) in &ill {
            for &b in contacts.of(a) {
                if safe_through[b as usize] < tick && random.chance(0.05) {
                    safe_through[b as usize] = u32::MAX;
                    caught.push((b, tick + ILLNESS));
                }
            }
        }
        while let Some((p, _)) = ill.pop_front_if(|&mut (_, until)| until == tick) {
            safe_through[p as usize] = tick + random.roll(10, 40) as u32;
        }
        cases += caught.len();
        ill.extend(caught.drain(..));
    }
    println!("{cases}");
}
