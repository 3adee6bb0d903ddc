//! The commands that describe and draw a world.
