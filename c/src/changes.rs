//! Subscriptions.

use std::ffi::c_char;

use whilom::{Change, ChangeKind, Subscription};

use crate::border::{Result, WhilomStatus, boxed, free, giving, items, null, string};
use crate::reading::Owned;
use crate::values::{Strings, WhilomValue};
use crate::world::{WhilomWorld, with};

/// Gathers changes until they are taken. It may be used on any thread, while its world steps and after it is closed.
pub struct WhilomSubscription(Subscription);

/// What happened to a row: one of the constants from `WHILOM_HOLD` to `WHILOM_SLEEP`.
pub type WhilomChangeKind = i32;

/// It existed when the subscription began.
pub const WHILOM_HOLD: WhilomChangeKind = 0;
/// An event occurred, or a pattern matched.
pub const WHILOM_OCCUR: WhilomChangeKind = 1;
/// It began to exist.
pub const WHILOM_START: WhilomChangeKind = 2;
/// An existent's features or an affinity's value were set. The row has the new ones.
pub const WHILOM_UPDATE: WhilomChangeKind = 3;
/// It ceased to exist.
pub const WHILOM_END: WhilomChangeKind = 4;
/// Its `for` ran out. It also ends, unless it was renewed.
pub const WHILOM_EXPIRE: WhilomChangeKind = 5;
/// The view or pattern met an error, and lacks rows while that lasts. The only column is `message`.
pub const WHILOM_FAULT: WhilomChangeKind = 6;
/// The child of a domain woke. Of such a type a subscription has only those that are awake.
pub const WHILOM_WAKE: WhilomChangeKind = 7;
/// The child of a domain went to sleep.
pub const WHILOM_SLEEP: WhilomChangeKind = 8;

/// A row, and what happened to it.
#[repr(C)]
pub struct WhilomChange {
    tick: i64,
    type_name: *const c_char,
    kind: WhilomChangeKind,
    columns: usize,
    /// One for each column.
    names: *const *const c_char,
    /// One for each column.
    values: *const WhilomValue,
}

/// Changes in the order of their ticks. They and their strings last until they are freed.
#[repr(C)]
pub struct WhilomChanges {
    count: usize,
    items: *const WhilomChange,
}

type Row = (Vec<*const c_char>, Vec<WhilomValue>);
type OwnedChanges = Owned<WhilomChanges, (Vec<WhilomChange>, Vec<Row>, Strings)>;

fn kind_of(change: &Change) -> WhilomChangeKind {
    match change.kind() {
        ChangeKind::Hold => WHILOM_HOLD,
        ChangeKind::Occur => WHILOM_OCCUR,
        ChangeKind::Start => WHILOM_START,
        ChangeKind::Update => WHILOM_UPDATE,
        ChangeKind::End => WHILOM_END,
        ChangeKind::Expire => WHILOM_EXPIRE,
        ChangeKind::Fault => WHILOM_FAULT,
        ChangeKind::Wake => WHILOM_WAKE,
        ChangeKind::Sleep => WHILOM_SLEEP,
        other => unreachable!("{other:?} has no constant in the header"),
    }
}

fn laid_out(changes: &[Change]) -> *mut WhilomChanges {
    let (mut strings, mut items, mut rows) = (Strings::default(), vec![], vec![]);
    for change in changes {
        let names: Vec<_> = change.columns().iter().map(|name| strings.keep(name)).collect();
        let values: Vec<_> = change.values().iter().map(|value| strings.value(value)).collect();
        items.push(WhilomChange {
            tick: change.tick(),
            type_name: strings.keep(change.type_name()),
            kind: kind_of(change),
            columns: names.len(),
            names: names.as_ptr(),
            values: values.as_ptr(),
        });
        rows.push((names, values));
    }
    let seen = WhilomChanges { count: items.len(), items: items.as_ptr() };
    boxed::<OwnedChanges>(Owned { seen, rest: (items, rows, strings) }).cast()
}

/// Follows some types, views and patterns as one stream: first the rows that they have now, and then their changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_subscribe(
    world: *mut WhilomWorld,
    types: *const *const c_char,
    count: usize,
    subscription: *mut *mut WhilomSubscription,
) -> WhilomStatus {
    unsafe {
        giving(subscription, || {
            let names: Result<Vec<_>> = items(types, count, "types")?.iter().map(|&it| string(it, "types")).collect();
            with(world, |it| Ok(boxed(WhilomSubscription(it.subscribe(names?)?))))
        })
    }
}

/// The changes since the last call, in whole ticks. It does not wait for any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_take(
    subscription: *const WhilomSubscription,
    changes: *mut *mut WhilomChanges,
) -> WhilomStatus {
    unsafe { giving(changes, || Ok(laid_out(&subscription.as_ref().ok_or_else(|| null("subscription"))?.0.take()))) }
}

/// Frees changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_changes_free(changes: *mut WhilomChanges) {
    unsafe { free(changes.cast::<OwnedChanges>()) }
}

/// Ends a subscription and frees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_subscription_free(subscription: *mut WhilomSubscription) {
    unsafe { free(subscription) }
}
