//! A temporal database that can also run the world it records.

#[allow(dead_code, unused_imports, reason = "no world calls it yet")]
mod load;
