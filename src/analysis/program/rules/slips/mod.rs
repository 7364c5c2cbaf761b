//! Code that plainly does something other than what its author wrote it for.

pub mod changed_while_listed;
pub mod copied_source;
pub mod dispose_never_called;
pub mod fallback_precedence;
pub mod field_never_set;
pub mod handler_not_removed;
pub mod mixed_clocks;
pub mod part_of_a_duration;
pub mod release_without_entry;
pub mod swapped_arguments;
pub mod template_mismatch;
pub mod type_name_in_text;
pub mod unbound_route_value;
