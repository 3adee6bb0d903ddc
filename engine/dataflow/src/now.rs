//! Comparisons with `now`. Each is monotonic in time, so for a given row it changes at most once.

use whilom_query::value::scalar::Op;
use whilom_query::value::word::to_float;
use whilom_query::value::{Base, ESCHATON, NONE, Tick};

use crate::term::{Form, Outcome, Scope, Term};

/// A test that has not changed by this tick never does.
const HORIZON: Tick = 1 << 62;

/// Whether a comparison goes from false to true as time passes, and not the other way.
pub fn rises(test: &Term) -> bool {
    let Form::Apply(op, _) = test.form else { return true };
    let Some(at) = test.args.iter().position(Term::reads_now) else { return true };
    let turns = matches!((op, at), (Op::Neg, _) | (Op::Sub | Op::Gt | Op::Ge, 1) | (Op::Lt | Op::Le, 0));
    rises(&test.args[at]) != turns
}

/// The first tick at which a comparison has the value that it then keeps, `rising`, or `eschaton` if there is none.
pub fn flip(test: &Term, rising: bool, scope: &Scope) -> Outcome<Tick> {
    let flipped = |now: Tick| test.eval(&Scope { now, ..*scope }).map(|truth| (truth == 1) == rising);
    if flipped(0)? {
        return Ok(0);
    }
    let Some(guess) = gap(test, scope)? else { return Ok(ESCHATON) };
    // The gap is right to within a tick unless floats round it, so the search seldom goes past its first probes.
    let mut probes = [guess, guess + 1, guess - 1].into_iter();
    let (mut before, mut after) = (0, HORIZON);
    while after - before > 1 {
        let probe = probes.find(|&tick| before < tick && tick < after).unwrap_or(before.midpoint(after));
        if flipped(probe).unwrap_or(true) { after = probe } else { before = probe }
    }
    Ok(if after == HORIZON { ESCHATON } else { after })
}

/// How far apart the sides are at tick 0, unless no passing of time can close the gap.
fn gap(test: &Term, scope: &Scope) -> Outcome<Option<Tick>> {
    let (Form::Apply(_, types), [left, right]) = (&test.form, &test.args[..]) else { return Ok(Some(0)) };
    let sides = [left.eval(scope)?, right.eval(scope)?];
    if sides.contains(&NONE) || sides.contains(&ESCHATON) {
        return Ok(None);
    }
    let gap = match types[0].base {
        Base::Float => (to_float(sides[0]) - to_float(sides[1])).abs() as u64,
        _ => sides[0].abs_diff(sides[1]),
    };
    Ok(Some(gap.min(HORIZON as u64) as Tick))
}
