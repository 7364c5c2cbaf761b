//! What a model is given beside a change's diff.

use crate::support::*;

fn opening(files: &[(&str, &str)], path: &str, old: &str, new: &str) -> String {
    let (repo, server) = (Repo::branched(files), Server::scripted([finish(&[])]));
    repo.write(path, repo.read(path).replace(old, new));
    repo.pr_with(&server, &[]).exits(0);
    server.posts()[0].last_text().into()
}

#[test]
fn a_mediators_handler_and_other_users_of_a_changed_collection_are_shown_and_an_exception_is_not() {
    let till =
        "    List<int> open = new();\n    void Close(IMediator mediator, int id)\n    {\n        Log(id);\n    }\n";
    let till = class("Till", &format!("{till}\n\n\n\n    int First() => open[0];\n"));
    let files = [
        ("Till.cs", &*till),
        ("Paid.cs", "record Paid(int Id);"),
        ("Mailer.cs", &class("Mailer", "    public Task Handle(Paid paid) => Mail(paid.Id - 1);\n")),
        ("TillException.cs", "class TillException(string why) : Exception(why);"),
    ];
    let new = "if (!open.Remove(id)) throw new TillException(\"shut\"); mediator.Publish(new Paid(id));";
    let opening = opening(&files, "Till.cs", "Log(id);", new);
    has(&opening, "Mailer.Handle, handles what the change sends\n3: public Task Handle");
    has(&opening, "int First() => open[0];");
    lacks(&opening, "TillException, constructed");
}

#[test]
fn other_users_of_a_property_from_a_package_are_shown_and_a_call_through_base_is_no_caller() {
    let files = [
        ("Field.cs", "class Field : Drawable { public virtual void Turn() { } }"),
        (
            "Spin.cs",
            "class Spin : Field\n{\n    public override void Turn() { Next().Rotation = 1; }\n    Field Next() => this;\n}",
        ),
        ("Cursor.cs", &*class("Cursor", "    float Angle(Field field) => field.Rotation;\n")),
        (
            "Other.cs",
            "class Other : Field\n{\n    public override void Turn() { base.Turn(); }\n    float Of(Wheel wheel) => wheel.Rotation;\n}",
        ),
    ];
    let opening = opening(&files, "Spin.cs", "Next().Rotation = 1;", "");
    has(&opening, "=> field.Rotation;");
    lacks(&opening, "calls Turn");
    lacks(&opening, "Other.Of uses");
}

#[test]
fn an_excerpt_holds_whole_statements() {
    let (filler, arguments) = ("        Step();\n".repeat(20), "            1,\n".repeat(6));
    let user = format!(
        "    void Run(Sum sum)\n    {{\n{filler}        Show(\n{arguments}            sum.Add(1));\n{filler}    }}\n"
    );
    let files =
        [("Sum.cs", &*class("Sum", "    public int Add(int a) => a + 1;\n")), ("User.cs", &class("User", &user))];
    let opening = opening(&files, "Sum.cs", "+ 1", "- 1");
    has(&opening, "(1 of 1 found)\n25: Show(\n");
    lacks(&opening, "goes on to");
}

#[test]
fn the_docs_that_name_the_changed_code_are_shown_and_a_changelog_is_not() {
    let said = "RoundDown never rounds up, on purpose: a customer must not pay a cent too much.";
    let files = [
        ("Sum.cs", &*class("Sum", "    public int RoundDown(decimal a) => (int)a;\n")),
        ("docs/prices.rst", &format!("Prices\n======\n\n{said}\n\nAnother matter.\n")),
        ("CHANGELOG.md", "We have added RoundDown in this release, for all of you who asked for it so often.\n"),
    ];
    let opening = opening(&files, "Sum.cs", "(int)a", "(int)Math.Round(a)");
    has(&opening, &format!("## docs/prices.rst\n@@ the docs on RoundDown\n4: {said}"));
    lacks(&opening, "this release");
}

#[test]
fn a_file_that_may_not_be_read_is_told_from_one_that_is_not_there() {
    let reads = ["server.pem", "Gone.cs"].map(|path| call("read_file", json!({"path": path})));
    let server = Server::scripted([Step::Calls(reads.into()), finish(&[])]);
    Repo::with(&[("Cart.cs", CART), ("server.pem", "key")]).review(&server, &[]).exits(0);
    has(server.posts()[1].results()[0], "server.pem may not be read");
    has(server.posts()[1].results()[1], "Gone.cs does not exist.");
}

#[test]
fn the_code_that_gets_a_changed_value_is_shown_though_its_call_is_not_changed() {
    let files = [
        (
            "Opener.cs",
            "class Opener\n{\n    object Open(string given)\n    {\n        var name = given;\n        Files.Touch(name);\n        return new Browser(\n            name,\n            depth: 1);\n    }\n}\n",
        ),
        (
            "Files.cs",
            "static class Files\n{\n    public static void Touch(string path) => File.Create(path.Quoted());\n}\n",
        ),
        ("Browser.cs", "class Browser\n{\n    public Browser(string path, int depth) => Walk(path, depth - 1);\n}\n"),
    ];
    has(&opening(&files, "Opener.cs", "= given", "= given.Quoted()"), "@@ Files.Touch, gets name");
    let of_an_argument = opening(&files, "Opener.cs", "depth: 1", "depth: 0");
    has(&of_an_argument, "Walk(path, depth - 1)");
    lacks(&of_an_argument, "gets name");
}

#[test]
fn what_sets_the_state_that_a_change_reads_is_shown_and_so_is_what_builds_a_changed_class() {
    let apart = "\n".repeat(12);
    let members = format!(
        "    string chosen;\n{apart}    public Panel(int size) {{ Size(size); }}\n{apart}    void Close() => chosen = null;\n{apart}    int Draw() => 0;\n"
    );
    let files = [
        ("Panel.cs", &*class("Panel", &members)),
        ("Window.cs", &class("Window", "    object Open() => new Panel(-1);\n")),
    ];
    let of_a_reader = opening(&files, "Panel.cs", "Draw() => 0", "Draw() => chosen.Length");
    has(&of_a_reader, "@@ Panel.Close sets chosen");
    lacks(&of_a_reader, "new Panel(-1)");
    has(&opening(&files, "Panel.cs", "Size(size)", "Size(new int[size])"), "new Panel(-1)");
}

#[test]
fn a_search_with_few_matches_shows_their_code_and_one_with_many_names_their_members() {
    let steps = "        Step(total);\n".repeat(30);
    let long = format!("    void Run(int total)\n    {{\n{steps}    }}\n");
    let members =
        format!("    int Rounded(int cents)\n    {{\n        return cents / 100;\n    }}\n{}", long.repeat(8));
    let searches = ["int Rounded", "Run(int"].map(|text| call("list_files", json!({"contains": text})));
    let server = Server::scripted([Step::Calls(searches.into()), finish(&[])]);
    Repo::with(&[("Sum.cs", &class("Sum", &members))]).review(&server, &[]).exits(0);
    let asked = server.posts();
    assert_eq!(asked[1].results()[0], "Sum.cs\n3: int Rounded(int cents)\n4: {\n5:     return cents / 100;\n6: }\n");
    has(asked[1].results()[1], "@@ Run, lines 40-72\n40: void Run(int total)\n@@ Run");
}

#[test]
fn the_readers_of_a_designers_control_and_of_what_a_removed_call_set_are_shown() {
    let apart = "\n".repeat(12);
    let members = format!(
        "    void Fill() {{ Step(); }}\n{apart}    bool HasAny() => list.Items.Count > 0;\n{apart}    void Save(Map map) {{ map.Reset(); }}\n"
    );
    let files = [
        ("Bar.cs", &*class("Bar", &members)),
        ("Map.cs", &class("Map", "    public int Id { get; set; }\n    public void Reset() => Id = -1;\n")),
        ("Daily.cs", &class("Daily", "    bool IsIt(Map map) => map.Id == 7;\n")),
    ];
    has(&opening(&files, "Bar.cs", "Step();", "list.Items.Clear();"), "list.Items.Count > 0");
    has(&opening(&files, "Bar.cs", "map.Reset();", ""), "map.Id == 7");
}

#[test]
fn generated_code_can_be_looked_up_and_is_not_reviewed() {
    let wiring = |name: &str| format!("partial class {name}\n{{\n    void Wire() {{ list.Click += Step; }}\n}}\n");
    let files = [
        ("Bar.cs", &*class("Bar", "    void Step() { Log(1); }\n")),
        ("Bar.Designer.cs", &wiring("Bar")),
        ("Other.Designer.cs", &wiring("Other")),
    ];
    let look_ups = vec![
        call("list_files", json!({"contains": "Click +="})),
        call("read_file", json!({"path": "Other.Designer.cs"})),
    ];
    let server = Server::scripted([
        Step::Calls(look_ups),
        finish(&[finding("Other.Designer.cs", 3, "list.Click += Step;")]),
        finish(&[]),
    ]);
    let repo = Repo::branched(&files);
    repo.write("Bar.cs", repo.read("Bar.cs").replace("Log(1)", "Log(2)"));
    let report = repo.pr_with(&server, &[]).exits(0).json();
    let asked = server.posts();
    assert_eq!(asked[1].results()[0], "Bar.Designer.cs\n3: void Wire() { list.Click += Step; }\n");
    has(asked[1].results()[1], "1: partial class Other");
    assert_eq!((&report["findings"], rows(&report["coverage"], &["path"])), (&json!([]), vec!["Bar.cs".to_owned()]));
}

#[test]
fn a_search_gives_a_type_with_its_body_and_the_exact_case_first() {
    let others: String = (0..30).map(|number| format!("// no ticket {number}\n")).collect();
    let files = [
        ("A.cs", &*others),
        ("Desk.cs", "class Desk { }"),
        ("Z.cs", "record Ticket\n{\n    public int Seat { get; }\n}\n"),
    ];
    let searches = ["record Ticket", "Ticket"].map(|text| call("list_files", json!({"contains": text})));
    let (repo, server) = (Repo::branched(&files), Server::scripted([Step::Calls(searches.into()), finish(&[])]));
    repo.write("Desk.cs", "class Desk { int size; }");
    repo.pr_with(&server, &[]).exits(0);
    let asked = server.posts();
    assert_eq!(asked[1].results()[0], "Z.cs\n1: record Ticket\n2: {\n3:     public int Seat { get; }\n4: }\n");
    assert!(asked[1].results()[1].starts_with("Z.cs\n"), "{}", asked[1].results()[1]);
}

#[test]
fn a_search_of_several_pages_gives_a_whole_name_before_a_longer_one() {
    let longer = "    int UserCount() => page.UserCount;\n".repeat(50);
    let repo =
        Repo::branched(&[("A.cs", &class("A", &longer)), ("Z.cs", &class("Z", "    object Who() => page.User;\n"))]);
    repo.write("Cart.cs", CART);
    let server = Server::scripted([Step::Calls(vec![call("list_files", json!({"contains": ".User"}))]), finish(&[])]);
    repo.pr_with(&server, &[]).exits(0);
    has(&server.posts()[1].results().concat(), "page.User;");
}

#[test]
fn a_named_generated_file_is_searched_and_a_changed_file_of_another_kind_is_not_called_missing() {
    let repo =
        Repo::branched(&[("Bar.cs", "class Bar { }"), ("Band.g.cs", "class Band { int size; }"), ("rules", "one")]);
    repo.write("Bar.cs", "class Bar { int size; }");
    repo.write("rules", "two");
    repo.commit("Change");
    let look_ups = vec![
        call("list_files", json!({"path": "Band.g.cs", "contains": "size"})),
        call("read_file", json!({"path": "rules"})),
    ];
    let server = Server::scripted([Step::Calls(look_ups), finish(&[])]);
    repo.pr_with(&server, &["--head", "HEAD"]).exits(0);
    let asked = server.posts();
    has(asked[1].results()[0], "1: class Band");
    has(asked[1].results()[1], "rules may not be read");
}

#[test]
fn a_discard_is_no_state() {
    let members = format!("    void Step() {{ Log(1); }}\n{}    void Other() {{ _ = Far(); }}\n", "\n".repeat(12));
    lacks(&opening(&[("Bar.cs", &class("Bar", &members))], "Bar.cs", "Log(1);", "_ = Load();"), "Far()");
}

#[test]
fn a_search_gives_a_property_with_its_doc_and_its_body() {
    let members = "    /// In days.\n    public int Wait\n    {\n        get => 7;\n    }\n    int Other => 1;\n";
    let server =
        Server::scripted([Step::Calls(vec![call("list_files", json!({"contains": "int Wait"}))]), finish(&[])]);
    Repo::with(&[("Rule.cs", &class("Rule", members))]).review(&server, &[]).exits(0);
    assert_eq!(
        server.posts()[1].results()[0],
        "Rule.cs\n3: /// In days.\n4: public int Wait\n5: {\n6:     get => 7;\n7: }\n"
    );
}

#[test]
fn a_variable_of_a_query_is_not_taken_for_a_designers_control() {
    let apart = "\n".repeat(12);
    let members = format!(
        "    object A(Row[] all) => from row in all select row.Size + 1;\n{apart}    object B(Row[] all) => from row in all where row.Size > 77 select row;\n"
    );
    lacks(&opening(&[("Rows.cs", &class("Rows", &members))], "Rows.cs", "+ 1", "+ 2"), "uses row.Size");
}

#[test]
fn a_twin_a_binding_and_a_script_that_share_a_rare_name_are_shown_and_a_library_is_not() {
    let filler = "    void Rest() { }\n".repeat(20);
    let printer = format!(
        "class Printer {{\n    void Open() {{\n        depth = Chain.LengthOf(Levels.Outer);\n    }}\n{filler}\
         \x20   void Close() {{\n        if (Chain.LengthOf(Levels.Inner) > 3) Outdent();\n    }}\n}}\n"
    );
    let files = [
        ("Printer.cs", &*printer),
        ("View.xaml", "<Grid>\n<Slider Value=\"{Binding MaxChain}\" />\n</Grid>\n"),
        ("web/print.js", "show(settings.MaxChain);\n"),
        ("web/lib/other.js", "hide(their.MaxChain);\n"),
        ("web/maths.js", &"hide(their.MaxChain);".repeat(40)),
        ("Other.cs", "class Other {\n    public static int MaxChain;\n\n\n    void Idle() { Unrelated(); }\n}\n"),
    ];
    let shown = opening(&files, "Printer.cs", "Levels.Outer", "MaxChain");
    for wanted in ["Printer.Close also has ", "> 3) Outdent();", "{Binding MaxChain}", "show(settings.MaxChain);"] {
        assert!(shown.contains(wanted), "{wanted} in {shown}");
    }
    assert!(!shown.contains("their.MaxChain") && !shown.contains("Unrelated"), "{shown}");
}

#[test]
fn a_namesake_of_a_removed_member_is_not_said_to_name_it() {
    let files = [
        ("Xml.cs", "static class Xml {\n    public static void Save() { }\n    public static void Load() { }\n}\n"),
        ("Text.cs", "static class Text { public static void Load() { } }\n"),
        (
            "Open.cs",
            "class Open {\n    void A() { Text.Load(); Xml.Save(); }\n\n\n    void B() { Xml.Load(); }\n    void Load() { }\n}\n",
        ),
    ];
    let shown = opening(&files, "Xml.cs", "    public static void Load() { }\n", "");
    assert_eq!(shown.matches("still names Load").count(), 1, "{shown}");
    has(&shown, "5: void B() { Xml.Load(); }");
}

#[test]
fn the_one_reader_of_a_property_is_shown_though_many_set_it() {
    let setters: String =
        (0..30).map(|own| format!("    Row Make{own}() => new Row {{ hint = \"a\" }};\n\n\n")).collect();
    let files = [
        ("Row.cs", "class Row {\n    public string hint;\n}\n"),
        ("Rows.cs", &*format!("class Rows {{\n{setters}}}\n")),
        ("Clipboard.cs", "class Clipboard {\n    void Copy(Row row) => Put(row.hint);\n}\n"),
        ("Files.cs", "class Files {\n    Row Of(string path) => new Row { hint = path };\n}\n"),
    ];
    let shown = opening(&files, "Files.cs", "hint = path", "hint = \"\"");
    assert!(shown.contains("Put(row.hint)"), "{shown}");
}

#[test]
fn an_enums_value_and_a_call_of_the_base_do_not_name_what_went() {
    let piece = "class Piece : Drawable {\n    public bool Hit;\n    public override void Update() { }\n}\n";
    let user = "class Spinner : Drawable {\n    Piece piece;\n    bool Is(State state) => state == State.Hit;\n    void Tick() => base.Update();\n}\n";
    let files = [("Piece.cs", piece), ("State.cs", "enum State { Hit }"), ("Spinner.cs", user)];
    lacks(&opening(&files, "Piece.cs", piece, "class Piece : Drawable { }"), "still names");
}

#[test]
fn a_use_that_still_compiles_with_a_members_new_type_is_shown_though_it_has_many() {
    let uses: String =
        (0..9).map(|own| format!("    object Of{own}(Clip clip) => Keep(clip.Rate);\n{}", "\n".repeat(9))).collect();
    let files = [
        ("Clip.cs", "record Clip(string Name,\n    int Rate);\nrecord Fraction(int Above, int Below);"),
        ("Player.cs", &*class("Player", &uses)),
        ("Subtitles.cs", &class("Subtitles", "    string Filter(Clip clip) => $\"r={clip.Rate}\";\n")),
    ];
    has(
        &opening(&files, "Clip.cs", "int Rate", "Fraction Rate"),
        "@@ uses Rate, whose type was int\n3: string Filter(",
    );
}

#[test]
fn of_a_long_member_the_lines_are_shown_that_feed_the_change_and_that_take_up_what_it_decides() {
    let filler = "        Step();\n".repeat(40);
    let run = format!(
        "    void Run(int[] all, List<int> kept)\n    {{\n{filler}        var least = Settings.Least;\n{filler}\
         \x20       foreach (var own in all)\n        {{\n            Log(own);\n            kept.Add(own);\n        }}\n\
         {filler}        Block(all.Except(kept));\n    }}\n"
    );
    let shown = opening(&[("Road.cs", &class("Road", &run))], "Road.cs", "Log(own);", "if (own < least) continue;");
    for wanted in ["Run gives least its value", "= Settings.Least;", "Run later uses kept", "all.Except(kept)"] {
        has(&shown, wanted);
    }
    lacks(&shown, "the rest of the changed member");
}

#[test]
fn the_matches_of_one_file_stand_together() {
    let more = "    int UserCount() => 0;\n".repeat(30);
    let files = [("A.cs", &*class("A", &format!("{more}    int User;\n"))), ("Z.cs", &class("Z", "    int User;\n"))];
    let server = Server::scripted([Step::Calls(vec![call("list_files", json!({"contains": "User"}))]), finish(&[])]);
    let repo = Repo::branched(&files);
    repo.write("Cart.cs", CART);
    repo.pr_with(&server, &[]).exits(0);
    let asked = server.posts();
    assert_eq!(asked[1].results()[0].matches("A.cs\n").count(), 1);
    has(asked[1].results()[0], "Z.cs\n");
}

#[test]
fn a_member_that_goes_with_its_base_or_its_class_is_still_named() {
    let user = class("User", "    void Run(Sink sink) => sink.Flush();\n    object Kept() => State.Held;\n");
    let (sink, state) =
        ("class Sink : Stream { public override void Flush() { } }", "class State { public static int Held; }");
    let files = [("Sink.cs", sink), ("State.cs", state), ("User.cs", &user)];
    has(&opening(&files, "Sink.cs", sink, "class Sink { }"), "still names Flush");
    has(&opening(&files, "State.cs", state, "enum State { Open }"), "still names Held");
}

#[test]
fn a_search_keeps_its_last_space() {
    let members = "    int Size => 1;\n\n\n    int Other = Size = 2;\n";
    let server = Server::scripted([Step::Calls(vec![call("list_files", json!({"contains": "Size = "}))]), finish(&[])]);
    Repo::with(&[("Box.cs", &class("Box", members))]).review(&server, &[]).exits(0);
    assert_eq!(server.posts()[1].results()[0], "Box.cs\n6: int Other = Size = 2;\n");
}
#[test]
fn what_sets_an_inherited_property_without_a_dot_is_shown() {
    let info =
        class("Info", "    protected Version Release { get; set; }\n    public bool IsNew => Release > Old();\n");
    let files = [("Info.cs", &*info), ("Full.cs", "class Full : Info\n{\n    void Load() => Release = Ask();\n}\n")];
    has(
        &opening(&files, "Info.cs", "Release > Old()", "Release.Major > 6"),
        "@@ Full.Load sets Release (1 of 1 found)",
    );
}

#[test]
fn styles_templates_and_lists_of_libraries_can_be_searched_and_resources_and_data_cannot() {
    let paths = ["site.css", "mail.liquid", "libman.json", "Keys.resx", "users.json", "lib/grid.css"];
    let repo = Repo::branched(&paths.map(|path| (path, "wizard")));
    repo.write("Cart.cs", CART);
    let server = Server::scripted([Step::Calls(vec![call("list_files", json!({"contains": "wizard"}))]), finish(&[])]);
    repo.pr_with(&server, &[]).exits(0);
    let asked = server.posts();
    assert_eq!(paths.map(|path| asked[1].results()[0].contains(path)), [true, true, true, false, false, false]);
}

#[test]
fn a_finding_may_quote_removed_code_that_left_a_blank_line() {
    let repo = Repo::branched(&[("Map.cs", &class("Map", "    void Load()\n    {\n        Copy(version);\n    }\n"))]);
    repo.write("Map.cs", repo.read("Map.cs").replace("Copy(version);", ""));
    let server = Server::scripted([finish(&[finding("Map.cs", 5, "Copy(version);")])]);
    assert_eq!(rows(&repo.pr_with(&server, &[]).exits(0).json()["findings"], &["file", "line"]), ["Map.cs 5"]);
}

#[test]
fn a_suspicion_comes_back_with_the_callers_that_the_model_has_not_seen() {
    let padding = "        Log(\"a line that takes up room beside the call of the changed member\");\n".repeat(4);
    let user = |name: &str| {
        class(
            name,
            &format!("    void Run(Sum sum)\n    {{\n{padding}        sum.Add({name}.Step);\n{padding}    }}\n"),
        )
    };
    let names = ["One", "Two", "Three", "Four", "Five", "Six"];
    let repo = Repo::with(&[("Sum.cs", &class("Sum", "    public int Add(int a) => a + 1;\n"))]);
    names.iter().for_each(|name| repo.write(&format!("{name}.cs"), user(name)));
    repo.commit("Start");
    repo.git(&["switch", "--create", "topic"]);
    repo.write("Sum.cs", repo.read("Sum.cs").replace("+ 1", "- 1"));
    let suspicions = json!([{"file": "Sum.cs", "line": 3, "question": "Does a caller count up?"}]);
    let server = Server::scripted([report(json!({"findings": [], "suspicions": suspicions})), finish(&[])]);
    repo.pr_with(&server, &[]).exits(0);
    let asked = server.posts();
    let shown_in = |at: usize| names.map(|name| asked[at].last_text().contains(&format!("sum.Add({name}.Step)")));
    assert!(shown_in(0).contains(&false));
    assert_eq!(shown_in(1), shown_in(0).map(|was_shown| !was_shown));
}

#[test]
fn a_search_of_the_wrong_folder_says_where_the_text_is() {
    let repo = Repo::with(&[("Web/site.js", "start();"), ("Views/Tile.cshtml", &"eval(script);\n".repeat(7))]);
    let search = |text: &str| call("list_files", json!({"path": "Web", "contains": text}));
    let server =
        Server::scripted([Step::Calls(vec![search("eval("), search("start"), search("stop")]), pass(&["Views"])]);
    repo.review(&server, &[]).exits(0);
    let asked = server.posts();
    let [outside, inside, nowhere] = asked[1].results()[..] else { panic!("three results") };
    has(outside, "Nothing matches in that `path`. Outside it:\nViews/Tile.cshtml\n1: eval(script);");
    has(outside, "5: eval(script);\n2 more: search without `path`.");
    assert_eq!(inside, "Web/site.js\n1: start();\n");
    has(nowhere, "Nothing matches. ");
}

#[test]
fn a_short_change_to_a_pages_script_is_shown_masked_and_stays_unreviewed() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let script = format!("a();\nb();\nc();\npost('cart', '{token}');\nd();\ne();\nf();\ng();\nh();\nlast();\n");
    let repo = Repo::branched(&[("site.js", &script), ("long.js", "start();\n"), ("gone.css", "a { }\n")]);
    repo.write("Cart.cs", CART);
    repo.write("site.js", script.replace("'cart'", "'basket'").replace("last();\n", ""));
    repo.write("long.js", "step();\n".repeat(400));
    repo.git(&["rm", "gone.css"]);
    let server = Server::scripted([finish(&[])]);
    let report = repo.pr_with(&server, &[]).exits(0).json();
    let asked = server.posts();
    let opening = asked[0].last_text();
    has(opening, "## site.js\n2: b();\n3: c();\n-: post('cart', ");
    has(opening, "+4: post('basket', ");
    has(opening, "9: h();\n-: last();");
    has(opening, "with no diff here: gone.css, long.js\n");
    lacks(opening, &token);
    let coverage = rows(&report["coverage"], &["path", "model"]);
    assert_eq!(coverage, ["Cart.cs true", "gone.css false", "long.js false", "site.js false"]);
}
