//! The rule `hard-coded-credential`, for settings files.

use std::net::Ipv4Addr;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use secrecy::SecretString;

use super::{Role, is_name, mask_values, pieces};
use crate::analysis::rules::Rule;
use crate::analysis::secrets::{
    self, MASK, Telling, compile, is_hole, is_label, is_one_of, is_random, says_one_of, words_of,
};
use crate::finding::{Finding, Severity};
use crate::text::{clip, folder_of, name_of};

/// What a file is for, by its path, from the most exposed to the least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Purpose {
    Production,
    /// Any other settings that ship. A password in them for this machine is a developer's.
    Deployment,
    /// Its passwords are for what runs on a developer's machine, unless they name another.
    Development,
    /// Tests and samples, whose keys are mostly made up, and so are only notes.
    Example,
}

struct Credential {
    at: usize,
    kind: &'static str,
    is_note: bool,
    /// It may be a default for whoever sets the application up: nothing shows it to open a host on the internet.
    may_be_a_default: bool,
}

/// One finding for each line that holds a real credential.
pub fn credentials(path: &str, text: &str, own_keys: &[SecretString], is_of_a_whole_application: bool) -> Vec<Finding> {
    let purpose = purpose_of(path);
    let mut found = Vec::new();
    for piece in pieces(path, text) {
        let key = match &piece.role {
            Role::Value(key) | Role::Text(key) => key,
            Role::NotUnderstood => "",
            Role::Key | Role::Comment => continue,
        };
        for mut credential in in_value(key, &text[piece.range.clone()], purpose) {
            credential.at += piece.range.start;
            found.push((credential, if is_name(key) { key.to_owned() } else { String::new() }));
        }
    }
    if found.is_empty() {
        return Vec::new();
    }
    let rule = Rule::find("hard-coded-credential").expect("a built-in rule");
    let masked = mask_values(path, text);
    let lines: Vec<&str> = masked.split('\n').collect();
    let breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_at = |at: usize| breaks.partition_point(|line_break| *line_break < at);
    found.dedup_by_key(|(credential, _)| line_at(credential.at));
    let finding = |(Credential { at, kind, is_note, may_be_a_default }, key): (Credential, String)| {
        // What is known only by its name is often a default that is meant to be replaced.
        let is_known_by_its_name = kind == "credential" && purpose != Purpose::Production;
        let only_if_new = !is_note && (is_known_by_its_name || (may_be_a_default && is_of_a_whole_application));
        let mut finding = Finding {
            severity_if_new: only_if_new.then_some(rule.severity),
            file: path.into(),
            line: line_at(at) as u32 + 1,
            severity: if is_note || only_if_new { Severity::Info } else { rule.severity },
            message: format!("This {kind} is written in a settings file"),
            rule: rule.id.into(),
            symbol: secrets::mask(&key, own_keys).into(),
            evidence: clip(&secrets::mask(lines[line_at(at)].trim_end(), own_keys), 400).into(),
            fix: Some(rule.fix.into()),
            cwe: rule.cwe.into(),
            ..Finding::default()
        };
        finding.identify(MASK);
        finding
    };
    found.into_iter().map(finding).collect()
}

fn purpose_of(path: &str) -> Purpose {
    // A folder's last word says what it holds: `Shop.Tests` holds tests, and `DemoShop` a shop.
    let mut words = words_of(name_of(path));
    words.extend(folder_of(path).split('/').filter_map(|folder| words_of(folder).pop()));
    let says = |known: &str| words.iter().any(|word| is_one_of(known, word));
    if says("test|tests|testing|sample|samples|example|examples|template|demo|docs|benchmarks|fixtures") {
        Purpose::Example
    } else if says("prod|production|staging|release") {
        Purpose::Production
    } else if says("development|dev|devcontainer|debug|local|launch|compose|ci") {
        Purpose::Development
    } else {
        Purpose::Deployment
    }
}

fn in_value(key: &str, value: &str, purpose: Purpose) -> Vec<Credential> {
    let name = key.rsplit(':').next().unwrap_or_default();
    let telling = Telling::of(name).filter(|_| !is_public(name));
    let shaped = secrets::find(value, &[]);
    if let Some(issued) = shaped.iter().find(|secret| ["access token", "private key"].contains(&secret.kind))
        && issued.is_credible
        && !is_public(name)
        && !is_made_up(&value[issued.range.clone()])
    {
        return vec![Credential { at: issued.range.start, kind: issued.kind, is_note: false, may_be_a_default: false }];
    }
    let mut found = Vec::new();
    for range in secrets::to_hide(value, &shaped) {
        let (line, secret) = (line_around(value, &range), &value[range.clone()]);
        let host = host_in(line);
        let is_remote = host.as_ref().is_some_and(|host| host.contains('.') && !is_local(host));
        let is_exposed = match &host {
            Some(host) if is_local(host) => purpose == Purpose::Production,
            _ if purpose <= Purpose::Deployment => true,
            // A host of one word is a container's.
            Some(_) => is_remote,
            None => is_random(secret),
        };
        if is_exposed && is_real(key, secret) && !line.trim_start().starts_with('#') {
            let kind = if host.is_some() { "password in a connection string" } else { "credential" };
            let is_live = is_remote && host.as_ref().is_some_and(|host| !is_made_up(host));
            let may_be_a_default = !is_live || host.is_some_and(|host| is_on_a_private_network(&host));
            found.push(Credential {
                at: range.start,
                kind,
                is_note: purpose == Purpose::Example && !is_live,
                may_be_a_default,
            });
        }
    }
    let is_credential = match telling {
        None => false,
        Some(Telling::Password | Telling::Secret) => purpose <= Purpose::Deployment || is_random(value),
        Some(Telling::Maybe) if is_for_signing(key) && value.len() >= 24 && purpose <= Purpose::Deployment => true,
        Some(Telling::Maybe) => is_random(value),
    };
    let is_whole = !value.contains("://") && !value.to_ascii_lowercase().contains("password=");
    if found.is_empty() && is_credential && is_whole && is_real(key, value) {
        let kind = if telling == Some(Telling::Password) { "password" } else { "credential" };
        found.push(Credential { at: 0, kind, is_note: purpose == Purpose::Example, may_be_a_default: true });
    }
    found
}

/// A key or secret that signs or encrypts, by its name or its section.
fn is_for_signing(key: &str) -> bool {
    let words = words_of(key);
    let is_key = words.last().is_some_and(|last| last == "key" || last == "secret");
    is_key && words.iter().any(|word| ["jwt", "token", "tokens", "encryption", "signing"].contains(&word.as_str()))
}

/// Keys that are meant to be handed out, and hashes.
fn is_public(key: &str) -> bool {
    const OPEN: &str = "public|publishable|site|instrumentation|license|licence|hashed|encrypted";
    says_one_of(OPEN, key)
}

fn is_real(key: &str, value: &str) -> bool {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^(?:[~.]*/|[A-Z]:\\)[\w./\\-]*[./\\][a-z]+$|\.(?:pem|pfx|key|json|txt)$"));
    let has = |test: fn(char) -> bool| value.contains(test);
    let is_mixed = has(|any| any.is_ascii_alphabetic()) && has(|any| any.is_ascii_digit() || "!@#$%^&*".contains(any));
    // People sign tokens with phrases. A shorter word is a placeholder, or the name of something.
    let is_phrase = value.len() >= 24 && is_for_signing(key) && !value.contains([':', '.']);
    value.len() >= 6
        && (is_phrase || (is_mixed && !has(char::is_whitespace)))
        && value.is_ascii()
        && !is_hole(value)
        && !is_made_up(value)
        && !is_label(key, value)
        && !FILE.is_match(value.as_bytes())
}

/// A placeholder (also in Base64), a reference to a vault, an encrypted value, or a key that an emulator's makers publish.
fn is_made_up(value: &str) -> bool {
    static MADE_UP: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"(?i)example|sample|dummy|fake|your|placeholder|change.?(?:me|this|it)|replace|insert|todo|_here|xxxx|\*\*\*|\.\.\.|_test_|contoso|0000000|1234567|abcdefg|^(?:my|test)?p[a@]ss(?:@?w[o0]rd)?\W?\d{0,3}\W?$|^[<\[{]|^@Microsoft\.|^(?:ENC[\[(]|vault:|arn:|op://|!)|^Eby8vdM02xNOcqFl|^Q0hBTkdF|^C2y6yDjf5/R\+ob0N",
        )
    });
    MADE_UP.is_match(value.as_bytes())
}

/// The part of its line that is near enough to belong to the same connection string.
fn line_around<'a>(value: &'a str, range: &Range<usize>) -> &'a str {
    let (start, end) =
        (value.floor_char_boundary(range.start.saturating_sub(300)), value.floor_char_boundary(range.end + 300));
    let start = value[start..range.start].rfind('\n').map_or(start, |at| start + at);
    &value[start..value[range.end..end].find('\n').map_or(end, |at| range.end + at)]
}

fn host_in(connection: &str) -> Option<String> {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"(?i)\b(?:server|host|data source|address|endpoint|accountendpoint)\s*=\s*(?:tcp:|\w+://)?([\w.()-]+)|://[^\s/]*@([\w.-]+)|^([\w.-]+)(?::\d+)?,\w+=",
        )
    });
    let host = HOST.captures(connection.as_bytes())?.iter().skip(1).flatten().next()?;
    Some(connection[host.range()].to_ascii_lowercase())
}

/// By its address, or by a name that is reserved for such networks.
fn is_on_a_private_network(host: &str) -> bool {
    host.parse::<Ipv4Addr>().is_ok_and(|own| own.is_private())
        || [".home.arpa", ".local"].iter().any(|own| host.ends_with(own))
}

fn is_local(host: &str) -> bool {
    ["localhost", "127.0.0.1", ".", "(local)", "(localdb)", "host.docker.internal"].contains(&host)
}
