//! Seeded data files.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use floors::{DAY, FIRST_DAY, Random};

/// The days that generated ratings span. The OTC network's span about as many.
pub const RATING_DAYS: u64 = 2_000;
/// The ticks in which people are born.
pub const LIFE_TICKS: u64 = 100_000;
pub const REGIONS: usize = 100;

fn write(path: &Path, rows: impl FnOnce(&mut BufWriter<File>, &mut Random) -> Result<()>) -> Result<()> {
    let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
    rows(&mut file, &mut Random(1))?;
    Ok(file.flush()?)
}

/// Ratings like those of the OTC network: about six for each user, a tenth of them bad, and many of them returned.
///
/// Users trade in circles that each last for two years, where a few get most of the ratings and a few turn to fraud.
pub fn ratings(path: &Path, count: u64) -> Result<()> {
    const CIRCLE: usize = 200;
    const LASTS: usize = 730;
    let circles = (count as usize / (6 * CIRCLE)).max(8);
    write(path, |file, random| {
        let mut answers = vec![Vec::new(); RATING_DAYS as usize + 64];
        for day in 1..=RATING_DAYS as usize {
            let (mut pairs, quota) = (HashSet::new(), (count / RATING_DAYS) as usize);
            while pairs.len() < quota {
                let (a, b, score) = answers[day].pop().unwrap_or_else(|| {
                    let age = random.below(LASTS);
                    let circle = (day + LASTS - age) * circles / (RATING_DAYS as usize + LASTS);
                    let (a, bound) = (random.below(CIRCLE), 1 + random.below(CIRCLE));
                    let bound = 1 + random.below(bound);
                    let b = random.below(bound);
                    let is_fraud = (b + circle).is_multiple_of(5) && age > LASTS * 2 / 3;
                    let score = match is_fraud || random.chance(0.04) {
                        true => [-1, -5, -10, -10][random.below(4)],
                        false => [1, 1, 1, 1, 2, 3, 5, 10][random.below(8)],
                    };
                    let (a, b) = (circle * CIRCLE + a, circle * CIRCLE + b);
                    if random.chance(0.3) {
                        let longest = 1 + random.below(60);
                        answers[day + 1 + random.below(longest)].push((b, a, score));
                    }
                    (a, b, score)
                });
                if a != b && pairs.insert((a, b)) {
                    let time = FIRST_DAY + day as i64 * DAY + (pairs.len() - 1) as i64 * DAY / quota as i64;
                    writeln!(file, "{a},{b},{score},{time}")?;
                }
            }
        }
        Ok(())
    })
}

/// People in the order of their births, until their births and deaths number so many changes.
pub fn lives(path: &Path, changes: u64) -> Result<()> {
    const LONGEST: i64 = LIFE_TICKS as i64 / 5;
    // A tenth of them outlive the register.
    let people = changes * 10 / 19;
    write(path, |file, random| {
        writeln!(file, "id,region,born,died")?;
        for id in 1..=people {
            let born = (id * LIFE_TICKS).div_ceil(people) as i64;
            let died = Some(born + random.roll(1, LONGEST)).filter(|&died| died <= LIFE_TICKS as i64);
            writeln!(file, "{id},{},{born},{}", random.below(REGIONS), cell(died))?;
        }
        Ok(())
    })
}

/// A random tree of so many links under node 0, and so many changes in each tick: by turns a link is cut, and the node
/// that it held is hung from another.
pub fn links(path: &Path, count: usize, ticks: usize, each_tick: usize) -> Result<()> {
    write(path, |file, random| {
        // Each node's parent, and the tick in which that link was made, unless it is loose.
        let mut links: Vec<_> = (0..=count).map(|node| Some((random.below(node), 0))).collect();
        let mut loose = None;
        writeln!(file, "child,parent,made,cut")?;
        for tick in (1..=ticks).flat_map(|tick| std::iter::repeat_n(tick, each_tick)) {
            if let Some(node) = loose.take() {
                links[node] = Some((random.below(node), tick));
                continue;
            }
            let node = 1 + random.below(count);
            if let Some((parent, made)) = links[node].take() {
                writeln!(file, "{node},{parent},{made},{tick}")?;
            }
            loose = Some(node);
        }
        for (node, link) in links.iter().enumerate().skip(1) {
            link.map_or(Ok(()), |(parent, made)| writeln!(file, "{node},{parent},{made},"))?;
        }
        Ok(())
    })
}

fn cell(number: Option<i64>) -> String {
    number.map(|it| it.to_string()).unwrap_or_default()
}
