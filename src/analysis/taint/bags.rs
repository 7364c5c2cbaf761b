//! What MVC and the session keep by a key, from an action to a view or to the next request.

use crate::analysis::app::App;
use crate::analysis::semantics::{Expr, Kind};

/// How many writes to one key are followed.
const WRITES: usize = 12;

/// The values that pages and endpoints put under the key that is read here.
pub fn values_put_in<'a>(read: Expr<'a>, app: &App) -> Vec<Expr<'a>> {
    let Some((bag, key)) = slot(read) else { return Vec::new() };
    let index = read.index;
    let may_have_one = |file: &usize| !index.is_test(*file) && (index.files[*file].is_razor || app.serves_in(*file));
    let files = (0..index.files.len()).filter(may_have_one);
    let keys = files.flat_map(|file| index.entry(file, 0).named(key)).take(20 * WRITES);
    let slots = keys.filter_map(|own| if own.is(Kind::Text) { own.parent() } else { Some(own) });
    let put = |own: Expr<'_>| own.is_written() || own.name() == "SetString";
    let writes = slots.filter(|own| put(*own) && slot(*own) == Some((bag, key))).take(WRITES);
    writes.filter_map(|own| if own.is(Kind::Call) { own.argument(1) } else { own.parent()?.defined_value() }).collect()
}

/// The bag and the key. `ViewBag.Title` is `ViewData["Title"]`.
fn slot(access: Expr<'_>) -> Option<(&str, &str)> {
    match (access.kind(), access.receiver()?.name()) {
        (Kind::Member, "ViewBag") => Some(("ViewData", access.name())),
        (Kind::Index, bag @ ("ViewData" | "TempData" | "Session")) => {
            Some((bag, access.argument(0)?.of_kind(Kind::Text)?.name()))
        }
        (Kind::Call, "Session") if access.name().ends_with("etString") => {
            Some(("Session", access.argument(0)?.of_kind(Kind::Text)?.name()))
        }
        _ => None,
    }
}
