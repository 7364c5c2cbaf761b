//! One step back from a local: to what assigned it, to the tuple or the call that gave it, or to its callers.

use super::{ASSIGNMENTS, CALLEES, CALLERS, Doubt, Search, Way, argument_for, arguments_for, entries};
use crate::analysis::semantics::{Expr, Flags, Kind, Type, framework};

/// The members of a tuple.
const ITEMS: [&str; 7] = ["Item1", "Item2", "Item3", "Item4", "Item5", "Item6", "Item7"];

impl<'a> Search<'a> {
    pub(super) fn local(&mut self, used: Expr<'a>, way: Way<'a>) {
        if let (Some((name, rest)), Some(declared)) = (way.path.split_last(), used.declaration()) {
            let assignments =
                declared.named_until(name, used).rev().filter(|own| own.receiver().is_some_and(|on| on.is_same(used)));
            let (latest, is_overwritten) =
                used.latest(assignments.filter(|own| own.is_written()).filter_map(Expr::parent).take(ASSIGNMENTS));
            self.follow_all(
                latest.into_iter().filter_map(Expr::defined_value),
                &Way { path: rest.to_vec(), ..way.clone() },
            );
            if is_overwritten {
                return;
            }
        }
        for definition in used.definitions() {
            match definition.kind() {
                Kind::Parameter => self.parameter(definition, way.clone()),
                Kind::Assign if definition.name() == "+=" && self.weakness.only_at_the_start => {}
                _ if let Some(call) = definition.passed_to().filter(|_| definition.has(Flags::OUT)) => {
                    self.given_out(call, definition, &way)
                }
                _ if let Some((whole, position)) = definition.unpacked_from() => {
                    self.unpacked(used, whole, position, &way);
                }
                _ => self.follow_all(definition.defined_value().or(definition.matched()), &way),
            }
        }
        if !self.weakness.only_at_the_start {
            self.follow_all(used.fillings().into_iter().flat_map(Expr::arguments), &way);
        }
    }

    /// What a call puts in its `out` argument.
    fn given_out(&mut self, call: Expr<'a>, argument: Expr<'a>, way: &Way<'a>) {
        match (call.target(), call.name()) {
            (Some(target), _) if way.calls.len() < CALLEES => {
                let writes = target.parameter_for(call, argument).into_iter().flat_map(Expr::uses);
                let values = writes.filter(|own| own.is_written()).filter_map(|own| own.parent()?.defined_value());
                let is_tested = values.clone().nth(1).is_some()
                    || target.function.subtree().any(|own| matches!(own.kind(), Kind::If | Kind::Switch))
                    || (call.statement() != Some(call) && target.function.results().any(|own| !own.is_literal("true")));
                let way = if is_tested { way.doubted(Doubt::Checked(call)) } else { Some(way.clone()) };
                way.into_iter().for_each(|way| self.follow_all(values.clone(), &way.entering(call, target.function)));
            }
            (None, "TryGetValue") => self.follow_all(call.receiver(), way),
            // After a base, a whole address takes its place.
            (None, "TryCreate") => {
                let has_a_base = call.argument(0).is_some_and(|own| own.has_type(|own| own.name == "Uri"));
                self.follow_all(call.argument(usize::from(has_a_base)), way)
            }
            _ => {}
        }
    }

    /// The part of a tuple that was unpacked, or read by its name.
    pub(super) fn part_of(&mut self, tuple: Expr<'a>, mut way: Way<'a>) {
        let read = way.trail.iter().rfind(|own| own.is(Kind::Member)).map(|own| own.name());
        let Some(name) = way.path.pop_if(|last| ITEMS.contains(last)).or(read) else { return };
        let is_meant = |(part, item): &(Expr<'a>, &str)| *item == name || part.name().eq_ignore_ascii_case(name);
        self.follow_all(tuple.children().zip(ITEMS).find(is_meant).map(|(part, _)| part.unlabelled()), &way);
    }

    /// One part of a tuple or a record. Another part may say whether it is fit for use.
    fn unpacked(&mut self, used: Expr<'a>, whole: Expr<'a>, position: usize, way: &Way<'a>) -> Option<()> {
        let name = match whole.type_of().filter(Type::is_declared) {
            Some(record) => {
                let part = record.constructors().first()?.parameters().nth(position)?;
                Some(part.name()).filter(|_| self.weakness.is_numeric || !part.is_of_a_value_type())?
            }
            None => ITEMS.get(position)?,
        };
        let is_another_part = |own: Expr<'a>| {
            own.name() != used.name()
                && own.definitions().iter().any(|own| own.unpacked_from().is_some_and(|own| own.0 == whole))
        };
        let way = match used.guards().into_iter().find(|guard| guard.test.subtree().any(is_another_part)) {
            Some(guard) => way.doubted(Doubt::Checked(guard.test))?,
            None => way.clone(),
        };
        self.follow(whole, &Way { path: [&way.path[..], &[name]].concat(), ..way });
        Some(())
    }

    fn parameter(&mut self, parameter: Expr<'a>, mut way: Way<'a>) {
        let Some(function) = parameter.parent() else { return };
        way.trail.push(parameter);
        if let Some((call, _)) = way.calls.pop_if(|(_, entered)| *entered == function) {
            return self.follow_all(argument_for(parameter, call), &way);
        }
        if let Some(endpoint) = self.app.endpoint(function) {
            if entries::is_bound(parameter, &way.path, endpoint, self.app) {
                self.arrive(way, Some(endpoint));
            }
        } else if let Some(call) = function.of_kind(Kind::Lambda).and_then(Expr::passed_to) {
            let is_the_item =
                function.parameters().next() == Some(parameter) && framework::takes_each_item(call.verb());
            self.follow_all(call.receiver().filter(|_| is_the_item), &way);
        } else if way.callers < CALLERS && !self.is_over() {
            let way = Way { callers: way.callers + 1, calls: Vec::new(), ..way };
            self.follow_all(arguments_for(parameter, self.app), &way);
        }
    }
}
