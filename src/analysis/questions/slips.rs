//! Where a member does something other than what its own names and messages say.

use super::{Doubt, Search, Topic, member_name};
use crate::analysis::app::App;
use crate::analysis::flow::TABLE;
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const FALLS_THROUGH: Topic = Topic {
    id: "falls-through",
    severity: Severity::Warning,
    summary: "A branch logs that it gives the work up, and the work goes on.",
    fix: "Add the missing `return` or `continue`, or correct the message.",
    rule: None,
    search: Search::At(&[Kind::If], falls_through),
};

fn falls_through<'a>(branch: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let then = branch.child(1).filter(|_| branch.child(2).is_none())?;
    let log = then.child(0).filter(|own| then.is(Kind::Block) && then.last_child() == Some(*own))?;
    let text = log.subtree().find(|own| own.is(Kind::Text)).filter(|_| TABLE.logs.matches(log))?;
    // Most lone log lines only tell what is happening, and each question takes a small model half a minute.
    let gives_up = ["skip", "reject", "abort", "ignor"].iter().any(|word| text.name().to_lowercase().contains(word));
    let next = branch.parent()?.of_kind(Kind::Block)?.children().find(|own| branch.precedes(*own))?;
    if !gives_up || next.is(Kind::Jump) || (next.is(Kind::Return) && !next.child(0)?.is_literal("true")) {
        return None;
    }
    let (text, member) = (text.quote(), member_name(branch));
    Some(Doubt {
        at: log,
        context: Vec::new(),
        accusing: format!("Does the message {text} say that {member} will not go on with its work?"),
        clearing: format!("Does the same `if` block as {text} also contain a `return` or a `continue`?"),
        message: format!("This logs {text}, and {member} then goes on all the same"),
    })
}

pub const PARAMETER_IGNORED: Topic = Topic {
    id: "parameter-ignored",
    severity: Severity::Warning,
    summary: "A parameter is never used, and its default value is written out in the body.",
    fix: "Use the parameter, or remove it.",
    rule: None,
    search: Search::At(&[Kind::Parameter], parameter_ignored),
};

fn parameter_ignored<'a>(parameter: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let method = parameter.parent()?.of_kind(Kind::Function).filter(|own| own.has_body())?;
    let body =
        method.last_child().filter(|body| !body.mentions(parameter.name()) && parameter.uses().next().is_none())?;
    let default =
        parameter.value().filter(|own| matches!(own.kind(), Kind::Number | Kind::Text) && own.name().len() > 1)?;
    let stand_in = body.subtree().find(|own| own.is_same(default))?;
    let (name, other, member) = (parameter.name(), stand_in.quote(), member_name(method));
    Some(Doubt {
        at: stand_in,
        context: vec![(parameter, "this is never used")],
        accusing: format!(
            "{member} never uses its parameter `{name}`. Should `{name}` be used in a place where it has {other}?"
        ),
        clearing: format!("Is `{name}` used anywhere in the body of {member}?"),
        message: format!("`{name}` is never used, and {other} stands in its place"),
    })
}
