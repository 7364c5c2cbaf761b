//! Flow within a member: where a value was defined, what is known when it is used, and whether it
//! can be null. What a callee does is looked up when it is asked for.

mod definitions;
mod disposal;
mod guards;
mod nulls;
mod options;
mod strings;
mod table;
mod tasks;
pub mod threads;

pub use guards::Guard;
pub use strings::Piece;
pub use table::{Patterns, TABLE, Weakness};
