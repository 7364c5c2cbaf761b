use super::{Check, Node, Rule, Search, Severity, Shipped, in_product};

pub const RULE: Rule = Rule {
    id: "weak-cryptography",
    severity: Severity::Info,
    once_shipped: Shipped::Stands,
    equivalents: &["CA5350", "CA5351", "S4790", "S5547"],
    cwe: &[327],
    summary: "A broken cipher is used, or a fast hash guards a password.",
    why: "DES, triple DES and RC2 can be broken, and passwords behind MD5 or SHA-1 are guessed by the billion a \
        second.",
    fix: "Use AES for data, and PBKDF2 or ASP.NET's `PasswordHasher` for passwords.",
    bad: "byte[] Hash(byte[] password) => MD5.HashData(password);",
    good: "byte[] Hash(byte[] password, byte[] salt) => Rfc2898DeriveBytes.Pbkdf2(password, salt, 600_000, HashAlgorithmName.SHA256, 32);",
    quiet: "MD5 and SHA-1 in a member that handles no password, such as checksums and cache keys; members named for \
        a protocol that fixes the hash, or that decrypt old data; and test code.",
    search: Search::Syntax {
        kinds: &["invocation_expression", "object_creation_expression"],
        check,
        confirm: in_product,
    },
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let named = match node.as_call() {
        Some(call) => call.receiver.filter(|_| matches!(call.name, "Create" | "HashData"))?,
        None => node.field("type")?,
    };
    let algorithm = ["CryptoServiceProvider", "Managed", "Cng"]
        .iter()
        .fold(named.simple_name(), |name, ending| name.trim_end_matches(ending));
    let message = match algorithm {
        "DES" | "TripleDES" | "RC2" => format!("{algorithm} is a broken cipher"),
        "MD5" | "SHA1" if guards_password(node) => format!("{algorithm} is far too fast to protect a password"),
        _ => return None,
    };
    check.report(node, named, message);
    Some(())
}

fn guards_password(node: Node<'_>) -> bool {
    let names = node.function().into_iter().flat_map(Node::subtree).filter(|name| name.is("identifier"));
    let names: Vec<String> = names.map(|name| name.text().to_ascii_lowercase()).collect();
    let mentions = |word: &str| names.iter().any(|name| name.contains(word));
    mentions("password")
        && !["pwned", "breach", "exposed", "nonce", "digestauth", "legacy", "decrypt"].into_iter().any(mentions)
}
