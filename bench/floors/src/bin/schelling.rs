//! `schelling.wh` in plain Rust.
//!
//! `schelling AGENTS SIDE TICKS` prints how many agents are content at the end.

use floors::{Random, numbers};

const WANTED: usize = 4;
const FREE: u8 = 2;

struct Agent {
    kind: u8,
    x: usize,
    y: usize,
}

struct Grid {
    side: usize,
    kinds: Vec<u8>,
}

impl Grid {
    fn around(&self, n: usize) -> [usize; 3] {
        [if n == 0 { self.side - 1 } else { n - 1 }, n, if n + 1 == self.side { 0 } else { n + 1 }]
    }

    fn is_content(&self, agent: &Agent) -> bool {
        let mut alike = 0;
        for y in self.around(agent.y) {
            for x in self.around(agent.x) {
                alike += usize::from(self.kinds[y * self.side + x] == agent.kind);
            }
        }
        // The agent has counted itself.
        alike > WANTED
    }
}

fn main() {
    let [count, side, ticks] = numbers("schelling AGENTS SIDE TICKS");
    let mut random = Random(1);
    let mut grid = Grid { side, kinds: vec![FREE; side * side] };
    let mut agents = Vec::new();
    for id in 1..=count {
        let (kind, cell) = (random.below(2) as u8, id * 7_919 % (side * side));
        grid.kinds[cell] = kind;
        agents.push(Agent { kind, x: cell % side, y: cell / side });
    }
    let mut wants = Vec::new();

    for _ in 1..=ticks {
        for (a, agent) in agents.iter().enumerate() {
            if !grid.is_content(agent) {
                let (x, y) = (random.below(side), random.below(side));
                if grid.kinds[y * side + x] == FREE {
                    wants.push((a, x, y));
                }
            }
        }
        for (a, x, y) in wants.drain(..) {
            let agent = &mut agents[a];
            if grid.kinds[y * side + x] == FREE {
                grid.kinds[agent.y * side + agent.x] = FREE;
                grid.kinds[y * side + x] = agent.kind;
                (agent.x, agent.y) = (x, y);
            }
        }
    }
    println!("{}", agents.iter().filter(|agent| grid.is_content(agent)).count());
}
