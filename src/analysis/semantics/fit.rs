//! How well an argument fits a parameter.

use super::bodies::{Flags, Kind};
use super::expr::Expr;
use super::framework;
use super::outline::TypeKind;
use super::types::Type;

/// From worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Unknown,
    /// The parameter takes anything.
    AsObject,
    Converts,
    /// The parameter's type is worked out from the argument's.
    Generic,
    Exact,
}

/// `open` are the method's type parameters that the call leaves to be inferred.
pub fn fit<'a>(
    argument: Expr<'a>,
    actual: Option<&Type<'a>>,
    parameter: Expr<'a>,
    wanted: &Type<'a>,
    open: &[&str],
) -> Fit {
    let whole = of_one(argument, actual, wanted, open);
    match wanted.arguments.first().filter(|_| parameter.has(Flags::PARAMS)) {
        Some(item) if whole <= Fit::Unknown => of_one(argument, actual, item, open).max(whole),
        _ => whole,
    }
}

fn of_one<'a>(argument: Expr<'a>, actual: Option<&Type<'a>>, wanted: &Type<'a>, open: &[&str]) -> Fit {
    match (argument.kind(), actual) {
        (Kind::Lambda, _) => of_lambda(argument, wanted),
        (Kind::Null, _) if framework::is_value_type(wanted) && !wanted.is_nullable => Fit::No,
        // A literal becomes any smaller integer that can hold it.
        (Kind::Number, Some(own))
            if own.name == "int" && matches!(wanted.name, "byte" | "sbyte" | "short" | "ushort") =>
        {
            Fit::Unknown
        }
        (_, Some(actual)) if !actual.guessed || actual.is_task() => of_types(actual, wanted, open),
        _ => Fit::Unknown,
    }
}

fn of_lambda<'a>(lambda: Expr<'a>, wanted: &Type<'a>) -> Fit {
    let wanted = if wanted.name == "Expression" { wanted.arguments.first().unwrap_or(wanted) } else { wanted };
    let (count, result) = (lambda.parameters().count(), lambda.results().next());
    let is_block = lambda.last_child().is_some_and(|body| body.is(Kind::Block));
    let may_be_a_statement = |own: Expr<'a>| {
        matches!(own.kind(), Kind::Call | Kind::Assign | Kind::Await | Kind::Unary | Kind::New | Kind::Throw)
    };
    let always_throws = || lambda.last_child().and_then(Expr::last_child).is_some_and(|last| last.is(Kind::Throw));
    let is_async = lambda.has(Flags::ASYNC);
    match wanted.name {
        "Func" if wanted.arguments.len() != count + 1 => Fit::No,
        "Func" if is_async && wanted.arguments[count].is_task() => {
            if wanted.arguments[count].arguments.is_empty() == result.is_none() { Fit::Exact } else { Fit::Unknown }
        }
        "Func" if is_block && result.is_none() && !is_async && !always_throws() => Fit::No,
        "Action" if wanted.arguments.len() != count => Fit::No,
        "Action" if result.is_some_and(|own| is_block || !may_be_a_statement(own)) => Fit::No,
        // A lambda has a type of its own only if all its parameters have one.
        "object" | "Array" if lambda.parameters().any(|own| own.written().is_none()) => Fit::No,
        _ if framework::is_closed(wanted) && wanted.kind() != Some(TypeKind::Delegate) => Fit::No,
        _ => Fit::Unknown,
    }
}

fn of_types<'a>(actual: &Type<'a>, wanted: &Type<'a>, open: &[&str]) -> Fit {
    if open.contains(&wanted.name) {
        return Fit::Generic;
    }
    if actual.name.is_empty() {
        return Fit::Unknown;
    }
    if actual.name == wanted.name && actual.arguments.len() == wanted.arguments.len() {
        let arguments = actual.arguments.iter().zip(&wanted.arguments).map(|(own, other)| of_types(own, other, open));
        return match (actual.is_nullable, wanted.is_nullable) {
            (true, false) if framework::is_value_type(wanted) => Fit::No,
            (false, true) if framework::is_value_type(wanted) => Fit::Converts,
            _ => arguments.min().unwrap_or(Fit::Exact),
        };
    }
    if wanted.name == "object" {
        return Fit::AsObject;
    }
    if actual.inherits(|name| name == wanted.name) || framework::widens(actual.name, wanted.name) {
        return Fit::Converts;
    }
    let items = (framework::element(actual, false), framework::element(wanted, false));
    if items.0.is_some()
        && wanted.arguments.is_empty()
        && matches!(wanted.name, "IEnumerable" | "ICollection" | "IList")
    {
        return Fit::Converts;
    }
    if let (Some(own), Some(other)) = items {
        let takes_any_list =
            wanted.name.starts_with("IEnum") || (wanted.name.starts_with('I') && !actual.name.starts_with("IEnum"));
        return of_types(&own, &other, open).min(if takes_any_list { Fit::Converts } else { Fit::Unknown });
    }
    let has_unknown_bases =
        || actual.lineage().any(|(base, parts)| parts.is_empty() && !framework::is_well_known(&base));
    let converts = |own: &Type<'a>| {
        own.entries().iter().any(|part| part.children_of(Kind::Function).any(|own| own.name().is_empty()))
    };
    let is_certain = match wanted.is_declared() {
        // A package's type cannot derive from one of the code's own.
        true => (actual.is_declared() || !framework::is_type_parameter(actual.name)) && !converts(wanted),
        false => framework::is_closed(wanted) || (framework::is_well_known(wanted) && !has_unknown_bases()),
    };
    let is_string_as_sequence =
        actual.name == "string" && (wanted.name.ends_with("Span") || wanted.name == "IEnumerable");
    let may_convert = converts(actual)
        || is_string_as_sequence
        || framework::is_type_parameter(actual.name)
        || actual.name == "dynamic";
    if is_certain && !may_convert { Fit::No } else { Fit::Unknown }
}
