//! `market.wh` in plain Rust.
//!
//! `market BUYERS FIRMS TICKS` prints the firms' takings and the sum of their prices at the end.

use std::cmp::Reverse;

use floors::{Random, numbers};

struct Firm {
    price: i64,
    supply: usize,
    takings: i64,
    /// This tick's customers, who sort richest first.
    orders: Vec<(Reverse<i64>, usize)>,
}

struct Buyer {
    cash: i64,
    wage: i64,
    usual: usize,
}

fn sell(f: usize, firm: &mut Firm, buyers: &mut [Buyer]) {
    let demand = firm.orders.len();
    if demand > firm.supply {
        firm.orders.select_nth_unstable(firm.supply);
        firm.orders.truncate(firm.supply);
    }
    for (_, b) in firm.orders.drain(..) {
        buyers[b].cash -= firm.price;
        buyers[b].usual = f;
        firm.takings += firm.price;
    }
    firm.price = (firm.price + (demand as i64 - firm.supply as i64).signum()).max(1);
}

fn main() {
    let [buyers, firms, ticks] = numbers("market BUYERS FIRMS TICKS");
    let mut random = Random(1);
    let firm =
        |_| Firm { price: random.roll(80, 120), supply: random.roll(20, 60) as usize, takings: 0, orders: Vec::new() };
    let mut firms: Vec<Firm> = (0..firms).map(firm).collect();
    let buyer = |_| Buyer { cash: random.roll(0, 500), wage: random.roll(100, 500), usual: random.below(firms.len()) };
    let mut buyers: Vec<Buyer> = (0..buyers).map(buyer).collect();

    for tick in 1..=ticks {
        for (b, buyer) in buyers.iter_mut().enumerate() {
            let other = random.below(firms.len());
            let (price, f) = (firms[buyer.usual].price, buyer.usual).min((firms[other].price, other));
            if price <= buyer.cash {
                firms[f].orders.push((Reverse(buyer.cash), b));
            }
            if (tick + b + 1) % 7 == 0 {
                buyer.cash += buyer.wage;
            }
        }
        for (f, firm) in firms.iter_mut().enumerate() {
            sell(f, firm, &mut buyers);
        }
    }
    let total = |of: fn(&Firm) -> i64| firms.iter().map(of).sum::<i64>();
    println!("{},{}", total(|firm| firm.takings), total(|firm| firm.price));
}
