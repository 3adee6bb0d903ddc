//! A small world, a random observer of it, and books that are kept without the engine.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use whilom::{Options, Value};

use crate::{Game, float, int};

pub const PROGRAM: &str = include_str!("range.wh");
pub const LANDS: i64 = 4;

/// Every beast, awake or not.
pub const CENSUS: &str = "Land(l), inside l { Beast(b, band, name, debt, trust, mood, scar) }";

#[derive(Clone, Debug, PartialEq)]
pub struct Beast {
    pub land: i64,
    pub id: i64,
    pub band: i64,
    pub name: String,
    pub debt: i64,
    pub trust: f64,
    pub mood: String,
    pub scar: i64,
}

pub fn census(game: &mut Game) -> Vec<Beast> {
    let beast = |row: Vec<Value>| {
        let [land, id, band, debt, scar] = [0, 1, 2, 4, 7].map(|at| int(&row[at]));
        Beast { land, id, band, name: row[3].to_string(), debt, trust: float(&row[5]), mood: row[6].to_string(), scar }
    };
    game.rows(CENSUS).into_iter().map(beast).collect()
}

/// What must be so, from the inputs alone.
#[derive(Default)]
pub struct Books {
    pub heads: BTreeMap<i64, i64>,
    pub debts: BTreeMap<i64, i64>,
    pub scars: BTreeMap<i64, i64>,
    pub owed: BTreeMap<i64, i64>,
    pub budget: i64,
    names: BTreeMap<i64, String>,
    living: BTreeSet<i64>,
    dead: BTreeSet<i64>,
    /// How many the last input added, and how many it took.
    turnover: (usize, usize),
}

pub struct Observer {
    pub game: Game,
    pub books: Books,
    pub beasts: Vec<Beast>,
    pub dice: Rng,
    /// Every input so far, to show when a test fails.
    log: Vec<String>,
}

impl Drop for Observer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the inputs were:\n{}", self.log.join("\n"));
        }
    }
}

impl Observer {
    pub fn new(seed: u64, options: Options) -> Observer {
        let mut game = Game::of(PROGRAM, options.seed(seed));
        let beasts = census(&mut game);
        let books = Books {
            heads: (0..LANDS).map(|land| (land, 10 + 13 * land)).collect(),
            debts: (0..LANDS).map(|land| (land, 7 * land)).collect(),
            living: beasts.iter().map(|beast| beast.id).collect(),
            budget: 300,
            ..Books::default()
        };
        Observer { game, books, beasts, dice: Rng::with_seed(seed), log: vec![format!("// --seed {seed}")] }
    }

    pub fn give(&mut self, input: &str) {
        self.log.push(format!("do {input};"));
        crate::sure(self.game.0.input(format!("{input};").as_str()));
    }

    pub fn step(&mut self) {
        self.log.push(".step".into());
        self.game.step(1);
        self.beasts = census(&mut self.game);
    }

    /// One tick in which it may look somewhere, do something and change the budget.
    pub fn turn(&mut self) {
        self.look();
        self.act();
        if self.dice.u8(..12) == 0 {
            self.books.budget = [0, 3, 8, 20, 50, 300, 300][self.dice.usize(..7)];
            self.give(&format!("budget {}", self.books.budget));
        }
        self.step();
    }

    fn anyone(&mut self) -> Beast {
        self.beasts[self.dice.usize(..self.beasts.len())].clone()
    }

    pub fn look(&mut self) {
        let (Beast { land, band, id, .. }, ticks, count) = (self.anyone(), self.dice.u8(1..8), self.dice.u8(1..6));
        let interest = self.dice.u8(1..100);
        let input = match self.dice.u8(..12) {
            0 => format!("wake l for {ticks} when Land(l), l == {land}"),
            1 => format!("wake l count {count} for {ticks} when Land(l), l == {land}"),
            2 => format!("attend l(visibility: {interest}.0) for {ticks} when Land(l), l == {land}"),
            3 => format!("attend b(narrative: {interest}.0, importance: 2.0) for {ticks} when Band(b, {land})"),
            4 => format!("wake b count {count} for {ticks} when Band(b), chance(0.3)"),
            5 => format!("wake b for {ticks} when Land(l), l == {land}, inside l {{ Band(b) }}, b == {band}"),
            6 => format!("wake b for {ticks} when Land(l), l == {land}, inside l {{ Beast(b) }}, b == {id}"),
            _ => return,
        };
        self.give(&input);
    }

    /// Changes a land, or a beast whether or not it is awake.
    fn act(&mut self) {
        let (Beast { land, id, debt, .. }, other, amount) = (self.anyone(), self.anyone(), self.dice.i64(1..40));
        let whole = format!("Land(l), l == {land}");
        let one = format!("{whole}, inside l {{ Beast(b) }}, b == {id}");
        let books = &mut self.books;
        let kept = self.beasts.iter().filter(|it| it.land == land && books.owed.contains_key(&it.id)).count() as i64;
        let can_spare = books.heads[&land] > kept + 4;
        let mut add = |land: i64, heads: i64, debt: i64| {
            books.heads.entry(land).and_modify(|it| *it += heads);
            books.debts.entry(land).and_modify(|it| *it += debt);
        };
        books.turnover = (0, 0);
        let input = match self.dice.u8(..16) {
            0 => {
                add(land, 0, amount - 20);
                format!("set l.debt += {} when {whole}", amount - 20)
            }
            1 => format!("set l.trust += {} / 64.0 when {whole}", amount - 20),
            2 => format!("set l.mood[Calm] -= k, set l.mood[Wild] += k when {whole}, k = l.mood[Calm] / 3"),
            3 => {
                add(land, 3, 0);
                books.turnover = (3, 0);
                format!("set l.head += 3 when {whole}")
            }
            4 if can_spare => {
                add(land, -2, 0);
                books.turnover = (0, 2);
                format!("set l.head -= 2 when {whole}")
            }
            5 => {
                add(land, 0, amount);
                format!("set b.debt += {amount} when {one}")
            }
            6 | 7 => {
                books.scars.insert(id, amount);
                format!("set b.scar = {amount} when {one}")
            }
            8 if !books.owed.contains_key(&id) => {
                books.owed.insert(id, amount);
                format!("start Owes(b, {amount}) when {one}")
            }
            9 if books.owed.len() > 3 => format!("end Owes({})", books.owed.pop_first().unwrap().0),
            10 if can_spare => {
                add(land, -1, -debt);
                books.owed.remove(&id);
                books.turnover = (0, 1);
                format!("end Beast(b) when {one}")
            }
            11 => {
                add(land, 1, amount);
                books.turnover = (1, 0);
                format!("start Beast(new calf, b.band, \"calf\", {amount}, 0.5, Calm) when {one}")
            }
            12 if can_spare => {
                add(land, -1, -debt);
                add(other.land, 1, debt);
                format!("set b.band = {} when {one}", other.band)
            }
            _ => return,
        };
        self.give(&input);
    }

    /// Asserts that nobody has been lost, doubled, renamed or brought back, and that every mark and obligation stands.
    pub fn check_individuals(&mut self) {
        let (books, now) = (&mut self.books, self.game.0.now());
        let ids: BTreeSet<i64> = self.beasts.iter().map(|beast| beast.id).collect();
        assert_eq!(ids.len(), self.beasts.len(), "someone is doubled at {now}");
        let turnover = (ids.difference(&books.living).count(), books.living.difference(&ids).count());
        assert_eq!(turnover, std::mem::take(&mut books.turnover), "who came and who went at {now}");
        assert!(ids.is_disjoint(&books.dead), "an id is used again at {now}");
        books.dead.extend(books.living.difference(&ids));
        for beast in &self.beasts {
            assert_eq!(beast.name, *books.names.entry(beast.id).or_insert(beast.name.clone()), "{beast:?} at {now}");
            assert_eq!(beast.scar, books.scars.get(&beast.id).copied().unwrap_or(0), "{beast:?} at {now}");
        }
        let owed = self.game.rows("Owes(b, amount)").iter().map(|row| (int(&row[0]), int(&row[1]))).collect::<Vec<_>>();
        assert_eq!(owed, Vec::from_iter(books.owed.clone()), "the obligations at {now}");
        assert!(books.owed.keys().all(|id| ids.contains(id)), "a debtor is lost at {now}");
        books.living = ids;
    }
}
