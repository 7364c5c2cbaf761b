//! Which questions code derives. The model here confirms every one, so each shows as a finding.

use crate::support::*;

fn asked(report: &Value) -> Vec<String> {
    let by_the_model = report["findings"].as_array().unwrap().iter().filter(|found| found["source"] == "model");
    let mut asked = rows(&by_the_model.cloned().collect(), &["line", "rule"]);
    asked.sort();
    asked
}

fn asked_of_a_change(before: &str, after: &str) -> Vec<String> {
    let repo = Repo::branched(&[("A.cs", before)]);
    repo.write("A.cs", after);
    asked(&repo.pr_with(&Server::model(8_000, confirm_all()), &["--guided"]).exits(0).json())
}

#[test]
fn each_topic_is_raised_on_its_fault_and_not_on_the_sound_twin() {
    let source = include_str!("../fixtures/questions.cs");
    let marked = (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, text.split_once("// asks ")?.1)));
    let mut expected: Vec<String> =
        marked.flat_map(|(line, topics)| topics.split(' ').map(move |topic| format!("{line} {topic}"))).collect();
    expected.sort();

    let ran = Repo::with(&[("A.cs", source)]).review(&Server::model(8_000, confirm_all()), &["--guided"]).exits(0);
    assert_eq!(asked(&ran.json()), expected);
}

#[test]
fn the_built_in_changes_raise_questions_on_their_labels_and_none_in_the_clean_ones() {
    let server = Server::model(8_000, confirm_all());
    let arguments = ["eval", "--guided", "--format", "json", "--endpoint", &server.url("/v1")];
    let board = Repo::with(&[]).run(&arguments).exits(0).json();
    let marks =
        board["models"][0]["runs"].as_array().unwrap().iter().flat_map(|run| run["findings"].as_array().unwrap());
    let marks: Vec<&Value> = marks.filter(|mark| mark["source"] == "model").collect();

    assert!(marks.iter().all(|mark| mark["label"] == 0), "{marks:?}");
    for topic in ["deleted-by-flag", "override-bypassed", "order-changed"] {
        assert!(marks.iter().any(|mark| mark["category"] == topic), "{topic}");
    }
}

#[test]
fn a_removed_guard_is_asked_about_unless_code_can_tell_that_it_was_needless() {
    let code = |source: &str, guard: &str| {
        format!(
            "class A {{\n  string Name() => {source};\n  int Size() {{\n    var name = Name();\n{guard}    return name.Length;\n  }}\n}}\n"
        )
    };
    let guard = "    if (name == null) return 0;\n";
    assert_eq!(asked_of_a_change(&code("null", guard), &code("null", "")), ["5 lost-guard"]);
    assert_eq!(asked_of_a_change(&code("\"a\"", guard), &code("\"a\"", "")), [""; 0]);
}

#[test]
fn a_removed_lock_or_authorization_is_asked_about() {
    let code = |body: &str| format!("class A {{\n  List<int> all = new();\n  void Put() {{\n    {body}\n  }}\n}}\n");
    assert_eq!(asked_of_a_change(&code("lock (all) all.Add(1);"), &code("all.Add(1);")), ["4 lost-lock"]);

    let code = |attribute: &str| {
        format!("public class AController : Controller {{\n{attribute}  [HttpPost]\n  public void Wipe() {{ }}\n}}\n")
    };
    assert_eq!(asked_of_a_change(&code("  [Authorize]\n"), &code("")), ["2 lost-authorization"]);
}

#[test]
fn a_change_is_not_asked_about_a_fault_that_it_leaves_alone() {
    let code = |other: &str| {
        format!(
            "class A {{\n  int Took(int most = 512) => Take(512);\n\n\n  int Other(int most = 512) => {other};\n}}\n"
        )
    };
    assert_eq!(asked_of_a_change(&code("1"), &code("Take(512)")), ["5 parameter-ignored"]);
}

#[test]
fn a_topic_is_explained_like_a_rule() {
    has(&Repo::with(&[]).run(&["rules", "lost-update"]).exits(0).stdout, "concurrency token");
}
