//! Positions and counts that a member takes for granted.

use super::{Doubt, Search, Topic, member_name};
use crate::analysis::app::App;
use crate::analysis::semantics::framework::{is_among, is_integer};
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::finding::Severity;

pub const PAST_THE_END: Topic = Topic {
    id: "past-the-end",
    severity: Severity::Warning,
    summary: "An index is the list's own length, or reaches that in a loop's last round.",
    fix: "Stop one item earlier, or test the index first.",
    rule: None,
    search: Search::At(&[Kind::Index], past_the_end),
};

fn past_the_end<'a>(item: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let (list, position) = (item.receiver()?, item.argument(0)?);
    let is_its_length = |own: Expr<'a>| own.origin().counted().is_some_and(|own| own.is_same(list));
    let is_next = position.is_named(Kind::Binary, "+") && position.child(1)?.is_literal("1");
    let counter = if is_next { position.child(0)? } else { position };
    let tests: Vec<_> = item.guards().into_iter().filter(|guard| guard.test.mentions(counter.name())).collect();
    let reaches_it = match &tests[..] {
        [] => is_its_length(position) && !item.member().named(list.name()).any(Expr::is_changed),
        [only] => {
            let (limit, sides) = (if is_next { "<" } else { "<=" }, only.test.child(0).zip(only.test.child(1)));
            let is_the_limit = sides.is_some_and(|(left, right)| left.is_same(counter) && is_its_length(right));
            only.holds && only.test.is_named(Kind::Binary, limit) && only.test.parent()?.is(Kind::Loop) && is_the_limit
        }
        _ => false,
    };
    if !reaches_it || list.has_type(|own| own.name.ends_with("Dictionary")) {
        return None;
    }
    let (code, list) = (item.quote(), list.quote());
    Some(Doubt {
        at: item,
        context: Vec::new(),
        accusing: format!("Is {list} an array, a list or a string?"),
        clearing: format!("Is there an `if` around {code} that compares its index with the length of {list}?"),
        message: format!("The index in {code} can be the length of {list}, which is past its end"),
    })
}

pub const MISSING_SEPARATOR: Topic = Topic {
    id: "missing-separator",
    severity: Severity::Warning,
    summary: "A request's text, or one that is being parsed, is cut at a separator, and nothing tests that it has one.",
    fix: "Test that the separator was found, and handle text without it.",
    rule: None,
    search: Search::At(&[Kind::Call], missing_separator),
};

fn missing_separator<'a>(search: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let text = search.receiver().filter(|_| is_among(search.name(), "Split IndexOf LastIndexOf"))?;
    let uses = search.places_of_use();
    let fails_without_it = |used: Expr<'a>| match search.name() {
        "Split" => used.accessed().filter(|own| {
            own.is(Kind::Index) && own.argument(0).is_some_and(|at| at.is(Kind::Number) && at.name() != "0")
        }),
        _ => used.passed_to().filter(|own| is_among(own.name(), "Substring Remove")),
    };
    let cut = uses.iter().find_map(|used| fails_without_it(*used))?;
    let is_tested = |used: &Expr<'a>| {
        used.accessed().and_then(Expr::counted).is_some() || used.around().any(|own| own.has(Flags::CONDITION))
    };
    let given_to = text.origin().chain().last()?.declaration()?.of_kind(Kind::Parameter)?.parent()?;
    let is_from_outside = app.endpoint(given_to).is_some() || matches!(given_to.verb(), "Parse" | "TryParse");
    let is_guarded = search
        .guards()
        .iter()
        .any(|guard| guard.test.mentions(text.name()) && guard.test.subtree().any(|own| own.is(Kind::Text)));
    if !is_from_outside || is_guarded || uses.iter().any(is_tested) || search.around().any(|own| own.is(Kind::Try)) {
        return None;
    }
    let (text, separator, code) = (text.quote(), search.argument(0)?.quote(), cut.quote());
    Some(Doubt {
        at: cut,
        context: Vec::new(),
        accusing: format!("Can {text} come from a user, a file or another system?"),
        clearing: format!("Does {} make sure that {text} contains {separator}, before {code}?", member_name(cut)),
        message: format!("{code} throws when {text} has no {separator}"),
    })
}

pub const DIVISION_BY_COUNT: Topic = Topic {
    id: "division-by-count",
    severity: Severity::Warning,
    summary: "A whole number is divided by a parameter's count, and nothing tests that for 0.",
    fix: "Handle the empty case first.",
    rule: None,
    search: Search::At(&[Kind::Binary], division_by_count),
};

fn division_by_count<'a>(division: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let divisor = division.child(1).filter(|_| matches!(division.name(), "/" | "%"))?;
    let list = divisor.origin().counted().filter(|own| own.declaration().is_some_and(|own| own.is(Kind::Parameter)))?;
    // Floating point gives infinity, and does not throw.
    let throws = division.child(0)?.has_type(|own| is_integer(own.name) || own.name == "decimal");
    let is_about_it =
        |code: Expr<'a>| code.mentions(list.name()) || (divisor.is(Kind::Local) && code.mentions(divisor.name()));
    let is_tested = division
        .member()
        .subtree()
        .any(|own| (own.has(Flags::CONDITION) || own.name().starts_with("ThrowIf")) && is_about_it(own));
    if !throws || is_tested || division.around().any(|own| matches!(own.kind(), Kind::Loop | Kind::ForEach)) {
        return None;
    }
    let (list, code) = (list.quote(), division.quote());
    Some(Doubt {
        at: division,
        context: Vec::new(),
        accusing: format!("Can a caller pass an empty {list}?"),
        clearing: format!("Does {} check that {list} is not empty, before {code}?", member_name(division)),
        message: format!("{code} divides by zero when {list} is empty"),
    })
}
