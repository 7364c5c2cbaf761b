//! Where one name stands in the place of another.

use super::{Doubt, Search, Topic, member_name};
use crate::analysis::app::App;
use crate::analysis::secrets::words_of;
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::finding::Severity;

pub const WRONG_TWIN: Topic = Topic {
    id: "wrong-twin",
    severity: Severity::Warning,
    summary: "A branch tests one of two like names, and uses the other, as the branch before it did.",
    fix: "Use the one that is tested.",
    rule: None,
    search: Search::At(&[Kind::If, Kind::Conditional], wrong_twin),
};

fn wrong_twin<'a>(branch: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let (test, statement) = (branch.child(0)?, branch.statement()?);
    let copied = statement.earlier().next()?.subtree().find(|own| own.kind() == branch.kind())?;
    // The two tests differ in one name alone.
    let pairs =
        copied.child(0).filter(|own| own.subtree().len() == test.subtree().len())?.subtree().zip(test.subtree());
    let [(old, new)] = pairs.filter(|(old, new)| old.name() != new.name()).collect::<Vec<_>>()[..] else { return None };
    let use_in = |branch: Expr<'a>, of: Expr<'a>| branch.children().skip(1).flat_map(|own| own.named(of.name())).next();
    let used = use_in(branch, old).filter(|_| new.is_path() && use_in(copied, old).is_some())?;
    let are_alike = words_of(old.name()).iter().any(|word| words_of(new.name()).contains(word));
    if !are_alike || use_in(branch, new).is_some() {
        return None;
    }
    let (old, new, condition) = (old.quote(), new.quote(), test.quote());
    Some(Doubt {
        at: used,
        context: Vec::new(),
        accusing: format!("Do {old} and {new} hold different things?"),
        clearing: format!("Is {new} used in a branch of the test {condition}?"),
        message: format!("This branch tests {new} and uses {old}, as the one before it does"),
    })
}

pub const VALUE_NEVER_READ: Topic = Topic {
    id: "value-never-read",
    severity: Severity::Warning,
    summary: "A local or a parameter is given a new value, and what follows does not read it.",
    fix: "Use the new value where it was meant, or remove the assignment.",
    rule: None,
    search: Search::At(&[Kind::Assign], value_never_read),
};

fn value_never_read<'a>(assignment: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let (declared, value) =
        (assignment.child(0)?.declaration()?, assignment.child(1).filter(|_| assignment.name() == "=")?);
    // A call may be made for its effect, and a constant only tidies up.
    let is_worked_out =
        !value.is_constant() && !matches!(value.unawaited().kind(), Kind::Call | Kind::Null | Kind::Default);
    let is_its_own = !declared.has(Flags::OUT | Flags::REF) && declared.function() == assignment.function();
    let is_repeated = assignment.around().any(|outer| matches!(outer.kind(), Kind::Loop | Kind::ForEach));
    let member = assignment.member();
    let is_read =
        member.named(declared.name()).any(|used| assignment.precedes(used) || used.function() != assignment.function());
    let may_come_back = member.subtree().any(|own| own.is_named(Kind::Jump, "goto") || own.has(Flags::SOME_BUILDS));
    if !assignment.has(Flags::STATEMENT) || !is_worked_out || !is_its_own || is_repeated || is_read || may_come_back {
        return None;
    }
    let (name, code) = (declared.name(), assignment.quote());
    Some(Doubt {
        at: assignment,
        context: Vec::new(),
        accusing: format!("Does {code} give `{name}` a new value?"),
        clearing: format!("Does the name `{name}` appear in {} on a line after {code}?", member_name(assignment)),
        message: format!("`{name}` gets a new value here, and nothing reads it afterwards"),
    })
}
