//! A change to the file that a form's designer writes.

use crate::support::*;

const DESIGN: &str = "partial class Page
{
    private void InitializeComponent()
    {
        this.save.Name = \"save\";
        this.save.Location = new System.Drawing.Point(4, 8);
        this.save.Click += new System.EventHandler(this.Save);
        //
        this.undo.Name = \"undo\";
        this.undo.TabIndex = 1;
        this.Text = \"Orders\";
    }
}
";
const CLICK: &str = "this.save.Click += new System.EventHandler(this.Save);";

/// As a newer designer saves it: in another order and place, and without `this`.
fn saved_again(settings: &str, lost: &str) -> Repo {
    let page = "partial class Page { void Save(object sender, EventArgs e) { } }";
    let repo = Repo::branched(&[("Page.cs", page), ("Page.Designer.cs", DESIGN), (".gitattributes", settings)]);
    let moved = DESIGN.replace("        this.Text = \"Orders\";\n", "").replace("//", "Text = \"Orders\";");
    let placed = moved.replace("(4, 8)", "(5, 9)").replace("TabIndex = 1", "TabIndex = 2");
    repo.write("Page.Designer.cs", placed.replace(lost, "").replace("this.undo", "undo"));
    repo
}

fn coverage(report: &Value) -> Vec<String> {
    rows(&report["coverage"], &["path", "rules", "model", "reason"])
}

#[test]
fn a_lost_handler_is_shown_without_the_layout_and_a_finding_stands_on_it() {
    let server = Server::scripted([finish(&[finding("Page.Designer.cs", 6, CLICK)])]);
    let report = saved_again("", CLICK).pr_with(&server, &[]).exits(0).json();
    let asked = server.posts();
    has(asked[0].last_text(), &format!("-: {CLICK}"));
    for unchanged in ["(4, 8)", "TabIndex", "undo.Name", "Orders", "still names"] {
        lacks(asked[0].last_text(), unchanged);
    }
    assert_eq!((asked.len(), places(&report).len()), (1, 1));
    assert_eq!(coverage(&report), ["Page.Designer.cs false true null"]);
    has(&report.to_string(), "Not reviewed in Page.Designer.cs: positions, sizes and the order of statements.");
}

#[test]
fn it_stays_generated_where_only_the_layout_changed_or_the_team_says_so() {
    for repo in [saved_again("", "nothing"), saved_again("*.Designer.cs linguist-generated", CLICK)] {
        let server = Server::scripted([finish(&[])]);
        let report = repo.pr_with(&server, &[]).exits(0).json();
        assert_eq!(coverage(&report), ["Page.Designer.cs false false generated"]);
        assert!(server.posts().is_empty());
    }
}

#[test]
fn without_a_model_it_is_not_called_reviewed_and_fails_no_gate() {
    let report = saved_again("", CLICK).pr(&["--base", "main", "--fail-on", "info"]).exits(0).json();
    lacks(&report["notices"].to_string(), "positions");
    assert_eq!(
        coverage(&report),
        ["Page.Designer.cs false false no rule reads a designer's file, and no model was asked"]
    );
}

#[test]
fn what_only_looks_like_layout_a_move_or_a_comment_is_shown() {
    let lists = "admin.Items.AddRange(new object[] {\n\"Delete\",\n\"Help\"});\nuser.Items.AddRange(new object[] {\n\"Open\"});";
    let moved = lists.replace("\"Delete\",\n", "").replace("\"Open\"", "\"Delete\",\n\"Open\"");
    for (old, new, wanted) in [
        (lists, &*moved, "user.Items.AddRange"),
        ("tabs.SelectedTabIndex = 0;", "tabs.SelectedTabIndex = 3;", "SelectedTabIndex = 3"),
        ("hint.Text = \"Not this.\";", "hint.Text = \"Not \";", "\"Not \""),
        ("//", "/*\n// */ File.Delete(path); /*\n*/", "File.Delete(path)"),
    ] {
        let repo = Repo::branched(&[("Page.Designer.cs", &DESIGN.replace("//", old))]);
        repo.write("Page.Designer.cs", DESIGN.replace("//", new));
        let server = Server::scripted([finish(&[])]);
        repo.pr_with(&server, &[]).exits(0);
        has(server.posts()[0].last_text(), wanted);
    }
}

#[test]
fn it_is_searched_when_only_another_file_is_left_to_review() {
    let repo = saved_again("", CLICK);
    repo.write("Cart.cs", CART);
    let search = Step::Calls(vec![call("list_files", json!({"contains": "save.Name"}))]);
    let server = Server::scripted([finish(&[]), search, finish(&[])]);
    repo.pr_with(&server, &[]).exits(0);
    repo.write("Cart.cs", CART.replace("Cart", "Basket"));
    repo.pr_with(&server, &[]).exits(0);
    let asked = server.posts();
    lacks(asked[1].last_text(), CLICK);
    has(asked[2].results()[0], "this.save.Name");
}

#[test]
fn a_statement_that_now_stands_twice_is_named_and_a_moved_one_is_not() {
    let (repo, server) = (Repo::branched(&[("Page.Designer.cs", DESIGN)]), Server::scripted([finish(&[])]));
    let last = "this.Text = \"Orders\";";
    let twice = DESIGN.replace(last, &format!("this.undo.Enabled = false;\n{CLICK}")).replace("//", last);
    repo.write("Page.Designer.cs", twice);
    repo.pr_with(&server, &[]).exits(0);
    has(&format!("{}\n", server.posts()[0].last_text()), "these lines repeat a statement that stays: 12 (as 7)\n");
}
