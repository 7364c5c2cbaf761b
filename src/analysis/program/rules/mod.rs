//! The rules over the whole program. Each is one file, one line in the list below, and one fixture
//! in `tests/fixtures/rules`.

mod bugs;
pub mod leads;
pub mod projects;
mod requests;
mod slips;
mod web;

use std::sync::LazyLock;

use crate::analysis::rules::{Effort, Found, Rule, Search};
use crate::analysis::semantics::{Expr, Kind};

pub static PROGRAM_RULES: &[Rule] = &[
    bugs::captive_dependency::RULE,
    bugs::constant_condition::RULE,
    bugs::destructive_migration::RULE,
    bugs::integer_division::RULE,
    bugs::missing_interpolation::RULE,
    bugs::null_dereference::RULE,
    bugs::table_loaded_then_filtered::RULE,
    bugs::undisposed_resource::RULE,
    bugs::unguarded_shared_state::RULE,
    leads::changed_contract::RULE,
    leads::missing_ownership_check::RULE,
    leads::open_endpoint::RULE,
    leads::unbounded_number::RULE,
    leads::unchecked_result::RULE,
    leads::unit_mismatch::RULE,
    projects::end_of_life_framework::RULE,
    projects::forbidden_reference::RULE,
    requests::command_injection::RULE,
    requests::mass_assignment::RULE,
    requests::open_redirect::RULE,
    requests::path_traversal::RULE,
    requests::raw_html::RULE,
    requests::regex_injection::RULE,
    requests::request_forgery::RULE,
    requests::type_injection::RULE,
    requests::xml_entities::RULE,
    slips::changed_while_listed::RULE,
    slips::copied_source::RULE,
    slips::dispose_never_called::RULE,
    slips::fallback_precedence::RULE,
    slips::field_never_set::RULE,
    slips::handler_not_removed::RULE,
    slips::mixed_clocks::RULE,
    slips::part_of_a_duration::RULE,
    slips::release_without_entry::RULE,
    slips::swapped_arguments::RULE,
    slips::template_mismatch::RULE,
    slips::type_name_in_text::RULE,
    slips::unbound_route_value::RULE,
    web::antiforgery_off::RULE,
    web::cors_credentials::RULE,
    web::exception_exposed::RULE,
    web::guessable_secret::RULE,
    web::insecure_cookie::RULE,
    web::sensitive_log::RULE,
    web::signing_key_in_source::RULE,
    web::token_validation_off::RULE,
    web::weak_password_policy::RULE,
];

/// Runs the rules that start from an entry, in one walk of a file.
pub(super) fn check<'a>(file: Expr<'a>, found: &mut Found<'a>) {
    static BY_KIND: LazyLock<Vec<Vec<&Rule>>> = LazyLock::new(|| {
        let takes = |rule: &Rule, kind: usize| matches!(rule.search, Search::Bodies { kinds, .. } | Search::Afar { kinds, .. } if kinds.iter().any(|own| *own as usize == kind));
        (0..=Kind::Other as usize).map(|kind| PROGRAM_RULES.iter().filter(|rule| takes(rule, kind)).collect()).collect()
    });

    for entry in file.subtree() {
        for rule in &BY_KIND[entry.kind() as usize] {
            found.rule = rule;
            match rule.search {
                Search::Bodies { check, .. } if found.effort == Effort::Full => check(entry, found),
                Search::Afar { check, .. } => check(entry, found),
                _ => None,
            };
        }
    }
}
