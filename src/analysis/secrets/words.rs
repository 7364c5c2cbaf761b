//! What a name says of its value, and what a value looks like.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::compile;

/// Words that may follow the telling one without changing what it names.
pub const ENDINGS: &str = "value|text|string|bytes|base64|hex|plain|raw|prod|production|live|staging|dev|test|old|new";

/// How surely a name says that its value is a credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Telling {
    /// A person may have chosen the value, so it can be any word.
    Password,
    /// A secret, or a key whose name says what it opens.
    Secret,
    /// Parsers have tokens and dictionaries have keys, so the value has to tell.
    Maybe,
}

impl Telling {
    pub fn of(name: &str) -> Option<Self> {
        const OPENS: &str = "api|access|secret|private|signing|encryption|decryption|validation|account|jwt|auth|\
            master|client|subscription|security|hmac|aes|nuget|storage|admin|license";
        let mut words = words_of(name);
        while words.last().is_some_and(|last| is_one_of(ENDINGS, last)) {
            words.pop();
        }
        let (last, earlier) = words.split_last()?;
        let is_plural = last.ends_with('s') && !last.ends_with("ss");
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| last.ends_with(ending));
        let opens = |word: &str| is_one_of(OPENS, word);
        if earlier.iter().any(|word| word.starts_with("publi")) {
            None
        } else if is_plural {
            Self::of(&last[..last.len() - 1]).map(|_| Self::Maybe)
        } else if ends_with(&["password", "passwd", "passphrase", "pwd", "requirepass", "storepass", "keypass"])
            || (is_one_of("pass|pw", last) && name.contains(['_', '-']))
        {
            Some(Self::Password)
        } else if last.ends_with("secret")
            || last.strip_suffix("key").is_some_and(opens)
            || (last == "key" && earlier.last().is_some_and(|word| opens(word)))
        {
            Some(Self::Secret)
        } else if last.ends_with("token") || is_one_of("key|pass|pw|pat|sig|signature|credential|auth", last) {
            Some(Self::Maybe)
        } else {
            None
        }
    }
}

pub fn is_one_of(words: &str, word: &str) -> bool {
    words.split('|').any(|known| known == word)
}

/// One of the words of the name is among these, which `|` separates.
pub fn says_one_of(words: &str, name: &str) -> bool {
    words_of(name).iter().any(|word| is_one_of(words, word))
}

/// The words of a name in lower case, however they are joined. Digits are left out.
pub fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for character in name.chars() {
        if character.is_alphabetic() {
            let goes_on = previous.is_alphabetic() && !(previous.is_lowercase() && character.is_uppercase());
            match words.last_mut() {
                Some(word) if goes_on => word.push(character.to_ascii_lowercase()),
                _ => words.push(character.to_ascii_lowercase().into()),
            }
        }
        previous = character;
    }
    words
}

pub fn is_scheme(value: &str) -> bool {
    const SCHEMES: &str =
        "bearer|basic|digest|negotiate|ntlm|oauth|oauth2|jwt|jwtbearer|apikey|api-key|x-api-key|cookies|authorization";
    value.len() < 20 && is_one_of(SCHEMES, &value.trim().to_ascii_lowercase())
}

/// It has digits among its letters, as what a person makes up for a password has and a word has not.
pub fn is_mixed(value: &str) -> bool {
    value.len() >= 6
        && value.contains(|character: char| character.is_ascii_digit())
        && value.contains(|character: char| character.is_ascii_alphabetic())
        && !value.contains(char::is_whitespace)
}

/// A machine made it: digits and letters of either case change places far more often than in a name.
pub fn is_random(value: &str) -> bool {
    let changes = value.as_bytes().windows(2).filter(|pair| {
        let is_new_word = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        let are_solid = pair.iter().all(u8::is_ascii_alphanumeric);
        is_new_word || (are_solid && pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
    });
    value.len() >= 16 && is_mixed(value) && changes.count() * 4 >= value.len()
}

/// An error code, a route, a message or an id: it is about a credential, and is none.
pub fn is_label(name: &str, value: &str) -> bool {
    static CODE: LazyLock<Regex> = LazyLock::new(|| compile(r"^[A-Z]+(?:[-._:][A-Z]+)*[-._:]\d+$"));
    static ROUTE: LazyLock<Regex> = LazyLock::new(|| compile(r"^~?/?[a-z][a-z-]*\d?(?:/[A-Za-z][a-z-]*\d?)+/?$"));
    static ID: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^(?:[A-Za-z]{0,5}[-._]?\d+|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4,12}){4})$"));
    const EVENTS: &str = "error|err|invalid|wrong|bad|incorrect|expired|missing|weak|empty|short|change|reset|forgot|\
        update|set|verify|confirm|require|revoke|revoked";
    let names_an_event = says_one_of(EVENTS, name);
    // Scripts without spaces write a whole sentence as one word.
    let is_sentence = value.chars().filter(|character| !character.is_ascii()).count() * 2 > value.chars().count();
    let value = value.as_bytes();
    is_sentence || CODE.is_match(value) || ROUTE.is_match(value) || (names_an_event && ID.is_match(value))
}
