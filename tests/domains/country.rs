//! The country of many towns.

use whilom::{Options, World};

use crate::{Game, example, sure};

fn country(options: Options) -> Game {
    Game(sure(World::from_file(example("country.wh"), &options)))
}

#[test]
fn only_the_town_that_is_visited_is_awake() {
    let mut game = country(Options::default());
    game.wait("1 year").holds("sum(p.people) { Province(p) } > 10_050_000, not Town(_) at _");
    game.play("Visit(3, 17)", 8).holds(
        "count { Town(_) } == 200, count(t) { Street(_, t) } == 1
         Town(t, 3, 17), t.people > 1_000, count { Citizen(_) } == t.people, sum(c.coins) { Citizen(c) } == t.coins",
    );
    game.play("Visit(40, 0)", 10).holds("Town(t, 40, 0), count { Citizen(_) } == t.people, not Town(_, 3)");
    game.play("Leave()", 4).holds("not Town(_), not Citizen(_)");
}

#[test]
fn a_friend_outlives_a_fever_that_nobody_watched() {
    let mut game = country(Options::default().set("PROVINCES", "4"));
    game.play("Visit(3, 17)", 8).play("Dine()", 1);
    let (friend, people) = ("Friend(c), Citizen(c, street, name, meals: 1)", game.int("count { Citizen(_) }"));
    let (before, coins) = (game.rows(friend), game.int("sum(c.coins) { Friend(c) }"));
    assert_eq!(before.len(), 1);
    game.play("Leave()", 200).play("Fever(3)", 200).play("Visit(3, 17)", 8);
    assert_eq!(game.rows(friend), before);
    game.holds(&format!("count {{ Citizen(_) }} < {people} - 20, avg(c.health) {{ Citizen(c) }} < 0.55"));
    game.holds(&format!("Friend(c), c.coins > {coins} + 20"));
}

#[test]
fn the_month_of_the_census_alone_has_people_in_it() {
    let mut game = country(Options::default().set("PROVINCES", "2").set("CENSUS", "1822"));
    game.wait("4 years").holds(
        "count { Citizen(_) at tick(\"1822-06-15\") } > 1_000
         not Citizen(_) at tick(\"1822-05-15\"), not Citizen(_) at tick(\"1822-07-15\")",
    );
}
