//! What names mean: each file's outline and bodies, the index of all files, types, and calls.

mod bodies;
mod callers;
mod calls;
mod expr;
mod facts;
mod fit;
pub mod framework;
mod index;
mod lower;
mod memo;
mod outline;
mod passages;
mod reach;
mod shapes;
mod test_code;
pub mod traits;
mod type_name;
mod types;
mod typing;

pub use bodies::{Flags, Kind};
pub use calls::Target;
pub use expr::{Expr, Place};
pub use facts::FileFacts;
pub use index::{Index, TypeId};
pub use lower::{Entries, Lowering};
pub use outline::{Outline, Signature, TypeKind};
pub use passages::{Passage, passages};
pub use shapes::Setting;
pub use type_name::{TypeName, last_name};
pub use types::Type;
