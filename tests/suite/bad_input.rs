//! Files as people really save them, and files made to hurt.

use crate::support::*;

#[test]
fn a_missing_or_empty_directory_is_wrong_usage() {
    let repo = Repo::with(&[("README.md", "# Docs"), ("Form.Designer.cs", "class Form { }")]);
    repo.run(&["analyze", "nowhere"]).exits(2).says("cannot open nowhere");
    repo.run(&["--no-model"]).exits(2).says("no C# files to review").says("1 file excluded, generated");
    repo.run(&["analyze", "README.md"]).exits(2).says("is not a directory");
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = CART.replace("Cart\n", "Cärt // größe\n");
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let clean = Repo::with(&[("mon café/Le Panier.CS", &text)]).analyze(&[]);
    assert_eq!(rows(&clean["findings"], &["file", "line"]), ["mon café/Le Panier.CS 13"]);
    for variant in [
        format!("\u{feff}{text}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        text.trim_end().into(),
    ] {
        let repo = Repo::with(&[]);
        repo.write("mon café/Le Panier.CS", variant);
        assert_eq!(repo.analyze(&[]), clean);
    }
}

#[test]
fn a_stray_byte_or_a_syntax_error_is_analysed_and_said_so() {
    let repo = Repo::with(&[("Broken.cs", &CART.replace("return total;", "return total +;"))]);
    repo.write("Legacy.cs", [b"// caf\xe9\n", CART.as_bytes()].concat());
    assert_eq!(rows(&repo.analyze(&[])["findings"], &["file", "line"]), ["Broken.cs 13", "Legacy.cs 14"]);
    for format in ["text", "markdown"] {
        let page = repo.run(&["analyze", "--format", format]).stdout;
        has(&page, "syntax error near line 10");
        has(&page, "not valid UTF-8");
    }
}

#[test]
fn files_past_a_limit_are_skipped_by_name() {
    let nested = format!("class A {{ int x = {}1{}; }}", "(".repeat(64_000), ")".repeat(64_000));
    let quadratic = format!("class A {{ bool x = {}a; }}", "a < ".repeat(60_000));
    let huge = "// padding\n".repeat(400_000);
    let conditions = "#if A\n".repeat(10_000);
    let repo = Repo::with(&[
        ("Cart.cs", CART),
        ("Conditions.cs", &conditions),
        ("Huge.cs", &huge),
        ("Nested.cs", &nested),
        ("NoMark.cs", "c\0l\0a\0s\0s\0"),
        ("Slow.cs", &quadratic),
    ]);
    let report = repo.analyze(&[]);
    assert_eq!(rows(&report["files"], &["path"]), ["Cart.cs"]);
    let reasons = [
        "#if conditions open",
        "larger than 4 MB",
        "nested more than 2000",
        "UTF-16 without a byte order mark",
        "took too long",
    ];
    let skipped = rows(&report["skipped"], &["reason"]);
    assert_eq!(skipped.len(), reasons.len());
    skipped.iter().zip(reasons).for_each(|(given, expected)| has(given, expected));
    has(report["notices"][0].as_str().unwrap(), "5 files could not be analysed");
}
