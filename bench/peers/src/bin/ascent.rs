//! `views-recursive.wh` in `ascent`, from scratch.
//!
//! `ascent LINKS` evaluates over the links that are never cut. It prints the size and a checksum of each view, and on
//! stderr the CPU seconds that evaluating took.

use ascent::aggregators::count;
use cpu_time::ProcessTime;
use floors::{arguments, rows};

ascent::ascent! {
    struct Views;

    relation link(i64, i64);
    relation parent(i64);
    relation grand(i64, i64);
    relation brood(i64, i64);
    relation under(i64);

    grand(x, g) <-- link(x, p), link(p, g);
    parent(p) <-- link(_, p);
    brood(p, n as i64) <-- parent(p), agg n = count() in link(_, p);
    under(0);
    under(x) <-- under(p), link(x, p);
}

fn summary(values: impl ExactSizeIterator<Item = i64>) -> String {
    format!("{},{}", values.len(), values.sum::<i64>())
}

fn main() {
    let [path] = arguments("ascent LINKS");
    let link = rows(&path).filter_map(|[child, parent, _, cut]| (cut == i64::MAX).then_some((child, parent))).collect();
    let mut views = Views { link, ..Views::default() };
    let started = ProcessTime::now();
    views.run();
    eprintln!("{}", started.elapsed().as_secs_f64());
    println!("{}", summary(views.grand.iter().map(|(x, g)| x ^ g)));
    println!("{}", summary(views.brood.iter().map(|(p, n)| p * n)));
    println!("{}", summary(views.under.iter().map(|(x,)| *x)));
}
