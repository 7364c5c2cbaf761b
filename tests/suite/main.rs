//! The real binary and the public API, against scripted servers on loopback.

mod analyze;
mod bad_input;
mod faults;
mod limits;
mod memory;
mod protocols;
mod quirks;
mod review;
mod rules;
mod settings;
mod support;
mod traces;
