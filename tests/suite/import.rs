//! Other analyzers' results.

use crate::support::*;

const URI: &str = "file:///D:/agent/work/src/My%20Shop/Cart.cs";

fn imported(log: &Value) -> Value {
    let repo = Repo::with(&[("My Shop/Cart.cs", CART)]);
    repo.write("../build.sarif", format!("\u{feff}{log}"));
    repo.analyze(&["--import", &repo.outside("build.sarif")])
}

#[test]
fn both_versions_of_the_compilers_log_merge_into_one_list() {
    let results = [
        ("CA1002", 5, false),
        ("CA1002", 5, false),
        ("CS0219", 7, true),
        ("VSTHRD002", 13, false),
        ("CA1000", 99, false),
    ];
    let old = results.map(|(id, line, is_suppressed)| {
        json!({"ruleId": id, "level": "warning", "message": "Words.", "suppressionStates": if is_suppressed { json!(["suppressedInSource"]) } else { json!([]) },
               "locations": [{"resultFile": {"uri": URI, "region": {"startLine": line}}}]})
    });
    let new = results.map(|(id, line, is_suppressed)| {
        json!({"ruleId": id, "message": {"text": "Words."}, "suppressions": if is_suppressed { json!([{"kind": "inSource"}]) } else { json!([]) },
               "locations": [{"physicalLocation": {"artifactLocation": {"uri": URI}, "region": {"startLine": line}}}]})
    });
    for log in [
        json!({"version": "1.0.0", "runs": [{"tool": {"name": "csc"}, "results": old}]}),
        json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "csc"}}, "results": new}]}),
    ] {
        let report = imported(&log);
        assert_eq!(
            rows(&report["findings"], &["line", "source", "rule"]),
            ["5 csc CA1002", "13 analyzer sync-over-async"]
        );
        assert_eq!(
            rows(&report["dropped"], &["line", "reason"]),
            [
                "7 suppressed in the log of csc",
                "13 analyzer already reports this line as sync-over-async",
                "99 the file has no such line"
            ]
        );
    }
}

#[test]
fn a_file_that_is_not_sarif_or_a_missing_sdk_is_named() {
    let repo = Repo::cart();
    repo.write("../other.json", "{}");
    repo.run(&["analyze", "--import", &repo.outside("other.json")]).exits(2).says("other.json is not SARIF");
    Ran::of(repo.command(&["analyze", "--roslyn"]).env("PATH", "")).exits(1).says("needs the .NET SDK");
}
