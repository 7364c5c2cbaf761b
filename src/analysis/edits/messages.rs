//! Edits to what a message or a log shows.

use super::{Splice, Writer};
use crate::analysis::semantics::Kind;

pub const TEMPLATE_MISMATCH: Writer = Writer {
    rule: "template-mismatch",
    mends: "a warning about a log whose last argument is the caught exception, by putting that first.",
    write: |site| {
        let call = site
            .call()
            .filter(|own| !site.is_note && !own.name.starts_with("Write") && !own.name.ends_with("Format"))?;
        let arguments: Vec<_> = call.arguments().collect();
        let [first, .., error] = arguments[..] else { return None };
        let caught = site.around("catch_clause")?.child("catch_declaration")?.field_text("name");
        // With a hole too many, the exception is a value, and an event's id has to stay first.
        let template = first.string_content().or(first.of_kind("interpolated_string_expression").map(|_| ""))?;
        let before = arguments[arguments.len() - 2];
        (error.text() == caught && template.matches('{').count() == arguments.len() - 2).then(|| {
            vec![
                Splice::insert(first.range().start, format!("{caught}, ")),
                Splice::remove(before.range().end..error.range().end),
            ]
        })
    },
};

pub const MISSING_INTERPOLATION: Writer = Writer {
    rule: "missing-interpolation",
    mends: "a string in a message, where every pair of braces holds a variable of the member, or a path from one.",
    write: |site| {
        let text = site.node.string_content().filter(|text| !text.contains("${") && text.contains(' '))?;
        let member = site.facts(site.node)?.member();
        let is_a_variable = |hole: &str| {
            let path = hole.split(':').next().unwrap_or(hole);
            let mut named = member.named(path.split('.').next().unwrap_or(path));
            path.chars().all(|own| own.is_alphanumeric() || "._".contains(own))
                && named.any(|own| matches!(own.kind(), Kind::Variable | Kind::Parameter))
        };
        let mut holes = text.split('{').skip(1).map(|part| part.split_once('}').map(|(hole, _)| hole));
        let is_balanced = text.matches('{').count() == text.matches('}').count();
        (is_balanced && holes.all(|hole| hole.is_some_and(is_a_variable)))
            .then(|| vec![Splice::insert(site.node.range().start, "$")])
    },
};
