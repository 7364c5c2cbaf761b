//! Whether an object of options is built with some call.

use crate::analysis::semantics::{Expr, Kind};

/// Through how many fields and helpers the making of an object is followed.
const STEPS: u32 = 3;

impl Expr<'_> {
    /// Whether each value that it can have is. One that is handed in may be any that the program builds.
    pub fn is_built_with(self, call: &str) -> bool {
        self.is_built_within(call, STEPS)
    }

    fn is_built_within(self, call: &str, steps: u32) -> bool {
        let makes_it = |link: Self| {
            let mut extensions = self.index.extensions_named(link.name(), link.file()).into_iter();
            link.name() == call || extensions.any(|(id, own)| self.index.entry(id.file, own.entry).mentions(call))
        };
        let is_built_anywhere = || self.index.calls_named(call).next().is_some();
        let is_built = |made: Self| {
            let root = made.chain().last().unwrap_or(made);
            match (root.declaration(), made.meant()) {
                _ if made.chain().any(makes_it) || root.origin().chain().any(makes_it) => true,
                (Some(builder), _) if builder.is(Kind::Variable) => {
                    builder.uses().flat_map(Self::accesses).any(makes_it)
                }
                (Some(_), _) => root == made && is_built_anywhere(),
                (None, Some(member)) if member.is(Kind::Parameter) => is_built_anywhere(),
                (None, Some(member)) if steps > 0 => {
                    let values = values_of(member);
                    !values.is_empty() && values.into_iter().all(|own| own.is_built_within(call, steps - 1))
                }
                (None, _) => false,
            }
        };
        self.origin().alternatives().into_iter().map(Self::origin).all(is_built)
    }
}

/// What a field or a property starts with, gives, or is assigned in its class.
fn values_of(member: Expr<'_>) -> Vec<Expr<'_>> {
    let written =
        member.parent().into_iter().flat_map(|class| class.named(member.name())).filter(|own| own.is_written());
    let assigned = written.filter_map(|own| own.parent()?.defined_value());
    member.value().into_iter().chain(member.results()).chain(assigned).take(8).collect()
}
