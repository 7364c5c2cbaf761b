//! Who may call an endpoint: what attributes, conventions and the application's defaults require.

use std::collections::BTreeSet;

use super::{Style, mapped, text_of};
use crate::analysis::semantics::{Expr, Index, Kind, Place};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Access {
    /// `AllowAnonymous`, which overrules the rest.
    pub allows_anonymous: bool,
    needs_sign_in: bool,
    policies: BTreeSet<String>,
    roles: BTreeSet<String>,
    /// The application's own filters that can turn a caller away.
    filters: BTreeSet<String>,
    /// The handler's own code turns away a caller who lacks a role. That is no part of what is declared.
    pub(super) tests_a_role: bool,
}

impl Access {
    /// It can be called without signing in.
    pub fn is_open(&self) -> bool {
        self.allows_anonymous || (!self.needs_sign_in && self.filters.is_empty())
    }

    /// It takes more than signing in, or may.
    pub fn is_privileged(&self) -> bool {
        self.tests_a_role || self.declares_more()
    }

    fn declares_more(&self) -> bool {
        !self.is_open() && [&self.policies, &self.roles, &self.filters].iter().any(|names| !names.is_empty())
    }

    /// `anonymous`, `authenticated`, or a list such as `policy Admin; roles Owner, Staff; filter ApiKey`.
    pub fn describe(&self) -> String {
        if !self.declares_more() {
            return if self.is_open() { "anonymous" } else { "authenticated" }.into();
        }
        let lists = [("policy", &self.policies), ("roles", &self.roles), ("filter", &self.filters)].into_iter();
        let lists = lists.filter(|(_, names)| !names.is_empty());
        lists
            .map(|(label, names)| format!("{label} {}", Vec::from_iter(names.iter().cloned()).join(", ")))
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// For a message. Middleware or a gateway may still turn away a caller of whom nothing is declared.
    pub fn in_words(&self) -> String {
        if self.is_open() && !self.allows_anonymous { "no authorization declared".into() } else { self.describe() }
    }

    pub(super) fn by_filter(name: &str) -> Self {
        Self { filters: [name.to_owned()].into(), ..Self::default() }
    }

    pub(super) fn and(mut self, other: &Self) -> Self {
        self.allows_anonymous |= other.allows_anonymous;
        self.needs_sign_in |= other.needs_sign_in;
        self.policies.extend(other.policies.iter().cloned());
        self.roles.extend(other.roles.iter().cloned());
        self.filters.extend(other.filters.iter().cloned());
        self
    }

    /// Of attributes, or of `new` expressions that make them.
    pub(super) fn of_attributes<'a>(attributes: impl IntoIterator<Item = Expr<'a>>) -> Self {
        let mut access = Self::default();
        for attribute in attributes {
            let name = attribute.name().trim_end_matches("Attribute");
            match name {
                "AllowAnonymous" => access.allows_anonymous = true,
                "Authorize" | "AuthorizeFilter" => {
                    access.needs_sign_in = true;
                    let named = attribute.argument(0).filter(|_| name == "Authorize");
                    access.policies.extend(attribute.given("Policy").or(named).map(text_of));
                    let roles = attribute.given("Roles").map(text_of).unwrap_or_default();
                    access
                        .roles
                        .extend(roles.split(',').map(str::trim).filter(|role| !role.is_empty()).map(String::from));
                }
                _ => access.filters.extend(filter_in(attribute)),
            }
        }
        access
    }

    /// Of a call such as `RequireAuthorization("Admin")`, or one of the code's own that makes such a call.
    pub(super) fn of_convention(call: Expr<'_>) -> Self {
        let own_helper = call.target().into_iter().flat_map(|target| target.function.own_code());
        let calls = [call].into_iter().chain(own_helper.filter(|inner| inner.is(Kind::Call)));
        calls.fold(Self::default(), |access, inner| access.and(&Self::of_frameworks_convention(inner, inner != call)))
    }

    /// Of the calls in an endpoint's `Configure`, and in its group's. FastEndpoints asks for a sign-in unless it is told not to.
    pub(super) fn of_fast_endpoint(steps: &[Expr<'_>], method: &str) -> Self {
        let groups =
            steps.iter().filter(|own| own.name() == "Group").filter_map(|own| own.written_type()?.arguments.pop());
        let shared = groups.flat_map(|own| own.entries()).flat_map(Expr::subtree).filter(|own| own.is(Kind::Call));
        let mut access = Self { needs_sign_in: true, ..Self::default() };
        for step in steps.iter().copied().chain(shared) {
            match step.name().trim_end_matches("All") {
                "AllowAnonymous" => {
                    access.allows_anonymous |=
                        step.argument(0).is_none() || step.arguments().any(|own| own.name() == method)
                }
                "Roles" => access.roles.extend(step.arguments().map(text_of)),
                "Policies" | "Permissions" | "Claims" => access.policies.extend(step.arguments().map(text_of)),
                _ => {}
            }
        }
        access
    }

    fn of_frameworks_convention(call: Expr<'_>, is_in_helper: bool) -> Self {
        let mut access = Self::of_attributes(call.arguments().filter(|argument| argument.is(Kind::New)));
        match call.name() {
            "AllowAnonymous" => access.allows_anonymous = true,
            "RequireAuthorization" => {
                access.needs_sign_in = true;
                let policy = |own: Expr<'_>| {
                    if own.is(Kind::Lambda) || is_in_helper { "(in code)".into() } else { text_of(own) }
                };
                access.policies.extend(call.arguments().filter(|argument| !argument.is(Kind::New)).map(policy));
            }
            "AddEndpointFilter" => access.filters.extend(filter_in(call)),
            _ => {}
        }
        access
    }
}

/// The name of the filter that an attribute or a call adds, if that decides who gets in.
fn filter_in(adding: Expr<'_>) -> Option<String> {
    let named = adding.arguments().find(|own| own.is(Kind::TypeOf)).and_then(Expr::written_type);
    let named = named
        .or_else(|| adding.written_type()?.arguments.pop())
        .filter(|_| adding.name().contains("Filter") || adding.is(Kind::Call));
    let Some(filter) = named.or_else(|| adding.attribute_type()) else {
        return turns_callers_away(adding).then(|| "(in code)".into());
    };
    let is_for_access = |name: &str| name.contains("Authoriz") || name.contains("Permission");
    // What handles an exception comes after the caller has got in.
    let is_a_filter = || filter.extends(|name| name.contains("Filter") && !name.contains("Exception"));
    let inner_filters = || {
        filter.entries().into_iter().flat_map(Expr::subtree).filter_map(|own| own.of_kind(Kind::TypeOf)?.written_type())
    };
    let code = || {
        filter.lineage().map(|(own, _)| own).chain(inner_filters()).flat_map(|own| own.entries()).collect::<Vec<_>>()
    };
    let decides = match filter.is_declared() {
        true => {
            filter.extends(|name| name.ends_with("AuthorizeAttribute"))
                || (is_a_filter() && (is_for_access(filter.name) || code().into_iter().any(turns_callers_away)))
        }
        false => is_for_access(filter.name),
    };
    decides.then(|| filter.name.trim_end_matches("Attribute").into())
}

fn turns_callers_away(code: Expr<'_>) -> bool {
    let refusals = ["Unauthorized", "Forbid", "Challenge", "Status401", "Status403"];
    let sets_the_result = || code.named("Result").any(Expr::is_written);
    code.subtree().any(|own| !own.is(Kind::Text) && refusals.iter().any(|word| own.name().contains(word)))
        || (code.mentions("User") && sets_the_result())
}

/// What the set-up code requires of whole kinds of endpoint.
pub(super) struct Defaults(Vec<Setting>);

struct Setting {
    place: Place,
    reach: Reach,
    access: Access,
}

enum Reach {
    /// Every endpoint that says nothing itself.
    Fallback,
    Style(Style),
    /// The controllers of MVC 5, and not those of the Web API beside it.
    Mvc5,
    /// The pages at or under a path.
    Pages(String),
}

impl Defaults {
    pub fn of(index: &Index) -> Self {
        let signed_in = || Access { needs_sign_in: true, ..Access::default() };
        let mut all = Vec::new();
        let mut add =
            |at: Expr<'_>, reach: Reach, access: Access| all.push(Setting { place: at.place(), reach, access });
        let is_set = |own: &Expr<'_>| {
            own.is(Kind::Call)
                || own
                    .parent()
                    .and_then(Expr::as_setting)
                    .is_some_and(|set| set.value != *own && !set.value.is(Kind::Null))
        };
        for set in ["FallbackPolicy", "SetFallbackPolicy", "AddFallbackPolicy"]
            .into_iter()
            .flat_map(|name| index.uses_named(name))
            .filter(is_set)
        {
            add(set, Reach::Fallback, signed_in());
        }
        for (call, access) in added_to(index.uses_named("Filters")) {
            add(call, Reach::Style(Style::Controller), access.clone());
            add(call, Reach::Style(Style::Page), access);
        }
        for (call, access) in added_to(filters_of_mvc_5(index)) {
            add(call, Reach::Mvc5, access);
        }
        for (name, style) in [
            ("MapControllers", Style::Controller),
            ("MapControllerRoute", Style::Controller),
            ("MapDefaultControllerRoute", Style::Controller),
            ("MapRazorPages", Style::Page),
            ("MapRazorComponents", Style::Component),
        ] {
            index.calls_named(name).for_each(|call| add(call, Reach::Style(style), mapped::conventions_on(call)));
        }
        for name in [
            "AuthorizeFolder",
            "AuthorizePage",
            "AuthorizeAreaFolder",
            "AuthorizeAreaPage",
            "AllowAnonymousToFolder",
            "AllowAnonymousToPage",
        ] {
            for call in index.calls_named(name) {
                let mut texts: Vec<String> = call.arguments().map(text_of).collect();
                let policies =
                    texts.split_off((1 + usize::from(name.contains("Area"))).min(texts.len())).into_iter().collect();
                let access = Access { allows_anonymous: name.starts_with("Allow"), policies, ..signed_in() };
                add(call, Reach::Pages(super::join_route(texts.iter().map(String::as_str)).to_lowercase()), access);
            }
        }
        Self(all)
    }

    /// An endpoint's own access, with what the set-up adds. `page` is a Razor page's path.
    pub fn applied_to(&self, mut access: Access, style: Style, declared: Expr<'_>, page: &str) -> Access {
        let index = declared.index;
        let own =
            || self.0.iter().filter(|setting| index.run_together(index.at(setting.place).file(), declared.file()));
        let is_under = |path: &str| {
            page.to_lowercase()
                .strip_prefix(path.trim_end_matches('/'))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_web_api = || declared.own_type().is_some_and(|own| own.extends(|name| name == "ApiController"));
        for setting in own() {
            match &setting.reach {
                Reach::Style(reached) if *reached == style => access = access.and(&setting.access),
                Reach::Mvc5 if style == Style::Controller && !is_web_api() => access = access.and(&setting.access),
                Reach::Pages(path) if style == Style::Page && is_under(path) => access = access.and(&setting.access),
                _ => {}
            }
        }
        access.needs_sign_in |= own().any(|setting| matches!(setting.reach, Reach::Fallback));
        access
    }
}

/// Each call that adds a filter to these collections, with what that requires.
fn added_to<'a>(filters: impl Iterator<Item = Expr<'a>>) -> impl Iterator<Item = (Expr<'a>, Access)> {
    filters.filter_map(Expr::accessed).filter(|call| call.name().starts_with("Add")).map(|call| {
        match call.argument(0).map(Expr::origin).filter(|own| own.is(Kind::New)) {
            Some(made) => (call, Access::of_attributes([made])),
            None => (call, filter_in(call).map(|name| Access::by_filter(&name)).unwrap_or_default()),
        }
    })
}

/// The uses of the parameter by which it hands its global filters to the set-up.
fn filters_of_mvc_5(index: &Index) -> impl Iterator<Item = Expr<'_>> {
    const CLASS: &str = "GlobalFilterCollection";
    let files =
        (0..index.files.len()).filter(|file| !index.is_test(*file) && index.files[*file].outline.mentions(CLASS));
    let code = files.flat_map(|file| index.entry(file, 0).subtree());
    code.filter(|own| own.is(Kind::Parameter) && own.has_type(|own| own.name == CLASS)).flat_map(Expr::uses)
}

/// Whether a handler starts with a test such as `if (!User.IsInRole("admin")) return Forbid();`.
pub(super) fn tests_a_role(handler: Expr<'_>) -> bool {
    let past_the_start = handler.last_child().and_then(|body| body.of_kind(Kind::Block)?.children().take(8).last());
    let is_of_the_caller = |role: Expr<'_>| {
        let holder = role.chain().last().and_then(Expr::declaration);
        holder.is_none_or(|own| !own.is(Kind::Parameter) || own.has_type(|own| own.name == "ClaimsPrincipal"))
    };
    let mut guards = past_the_start.into_iter().flat_map(Expr::guards);
    guards.any(|guard| {
        let has_a_role = guard.test.chain().any(|link| matches!(link.verb(), "IsInRole" | "Role" | "Roles"));
        guard.holds && has_a_role && is_of_the_caller(guard.test)
    })
}
