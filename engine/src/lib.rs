//! A temporal database that can also run the world it records.
