//! A disposable object that a class makes for a field, and that its `Dispose` leaves behind.

use crate::analysis::rules::{Found, Verdict};
use crate::analysis::semantics::{Expr, Flags, Kind};

pub fn check<'a>(made: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let holder = made.awaited().parent().filter(|_| found.wants_leads())?;
    let field =
        if holder.is_named(Kind::Assign, "=") { holder.child(0)?.of_kind(Kind::Name)?.field()? } else { holder };
    let is_its_own =
        field.is(Kind::Field) && !field.has(Flags::STATIC | Flags::PUBLIC) && field.owner() == made.owner();
    let parts = Some(field).filter(|_| is_its_own && made.makes_a_disposable())?.own_type()?.entries();
    let mut members = parts.iter().flat_map(|own| own.children_of(Kind::Function));
    let dispose = members.find(|own| own.verb() == "Dispose" && own.has_body())?;
    let uses: Vec<Expr<'a>> =
        parts.iter().flat_map(|own| own.named(field.name())).filter(|own| *own != field).take(100).collect();
    let is_first =
        uses.iter().find(|own| own.is_written()).is_none_or(|own| holder == field || own.parent() == Some(holder));
    // A client is meant to live long, and may be shared.
    if is_first && made.name() != "HttpClient" && uses.iter().all(|used| used.is_only_used(2)) {
        let message = format!("`{}` is never disposed, though its class has a `Dispose`", field.name());
        let verdict = Verdict::note().with(field, "it is declared here").with(dispose, "this leaves it out");
        found.add(made, message, verdict);
    }
    Some(())
}
