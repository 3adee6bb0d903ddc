//! Each mistake gives one error, which names what is at fault and says what to write instead.

use crate::{accepted, messages, refused};

/// Each line is a program, ` => `, and the pieces that its error must hold, with ` & ` between them.
fn assert_each(table: &str) {
    let wrong = table.lines().filter_map(|line| line.trim().split_once(" => ")).filter_map(|(program, pieces)| {
        let found = messages(&refused(program));
        let is_right = found.len() == 1 && pieces.split(" & ").all(|piece| found[0].contains(piece));
        (!is_right).then(|| format!("{program}\n    {found:?}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_show_statement_is_checked() {
    assert_each(
        r##"
        show Persn(label: name); => no type or enum `Persn` & `Person`?
        show Person(lable: name); => no role `lable` & `label`?
        show Person(label: [name, nme]); => no column `nme` & `name`?
        show Person(label: mood); => `label` is a text
        show Person(label); => needs a column
        show Person(x: mood); => both an `x` and a `y`
        show Person(born: mood, born: mood); => given twice
        show Person(observer); => cannot be the `observer`
        show Person(parents: name); => another type
        show Friend(parents: a); => both `parents` and a `child`
        show Talk(partners); => cannot hold `partners`
        show Talk(label: a); => for an existent
        show Tone(Wram: "#ff0000"); => no variant `Wram` & `Warm`?
        show Tone(Warm: "red"); => needs a colour & hexadecimal
        "##,
    );
}

#[test]
fn misspelt_names_get_a_suggestion() {
    assert_each(
        r#"
        Out(1) when Persn(p), p.mood > 0; => no type `Persn` & `Person`?
        Out(p.mod) when Person(p); => `Person` has no column `mod` & `mood`?
        Out(1) when Person(p, nme: n), n == "x"; => `nme` & `name`?
        Out(amuont) when N(amount); => `amuont` & `amount`?
        Talk(a, a, Wram) when Person(a); => `Wram` & `Warm`?
        Out(1) when t = Tone.Clod; => `Tone` has no variant & `Cold`?
        Out(flor(1.5)) when true; => no function `flor` & `floor`?
        Out(cuont { N(_) }) when true; => `cuont` & `count`?
        unit season = 9; Out(2 seasns) when true; => no unit `seasns` & `seasons`?
        const LIMIT = 3; Out(LIMT) when true; => `LIMT` & `LIMIT`?
        Out(1) when Person.strat(p); => `.strat` & `start`?
        evnt Ring(n: int); Ring(1) when true; => `evnt` & `event`?
        table T(a: int, b: int) symetric; => `symetric` & `symmetric`?
        table T(a: string); T("x"); => `string` & write `text`
        def Unused(x) when Persn(x); => `Persn` & `Person`?
        Out(Spec[1].bed) when true; => `bed` & `beds`?
        include "std/kinshp"; => std/kinshp & `std/kinship`?
        "#,
    );
}

#[test]
fn syntax_errors_say_what_was_expected() {
    assert_each(
        r#"
        Out(1) when N(x) and N(y); => found `and` & joined with `,`
        Out(1) when N(x) or N(y); => found `or` & braces
        Out(1) when { N(x) } or { N(x) } else { N(x) }; => both `or` and `else`
        Out(1) when not 1 > 2; => `not` must stand & `!`
        Out(1) when N(x), x + 1 = 2; => found `=` & `==`
        Out(1) when N(end); => `end` is a keyword
        Out(1) when x = N(1); => `N(...)` is a condition
        const NAME = “Ada”; => curly quote & straight
        const NAME = "Ada; => no closing
        const NAME = "a\qb"; => `\q` is not an escape
        const NAME = "a { b"; => not closed & `{{`
        const limit = 3; => capital letter & `Limit`
        const N = 3; Out(N days) when true; => found `days` & `n * 1 day`
        event E(int); => needs a name and a type
        Person.end(p) when Person(p); => `end Person(...)`
        view V(1) when true; => expected a variable
        Out(99999999999999999999) when true; => does not fit
        Out(1) when true => does not end with `;`
        "#,
    );
}

#[test]
fn types_and_variables_are_checked() {
    assert_each(
        r#"
        Out(p) when Person(p); => column `n` of `Out` & `Person` & `.id`
        Out(1) when N(x), x; => needs `bool` & `x != 0`
        Out(1) when N(x), x = 2; => already bound & `==`
        Out(x.mood) when N(x); => needs a reference
        Out(1) when Person(p), s = p.name + "!"; => `text` & insertion
        Out(1) when Talk(_, _, "Warm"); => without quotes
        Out(1) when { x = 1 } or { x = "a" }; => `x` in every branch
        Out(y) when { N(y) } or { N(z) }; => `y` is local
        Out(1) when not N(x), N(x); => `x` is bound here
        Out(1) when not N(x), { N(x) } or { Maybe(x) }; => `x` is bound here
        Out(1, 2) when true; => has 1 column & given 2
        Out(1) when N(1, x: 2); => given twice
        Out(none) when true; => `none` cannot be stored & `Out`
        Out(Spec[1]) when true; => several columns & `Spec[...].beds`
        Out(Charge[1]) when true; => 2 keys & `Charge[a, b]`
        Out(N[1]) when true; => `N` has no key
        Out(abs(1, 2)) when true; => `abs` takes 1 argument
        Out(year(now)) when true; => `year` needs a calendar
        enum Weather { Cold } Out(1) when t = Cold; => several enums & `Tone.Cold`
        Out(1) when Friend(a, b) at t; => `t`, which is not bound & during
        Out(1) when Charge(a, b) at _; => `Charge` cannot be read `at _`
        Out(1) when Charge.end(a, b, v); => only the affinity's key columns
        Out(1) when Talk(a, b) during (s, e); => `Talk` is an event
        def Big(x) when x > 1; Out(y) when Big(y); => `x` is not bound & left of the call
        def Any(x) when true; Out(y) when Any(y); => does not bind its parameter `x`
        "#,
    );
}

#[test]
fn declarations_and_heads_are_checked() {
    assert_each(
        r#"
        event Out(m: int); => `Out` is declared twice
        existent Town(name: text); Town("x"); => must be its id
        table T(a: int, a: int); => column `a` twice
        table T(a: int, b: text) symmetric; => two columns of one type
        event E(a: int) key(a); => cannot have the option `key`
        table T(a: int range 0..=1); => cannot have a range
        affinity A(value: int) half_life 2; => `half_life` & `float`
        affinity A(value: int) range 5..=1; => is empty
        affinity A(value: int) decay -1 per tick; => negative
        affinity A(value: int) decay roll(1, 2) per tick; => random draw
        affinity A(value: int) decay 1 per 0 ticks; => more than zero
        relation R = N start > 1 end < 0; => only follow an affinity
        relation R = Charge start > 1 end > 5; => both start and end `R`
        const A = B; const B = A; Out(A) when true; => `A`, `B`
        const A = 1 / 0; => division by zero
        const A = now; => must be constant
        fn f(x) = g(x); fn g(x) = f(x); Out(f(1)) when true; => may not recurse & `f`, `g`
        def D(x) when D(x); Out(x) when D(x); => may not recurse
        calendar tick = 1 day, start = "soon"; Out(1 day) when true; => "soon" is not a date
        Out(1); => cannot be a fact & `initially`
        start N(1); => no `when`
        N(1) when true; => `start N(...)`
        start Out(1) when true; => leave `start` out
        start Person(1) when true; => column `name`
        start N(1) for 0 when true; => at least 1 tick
        Out(1) for 2 when true; => only `start` takes `for`
        start N(new x), Out(x) when true; => `new` can only
        set p.name += "x" when Person(p); => nothing can be added
        set Spec[1].beds = 2 when true; => `start Spec(...)`
        view V(x) when N(x); start V(1) when true; => `V` is a view
        load Out from "x.csv"; => needs `at`
        load Out from "x.csv" at unix(t); => needs a calendar
        "#,
    );
}

#[test]
fn views_and_patterns_keep_to_their_restrictions() {
    assert_each(
        r#"
        view V(x) when N(x), chance(0.5); => a view cannot use `chance` & `noise
        view V(a) when pair(a, b, 1) { N(a), N(b) }; => `pair`
        view V(x) when N(x), x == now; => `V` cannot use `now`
        view V(x) when N(x), not { now > x }; => `V` cannot use `now`
        view V(x) when N(x), now + now > x; => `V` cannot use `now`
        view V(x) when N(x), every 2; => cannot use `every`
        view V(x) when N(x), not V(x); => `V` depends on itself & `not`
        view V(x) when N(x); view V(x) when x = count { V(_) }; => aggregate
        view V(x) when N(x); view V(x) when V(x) at _; => history
        view V(x) when V(x); => gives all of its columns a type
        view V(x) when N(x); view V(x) when x = 0.5; => first clause & `float`
        view V(x) when N(x); view V(x, y) when N(x), N(y); => first clause of `V` has 1
        view V(x) when Nope(x); view W(y) when V(y); Out(y) when W(y); => no type `Nope`
        view V(x) when N(x); Out(x) when V.start(x); => `V.start` & at now - 1
        pattern P(x) { N(x); } => begin with an event
        pattern P(x) { Out(x); unless Out(x); } => `within 30 days`
        pattern P(x) { Out(x); unless Out(x) until t9; then Out(x) at t2; } => `at t9` & `t2`?
        pattern P(x) { Out(x), chance(0.5); } => a pattern cannot use
        pattern P(y) { Out(x); } => `y` is not bound
        pattern P(x) { V.start(x); } view V(x) when P(x) at _; => `P` reads itself & `V`
        "#,
    );
}

#[test]
fn an_input_reads_no_event_of_its_own_tick() {
    let program = accepted("");
    assert!(messages(&program.input("do Out(1) when Out(2);").unwrap_err())[0].contains("without `at`"));
    assert_eq!(program.input("do start N(1), Out(2)").unwrap().1.heads.len(), 2);
    assert_eq!(program.input("set p.mood = 1 when Person(p);").unwrap().1.body.len(), 1);
}

#[test]
fn what_a_symmetric_type_doubles_is_warned_of() {
    let warnings = |rule: &str| accepted(rule).warnings.iter().map(|each| each.message.clone()).collect::<String>();
    assert!(warnings("end Friend(a, b) when Friend(a, b), chance(0.1);").starts_with("this draw happens twice"));
    assert!(warnings("start Person(new c, \"x\") when Friend(a, b);").starts_with("this `new`"));
    let bond = "affinity Bond(a: Person, b: Person, value: int) symmetric;";
    assert!(warnings(&format!("{bond} set Bond[a, b] += 1 when Friend(a, b);")).starts_with("this addition"));
    assert_eq!(warnings("end Friend(a, b) when Friend(a, b), a < b, chance(0.1);"), "");
    assert_eq!(warnings("set a.mood += 1, set Charge[a, b] += 1 when Friend(a, b);"), "");
}
