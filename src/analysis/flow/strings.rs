//! How a string was put together: its fixed text, and the values between.

use super::TABLE;
use crate::analysis::semantics::{Expr, Flags, Kind};

/// How many expressions one string is followed through.
const STEPS: usize = 400;

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Text(&'a str),
    Hole(Expr<'a>),
}

impl<'a> Piece<'a> {
    pub fn hole(self) -> Option<Expr<'a>> {
        if let Self::Hole(value) = self { Some(value) } else { None }
    }
}

impl<'a> Expr<'a> {
    /// In order, through locals, constants and a `StringBuilder`. A value that is not put together is one hole.
    pub fn pieces(self) -> Vec<Piece<'a>> {
        let (mut pending, mut pieces) = (vec![Piece::Hole(self)], Vec::new());
        for _ in 0..STEPS {
            match pending.pop() {
                Some(Piece::Hole(value)) if let Some(parts) = value.parts() => pending.extend(parts.into_iter().rev()),
                Some(piece) => pieces.push(piece),
                None => break,
            }
        }
        pieces.extend(pending.into_iter().rev());
        pieces
    }

    /// Its text, if all of that is fixed.
    pub fn constant_text(self) -> Option<String> {
        let text = |piece: Piece<'a>| if let Piece::Text(text) = piece { Some(text) } else { None };
        self.pieces().into_iter().map(text).collect()
    }

    fn parts(self) -> Option<Vec<Piece<'a>>> {
        let holes = |values: Vec<Self>| Some(values.into_iter().map(Piece::Hole).collect());
        match (self.kind(), self.name()) {
            (Kind::Text, text) => Some(vec![Piece::Text(text)]),
            (Kind::Interpolated, _) | (Kind::Binary, "+") => holes(self.children().collect()),
            (Kind::Member, "Empty") if self.receiver()?.name().eq_ignore_ascii_case("string") => holes(Vec::new()),
            (Kind::Name | Kind::Member, _) => holes(vec![self.field().filter(|own| own.is_fixed())?.fixed_value()?]),
            (Kind::Call, "Concat") if self.receiver()?.name().eq_ignore_ascii_case("string") => {
                holes(self.arguments().collect())
            }
            (Kind::Call, "Format" | "AppendFormat") => self.formatted(),
            (Kind::Call, "Create") if self.receiver()?.name() == "FormattableStringFactory" => self.formatted(),
            (Kind::Call, "ToString")
                if self.receiver()?.has_type(|own| matches!(own.name, "StringBuilder" | "FormattableString")) =>
            {
                holes(vec![self.receiver()?])
            }
            (Kind::New, _) if self.has_type(|own| own.name == "StringBuilder") => {
                holes(self.arguments().filter(|own| !own.is(Kind::Number)).take(1).collect())
            }
            (Kind::Local, _) => holes(self.contents()?),
            _ => None,
        }
    }

    /// A field that is set once, or a property that only returns something.
    fn is_fixed(self) -> bool {
        self.has(Flags::CONST | Flags::READONLY) || (self.has(Flags::PROPERTY) && self.has(Flags::STATIC))
    }

    fn fixed_value(self) -> Option<Self> {
        self.value()
            .filter(|_| !self.has(Flags::PROPERTY))
            .or_else(|| self.results().next().filter(|own| own.is(Kind::Text)))
    }

    /// What a local was set to, and all that was added since.
    fn contents(self) -> Option<Vec<Self>> {
        let mut definitions = self.definitions();
        definitions.retain(|own| own.precedes(self) && !(own.is(Kind::Variable) && own.value().is_none()));
        if definitions.iter().any(|own| own.has(Flags::ITEM)) {
            return None;
        }
        let mut added: Vec<Self> = definitions.iter().rev().map(|own| own.defined_value()).collect::<Option<_>>()?;
        for call in
            self.fillings().into_iter().filter(|call| definitions.last().is_some_and(|first| first.precedes(*call)))
        {
            match call.name() {
                "Clear" => added.clear(),
                "AppendFormat" => added.push(call),
                _ => added.extend(call.argument(0)),
            }
        }
        (!definitions.is_empty()).then_some(added)
    }

    /// The calls before this use of a local that put something into it, or empty it, in order.
    pub fn fillings(self) -> Vec<Self> {
        let Some(declared) = self.declaration() else { return Vec::new() };
        let uses =
            declared.named_until(self.name(), self).take(STEPS).filter(|used| used.declaration() == Some(declared));
        let chained = |used: Self| used.accesses().take_while(|call| TABLE.fills.matches(*call));
        uses.flat_map(chained).filter(|call| call.can_reach(self)).collect()
    }

    fn formatted(self) -> Option<Vec<Piece<'a>>> {
        let arguments: Vec<Self> = self.arguments().skip_while(|own| own.name().ends_with("Culture")).collect();
        let written = arguments.first()?.origin();
        let format = written.field().and_then(Self::value).unwrap_or(written).of_kind(Kind::Text)?;
        let mut parts = format.name().split('{');
        let mut pieces = vec![Piece::Text(parts.next()?)];
        for (hole, text) in parts.filter_map(|part| part.split_once('}')) {
            let position = hole.split([':', ',']).next().and_then(|number| number.parse::<u16>().ok());
            pieces.extend(
                position.and_then(|position| arguments.get(usize::from(position) + 1)).map(|own| Piece::Hole(*own)),
            );
            pieces.push(Piece::Text(text));
        }
        Some(pieces)
    }
}
