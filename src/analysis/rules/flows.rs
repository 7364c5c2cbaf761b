//! From a flow of a client's data to a finding or a lead, for the rules about such flows.

use super::{Expr, Found, Verdict};
use crate::analysis::app::App;
use crate::analysis::flow::{TABLE, Weakness};
use crate::analysis::semantics::Kind;
use crate::analysis::taint::{self, Doubt, Flow};

/// Reports each value that a sink gets from a client. `what` names the sink, as in "this path".
pub fn report<'a>(sink: Expr<'a>, weakness: &'a Weakness, what: &str, harm: &str, found: &mut Found<'a>) {
    for given in weakness.sinks.values(sink).into_iter().filter(|_| sink.target().is_none()) {
        for value in taint::values_for(given, weakness, found.app) {
            let Some(mut flow) = found.flow_to(value, weakness) else { continue };
            let is_from_an_archive = weakness.sources.matches(flow.steps[0]);
            if is_from_an_archive && !TABLE.unpacks.matches(sink) {
                continue;
            }
            // What somebody has signed in to store is a setting too.
            let is_signed_in = flow.endpoint.is_some_and(|own| !own.access.is_open());
            let is_a_setting =
                flow.doubt == Some(Doubt::Privileged) || (flow.doubt == Some(Doubt::Stored) && is_signed_in);
            if weakness.is_for_a_role && is_a_setting {
                continue;
            }
            flow.doubt = taint::doubt_in_an_application(&flow, sink, weakness, found.app);
            let verdict = describe(&flow, what, true, found.app);
            let verdict = if value == given { verdict } else { verdict.with(sink, "it is used here") };
            let verdict = with_its_request(verdict, &flow, found);
            let who = if is_from_an_archive { "An archive" } else { "A client" };
            found.add(value, format!("{who} decides {what}, so {harm}"), verdict);
        }
    }
    let made = if found.wants_leads() { weakness.makers.values(sink) } else { Vec::new() };
    for value in made.into_iter().filter(|_| sink.target().is_none()) {
        let flow =
            found.flow_to(value, weakness).filter(|own| own.doubt.is_none() && !weakness.sources.matches(own.steps[0]));
        if let Some(flow) = flow.filter(|_| !taint::is_tested_later(sink, weakness)) {
            let question =
                format!("{} becomes a part of {what} unchecked. Is that never used as it is?", source_of(&flow));
            found.add(value, format!("A client decides {what}, so {harm}"), with_steps(Verdict::lead(question), &flow));
        }
    }
}

/// Where the source lies in a service, such as an upload's name does, this adds the calls that lead there.
fn with_its_request<'a>(verdict: Verdict, flow: &Flow<'a>, found: &Found<'a>) -> Verdict {
    let path = flow.endpoint.is_none().then(|| found.app.request_path(flow.steps[0], 3)).flatten();
    let Some((endpoint, calls)) = path else { return verdict };
    let note = format!("{} ({}) gets there by this call", endpoint.title(), endpoint.access.in_words());
    calls.into_iter().fold(verdict, |verdict, call| verdict.with(call, &note))
}

/// With `trusts_roles`, what only a privileged caller can do is a lead, since it may be what the role is for.
pub fn describe(flow: &Flow<'_>, what: &str, trusts_roles: bool, app: &App) -> Verdict {
    let from = source_of(flow);
    let verdict = match flow.doubt {
        Some(Doubt::Checked(test)) => Verdict::lead(format!(
            "{from} reaches {what} after the test {}. Does that test keep a harmful value out?",
            test.quote()
        )),
        Some(Doubt::Stored) => {
            Verdict::lead(format!("{from} is stored, and later read for {what}. Is it checked or encoded on the way?"))
        }
        Some(Doubt::Privileged) if trusts_roles => {
            Verdict::lead(format!("{from} reaches {what} unchecked. Is every such caller meant to have that power?"))
        }
        Some(Doubt::Remote(condition)) => {
            Verdict::lead(format!("{from} reaches {what}, {condition}. Is it checked on the way, or harmless there?"))
                .remote()
        }
        Some(Doubt::Unseen(_)) => Verdict::fault_if_new(),
        Some(Doubt::Privileged) if app.is_whole => Verdict::fault_if_new(),
        Some(Doubt::Privileged) | None => Verdict::fault(),
    };
    let unless = match flow.doubt {
        Some(Doubt::Unseen(why) | Doubt::Remote(why)) => format!(", {why}"),
        _ => String::new(),
    };
    with_steps(verdict.saying(format!("It comes from {from}{unless}")), flow)
}

pub fn source_of(flow: &Flow<'_>) -> String {
    let source = flow.steps[0];
    match flow.endpoint {
        Some(endpoint) => format!("{} of {} ({})", source.quote(), endpoint.title(), endpoint.access.in_words()),
        None => source.quote(),
    }
}

/// One step for each line that the flow goes through.
pub fn with_steps(mut verdict: Verdict, flow: &Flow<'_>) -> Verdict {
    verdict.is_a_flow = true;
    let mut steps = flow.steps.clone();
    steps.dedup_by_key(|step| (step.file(), step.line()));
    for (position, step) in steps.into_iter().enumerate() {
        let verb = match step.kind() {
            _ if position == 0 => "comes from the client",
            Kind::Parameter => "takes it",
            _ => "holds it",
        };
        verdict = verdict.with(step, format!("{} {verb}", step.quote()));
    }
    verdict
}
