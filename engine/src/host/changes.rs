//! Changes as a subscriber gets them.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::Row;
use crate::{Error, Value};

/// What happened to a row.
#[doc = example!(
    r#"let change = &world.subscribe(["Person"])?.take()[0];"#,
    "assert_eq!(change.kind(), ChangeKind::Hold);",
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// It existed when the subscription began.
    Hold,
    /// An event occurred, or a pattern matched.
    Occur,
    /// It began to exist.
    Start,
    /// An existent's features or an affinity's value were set. The row has the new ones.
    Update,
    /// It ceased to exist.
    End,
    /// Its `for` ran out. It also ends, unless it was renewed.
    Expire,
    /// The child of a domain woke. Of such a type a subscription has only those that are awake.
    Wake,
    /// The child of a domain went to sleep.
    Sleep,
    /// The view or pattern met an error, and lacks rows while that lasts. The only column is `message`.
    Fault,
}

impl ChangeKind {
    /// Its name in lower case, as it is serialised.
    ///
    /// ```
    /// assert_eq!(whilom::ChangeKind::Start.name(), "start");
    /// ```
    pub fn name(self) -> &'static str {
        match self {
            ChangeKind::Hold => "hold",
            ChangeKind::Occur => "occur",
            ChangeKind::Start => "start",
            ChangeKind::Update => "update",
            ChangeKind::End => "end",
            ChangeKind::Expire => "expire",
            ChangeKind::Wake => "wake",
            ChangeKind::Sleep => "sleep",
            ChangeKind::Fault => "fault",
        }
    }
}

/// What the changes of one type have in common.
#[derive(Debug, PartialEq)]
pub(super) struct Heading {
    pub type_name: String,
    pub columns: Vec<String>,
}

/// One row of a [`Subscription`], and what happened to it.
///
/// ```
/// use whilom::{ChangeKind, Value, World};
///
/// let mut world = World::from_text("relation Lit(lamp: int); start Lit(7) when true;", &Default::default())?;
/// let lamps = world.subscribe(["Lit"])?;
/// world.step(5)?;
/// let change = &lamps.take()[0];
/// assert_eq!((change.tick(), change.type_name(), change.kind()), (1, "Lit", ChangeKind::Start));
/// assert_eq!((change.columns(), change.values()), (&["lamp".to_string()][..], &[Value::Int(7)][..]));
/// assert_eq!(change.deserialize::<u8>()?, 7);
/// # Ok::<(), whilom::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub(super) tick: i64,
    pub(super) kind: ChangeKind,
    pub(super) heading: Arc<Heading>,
    pub(super) values: Vec<Value>,
}

impl Change {
    /// When it happened.
    #[doc = example!(
        r#"let change = &world.subscribe(["Person"])?.take()[0];"#,
        "assert_eq!(change.tick(), world.now());",
    )]
    pub fn tick(&self) -> i64 {
        self.tick
    }

    /// The type, view or pattern that the row is of.
    #[doc = example!(
        r#"let change = &world.subscribe(["Person"])?.take()[0];"#,
        r#"assert_eq!(change.type_name(), "Person");"#,
    )]
    pub fn type_name(&self) -> &str {
        &self.heading.type_name
    }

    /// What happened.
    #[doc = example!(
        r#"let change = &world.subscribe(["Person"])?.take()[0];"#,
        "assert_eq!(change.kind(), ChangeKind::Hold);",
    )]
    pub fn kind(&self) -> ChangeKind {
        self.kind
    }

    /// The names of the row's columns.
    #[doc = example!(
        r#"let change = &world.subscribe(["Person"])?.take()[0];"#,
        r#"assert_eq!(change.columns(), ["id", "name"]);"#,
    )]
    pub fn columns(&self) -> &[String] {
        &self.heading.columns
    }

    /// The row.
    #[doc = example!(
        r#"let change = &world.subscribe(["Person"])?.take()[0];"#,
        r#"assert_eq!(change.values()[1], Value::from("Ada"));"#,
    )]
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The row as a type of the host's, as in [`Answer::deserialize`](crate::Answer::deserialize).
    #[doc = example!(
        r#"let change = &world.subscribe(["Person"])?.take()[0];"#,
        r#"assert_eq!(change.deserialize::<(u32, String)>()?, (1, "Ada".into()));"#,
    )]
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let row = Row { names: self.columns(), values: &self.values };
        row.read().map_err(|cause| Error::request(format!("a row of `{}` {cause}", self.type_name())))
    }
}

pub(super) type Outbox = Mutex<Vec<Change>>;

/// Gathers the changes of some types until they are taken, from any thread. Dropping it ends the subscription.
///
/// ```
/// let mut world = whilom::World::from_text("event Beat(n: int); Beat(now) when true;", &Default::default())?;
/// let beats = world.subscribe(["Beat"])?;
/// std::thread::spawn(move || world.step(3)).join().unwrap()?;
/// assert_eq!(beats.take().len(), 3);
/// assert!(beats.take().is_empty());
/// # Ok::<(), whilom::Error>(())
/// ```
#[derive(Debug)]
pub struct Subscription(pub(super) Arc<Outbox>);

impl Subscription {
    /// The changes since the last call, in whole ticks. It does not wait for any.
    ///
    /// They are in the order of their ticks, then of the types as they were named, then of expiries, ends, starts and
    /// updates, and then of their rows.
    #[doc = example!(
        r#"let people = world.subscribe(["Person"])?;"#,
        "assert_eq!((people.take().len(), people.take().len()), (2, 0));",
    )]
    pub fn take(&self) -> Vec<Change> {
        std::mem::take(&mut self.0.lock())
    }
}
