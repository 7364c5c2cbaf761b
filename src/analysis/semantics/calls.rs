//! Which method a call means, by its receiver and its arguments. Where that is in doubt, it stays unresolved.

use super::bodies::{Flags, Kind};
use super::expr::Expr;
use super::fit::{Fit, fit};
use super::framework;
use super::outline::TypeKind;
use super::types::{Bindings, Type};
use super::typing::{Typer, type_in};

/// Past so many overloads, a call is left unresolved.
const MAX_OVERLOADS: usize = 64;

#[derive(Clone)]
pub struct Target<'a> {
    /// For a primary constructor, its type's entry.
    pub function: Expr<'a>,
    pub(super) bindings: Bindings<'a>,
    /// The receiver is its first argument.
    pub is_extension: bool,
}

impl<'a> Expr<'a> {
    /// The method or constructor of the code base that a call or a `new` means.
    pub fn target(self) -> Option<Target<'a>> {
        let call = Some(self).filter(|own| matches!(own.kind(), Kind::Call | Kind::New))?;
        Some(Target::of(call, call.meaning(|| Some(Typer::new().resolve(call, None)?.function))?))
    }

    /// The type of the parameter that it is passed for, or of the variable that it is put in.
    pub fn expected_type(self) -> Option<Type<'a>> {
        Typer::new().expected(self)
    }
}

impl<'a> Target<'a> {
    /// For a call that is known to mean this function, or one that it overrides.
    pub fn of(call: Expr<'a>, function: Expr<'a>) -> Self {
        let extends = function.parameters().next().is_some_and(|first| first.has(Flags::THIS));
        let names_the_class =
            |receiver: Expr<'a>| function.parent().is_some_and(|class| class.name() == receiver.name());
        let is_extension = extends && call.receiver().is_some_and(|receiver| !names_the_class(receiver));
        Self { function, bindings: Vec::new(), is_extension }
    }

    /// Each argument with its parameter, unless the call does not fit.
    pub fn pairs(&self, call: Expr<'a>) -> Option<Vec<(Expr<'a>, Expr<'a>)>> {
        let parameters: Vec<Expr<'a>> = self.function.parameters().collect();
        let rest = parameters.last().filter(|last| last.has(Flags::PARAMS));
        let arguments = call.receiver().filter(|_| self.is_extension).into_iter().chain(call.written_arguments());
        let mut pairs = Vec::new();
        for (position, argument) in arguments.enumerate() {
            let parameter = match argument.kind() {
                Kind::Labelled => parameters.iter().find(|parameter| parameter.name() == argument.name())?,
                _ => parameters.get(position).or(rest)?,
            };
            let argument = argument.unlabelled();
            if argument.has(Flags::OUT) != parameter.has(Flags::OUT) {
                return None;
            }
            pairs.push((argument, *parameter));
        }
        let is_given = |own: &Expr<'a>| pairs.iter().any(|(_, parameter)| parameter == own);
        parameters.iter().all(|own| own.has(Flags::PARAMS) || own.value().is_some() || is_given(own)).then_some(pairs)
    }

    pub fn parameter_for(&self, call: Expr<'a>, argument: Expr<'a>) -> Option<Expr<'a>> {
        self.pairs(call)?.into_iter().find(|(own, _)| own.contains(argument)).map(|(_, parameter)| parameter)
    }

    pub fn argument_for(&self, call: Expr<'a>, position: usize) -> Option<Expr<'a>> {
        let parameter = self.function.parameters().nth(position)?;
        self.pairs(call)?.into_iter().find(|(_, own)| *own == parameter).map(|(argument, _)| argument)
    }
}

impl Typer {
    /// The type of `unasked` is not worked out, since it may depend on the answer.
    pub fn resolve<'a>(&self, call: Expr<'a>, unasked: Option<Expr<'a>>) -> Option<Target<'a>> {
        match call.kind() {
            Kind::New => {
                let created = self.type_of(call)?;
                let bindings = created.bindings(*created.declarations().first()?);
                self.choose(call, &created.constructors(), &bindings, false, unasked)?
            }
            Kind::Call if call.index.declares_member(call.name()) || call.has(Flags::NO_RECEIVER) => {
                let owner = call.receiver().and_then(|receiver| self.receiver_type(receiver));
                self.resolve_on(call, owner.as_ref(), unasked)
            }
            _ => None,
        }
    }

    fn resolve_on<'a>(
        &self,
        call: Expr<'a>,
        owner: Option<&Type<'a>>,
        unasked: Option<Expr<'a>>,
    ) -> Option<Target<'a>> {
        let name = call.name();
        let Some(receiver) = call.receiver() else {
            if let Some(function) = call.local_function() {
                return Some(Target::of(call, function));
            }
            let scopes = call.scopes().take_while(|_| call.index.declares_member(name));
            return self.among(call, scopes.flat_map(|scope| scope.members(name)), unasked)?;
        };
        if !call.index.declares_member(name) {
            return None;
        }
        if let Some(settled) = owner.and_then(|owner| self.among(call, owner.members(name), unasked)) {
            return settled;
        }
        // The type of a package's property, such as `HttpContext`, is known where that of a class's name is a guess.
        let may_be_named = |own: &&Type<'a>| own.guessed || own.is_declared() || framework::is_keyword(own.name);
        let names_a_type = owner.filter(|own| own.name == receiver.name()).filter(may_be_named).is_some()
            && receiver.field().is_none();
        // A package's own method would come before an extension, and what a package has is unknown.
        let has_known_members = || owner.and_then(Type::kind).is_some_and(|kind| kind != TypeKind::Enum);
        if names_a_type || (framework::is_common_method(name) && !has_known_members()) {
            return None;
        }
        let extensions = call.index.extensions_named(name, call.file());
        let extensions: Vec<Expr<'a>> =
            extensions.iter().map(|(id, own)| call.index.entry(id.file, own.entry)).collect();
        let chosen = self.choose(call, &extensions, &Vec::new(), true, unasked)??;
        // Nothing tells whether one class of a package derives from another.
        let extended = chosen.function.parameters().next()?.written_type()?;
        let is_a_class =
            |own: &Type<'a>| !own.guessed && !own.is_declared() && !framework::is_interface_or_open(own.name);
        let is_unrelated = |own: &Type<'a>| {
            is_a_class(own)
                && is_a_class(&extended)
                && own.name != extended.name
                && !framework::widens(own.name, extended.name)
        };
        (!owner.is_some_and(is_unrelated)).then_some(chosen)
    }

    /// The nearest type with a method that fits decides. The inner `None` is for a doubt.
    fn among<'a>(
        &self,
        call: Expr<'a>,
        levels: impl Iterator<Item = (Vec<Expr<'a>>, Bindings<'a>)>,
        unasked: Option<Expr<'a>>,
    ) -> Option<Option<Target<'a>>> {
        levels.into_iter().find_map(|(mut methods, bindings)| {
            methods.retain(|method| method.is(Kind::Function) && !method.has(Flags::EXPLICIT));
            self.choose(call, &methods, &bindings, false, unasked)
        })
    }

    fn choose<'a>(
        &self,
        call: Expr<'a>,
        overloads: &[Expr<'a>],
        bindings: &Bindings<'a>,
        is_extension: bool,
        unasked: Option<Expr<'a>>,
    ) -> Option<Option<Target<'a>>> {
        if overloads.len() > MAX_OVERLOADS {
            return Some(None);
        }
        let given = call.written_type().filter(|_| call.is(Kind::Call)).map(|own| own.arguments).unwrap_or_default();
        let mut types: Vec<(Expr<'a>, Option<Type<'a>>)> = Vec::new();
        let mut type_of = |argument: Expr<'a>| {
            let known = types.iter().position(|(own, _)| *own == argument).unwrap_or_else(|| {
                let takes_its_type = argument.written().is_none()
                    && matches!(argument.kind(), Kind::New | Kind::Default | Kind::Variable | Kind::Lambda);
                let is_asked = !takes_its_type && !unasked.is_some_and(|own| argument.contains(own));
                let is_past_its_test = call.has(Flags::IF_NOT_NULL) && call.receiver() == Some(argument);
                let actual = is_asked.then(|| self.type_of(argument)).flatten();
                types.push((argument, if is_past_its_test { actual.map(Type::not_null) } else { actual }));
                types.len() - 1
            });
            types[known].1.clone()
        };

        let mut fitting: Vec<(Target<'a>, Vec<Fit>)> = Vec::new();
        for function in overloads.iter().copied() {
            let generics: Vec<&str> =
                function.type_parameters().map(Expr::name).filter(|_| call.is(Kind::Call)).collect();
            let mut target = Target { function, bindings: bindings.clone(), is_extension };
            let Some(pairs) = target.pairs(call).filter(|_| given.is_empty() || given.len() == generics.len()) else {
                continue;
            };
            target.bindings.extend(generics.iter().copied().zip(given.iter().cloned()));
            let open = if given.is_empty() { &generics[..] } else { &[] };
            let can_be_inferred =
                |name: &&str| pairs.iter().any(|(_, own)| own.written().is_some_and(|own| own.mentions(name)));
            if !open.iter().all(can_be_inferred) {
                continue;
            }
            let mut fits = Vec::new();
            for (argument, parameter) in pairs.into_iter().take(16) {
                let (actual, wanted) = (type_of(argument), type_in(parameter, &target.bindings));
                let Some(wanted) = wanted else { continue };
                fits.push(fit(argument, actual.as_ref(), parameter, &wanted, open));
                if let Some(actual) = actual {
                    infer(&wanted, &actual, open, &mut target.bindings);
                }
            }
            if !fits.contains(&Fit::No) {
                fitting.push((target, fits));
            }
        }
        (!fitting.is_empty()).then(|| best(fitting))
    }

    pub fn result_of<'a>(&self, call: Expr<'a>) -> Option<Type<'a>> {
        let (name, owner) = (call.name(), call.receiver().and_then(|receiver| self.receiver_type(receiver)));
        if let Some(target) = self.resolve_on(call, owner.as_ref(), None) {
            return type_in(target.function, &target.bindings);
        }
        let namesakes = match &owner {
            Some(owner) => owner.members(name).next(),
            None => call.scopes().take_while(|_| call.has(Flags::NO_RECEIVER)).find_map(|own| own.members(name).next()),
        };
        if let Some((members, bindings)) = namesakes {
            // Overloads that disagree must not fall back on the naming habit.
            let result = type_in(members[0], &bindings)?;
            let agree = members.iter().all(|other| other.written() == members[0].written());
            let result = if members[0].is(Kind::Function) { Some(result) } else { invoked(&result) };
            return result.filter(|_| agree);
        }
        let mapped = |position: usize| {
            // A literal number takes the type of another result.
            let lambda = call.argument(position)?.of_kind(Kind::Lambda)?;
            self.type_of(lambda.results().min_by_key(|own| own.is(Kind::Number))?)
        };
        let known = |owner: &Type<'a>| match name {
            "Invoke" => invoked(owner),
            "Min" | "Max" | "Abs" | "Clamp" if owner.name == "Math" => {
                let mut given = call.arguments().map(|own| self.type_of(own));
                given.next()?.and_then(|first| given.try_fold(first, framework::arithmetic))
            }
            _ => owner.lineage().find_map(|(base, _)| framework::result(&base, call, &mapped)),
        };
        owner.as_ref().and_then(known).or_else(|| framework::result_on_anything(call))
    }

    pub fn of_lambda_parameter<'a>(&self, parameter: Expr<'a>) -> Option<Type<'a>> {
        let lambda = parameter.parent()?.of_kind(Kind::Lambda)?;
        let position = lambda.parameters().position(|own| own == parameter)?;
        if let Some(delegate) = self.expected(lambda) {
            let delegate =
                if delegate.name == "Expression" { delegate.arguments.into_iter().next()? } else { delegate };
            return match delegate.entries().first() {
                Some(declared) => declared.parameters().nth(position)?.written_type(),
                None if delegate.name == "EventHandler" => {
                    delegate.arguments.into_iter().next().filter(|_| position == 1)
                }
                None => delegate.arguments.into_iter().nth(position),
            };
        }
        let call = lambda.passed_to().filter(|_| position == 0)?;
        let items = match call.receiver()? {
            _ if call.name() == "ContinueWith" => return Some(Type::framework(call.index, "Task", Vec::new())),
            receiver if matches!(receiver.name(), "Parallel" | "Array") => call.argument(0)?,
            receiver if framework::takes_each_item(call.verb()) => receiver,
            _ => return None,
        };
        self.element(&self.type_of(items)?, false)
    }
}

/// What calling a delegate gives.
fn invoked<'a>(delegate: &Type<'a>) -> Option<Type<'a>> {
    match delegate.declarations().first() {
        Some(id) => type_in(delegate.entries()[0], &delegate.bindings(*id)),
        None => delegate.arguments.last().filter(|_| delegate.name == "Func").cloned(),
    }
}

/// Finds what the `open` type parameters in a parameter's type stand for.
fn infer<'a>(wanted: &Type<'a>, actual: &Type<'a>, open: &[&'a str], bindings: &mut Bindings<'a>) {
    if open.contains(&wanted.name) {
        if bindings.iter().all(|(name, _)| *name != wanted.name) {
            bindings.push((wanted.name, actual.clone()));
        }
    } else if !open.is_empty() && !wanted.arguments.is_empty() {
        let alike = actual.lineage().find(|(base, _)| base.name == wanted.name).map(|(base, _)| base);
        let alike = alike.as_ref().unwrap_or(actual);
        if alike.arguments.len() == wanted.arguments.len() {
            wanted.arguments.iter().zip(&alike.arguments).for_each(|(own, other)| infer(own, other, open, bindings));
        }
    }
}

/// The overload that each argument fits at least as well as any other, if the types that are known show one.
fn best<'a>(mut fitting: Vec<(Target<'a>, Vec<Fit>)>) -> Option<Target<'a>> {
    let plainness = |target: &Target<'a>| {
        let function = target.function;
        let has_rest = function.parameters().any(|own| own.has(Flags::PARAMS));
        (function.type_parameters().next().is_some(), has_rest, function.parameters().count(), !function.has_body())
    };
    let beats = |(own, own_fits): &(Target<'a>, Vec<Fit>), (other, other_fits): &(Target<'a>, Vec<Fit>)| {
        let mut parameters = own.function.parameters().zip(other.function.parameters()).take(own_fits.len());
        let take_the_same = parameters.all(|(a, b)| a.written() == b.written());
        let fits = || own_fits.iter().zip(other_fits);
        let is_better = fits().any(|(a, b)| a > b && *a >= Fit::Converts && (*a >= Fit::Generic || *b != Fit::Unknown));
        let is_as_good = take_the_same || own_fits.iter().all(|fit| *fit >= Fit::Generic);
        fits().all(|(a, b)| a >= b) && (is_better || (is_as_good && plainness(own) < plainness(other)))
    };
    let wins = |own: usize| (0..fitting.len()).all(|other| other == own || beats(&fitting[own], &fitting[other]));
    let winner = (0..fitting.len()).find(|own| wins(*own))?;
    Some(fitting.swap_remove(winner).0)
}
