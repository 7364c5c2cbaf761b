//! Markdig passes the HTML in a text through, scripts and all, unless its pipeline is told not to.

use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::semantics::{Expr, Kind};
use crate::analysis::taint;

pub fn check<'a>(sink: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let value = *TABLE.html.sinks.values(sink).first()?;
    let conversion = converted_by(value, 3).filter(|own| !TABLE.html.cleans(*own))?;
    let text = conversion.argument(0).filter(|own| own.constant_text().is_none() && !taint::is_a_setting(*own))?;
    let question =
        format!("{} is Markdown whose own HTML goes into the page. Can no user choose its text?", text.quote());
    let message = "Markdown is written to the page with its HTML unsanitised, so its author can add a script";
    found.add(value, message, Verdict::lead(question).with(conversion, "it is converted here"));
    Some(())
}

/// The call of Markdig whose result a value is, through so many helpers and fields.
fn converted_by(value: Expr<'_>, steps: u32) -> Option<Expr<'_>> {
    let (value, steps) = (value.origin(), steps.checked_sub(1)?);
    if value.is_named(Kind::Call, "ToHtml") && value.receiver().is_some_and(|own| own.name() == "Markdown") {
        return Some(value);
    }
    let member = value.meant()?;
    let assigned = value.index.entry(value.file(), 0).named(value.name()).filter(|own| own.is_written());
    let assigned = assigned.filter_map(|own| own.parent()?.defined_value());
    member.results().chain(assigned).take(4).flat_map(Expr::alternatives).find_map(|own| converted_by(own, steps))
}
