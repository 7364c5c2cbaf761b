use super::*;

/// Each `§` is a secret, and each `¶` is one that is a number.
const FILES: [(&str, &str); 5] = [
    (
        "appsettings.json",
        "{ // §\n  \"A\": { \"Url\": \"§\", \"Port\": 80, \"On\": true, \"Pin\": ¶, },\n  /* §\n  § */\n  \"Keys\": [\"§\", ¶, null],\n  \"B\": \"§\\\"§\n§\"\n}\n",
    ),
    (
        "web.config",
        "<c>\n<!-- § -->\n<add key=\"A\" value=\"§\" debug=\"true\" />\n<add key='Password' value='¶'/>\n<b>§\n§</b>\n<d><![CDATA[§<x>\n§]]></d>\n</c>\n",
    ),
    (
        "values.yaml",
        "# §\na:\n  port: 80 # §\n  url: §\n    §\n  token: ¶\n  block: |\n    §: §\n\n    - §\n  quoted: \"§\n§: §\"\n  list:\n    - §\n    - name: '§'\n      on: true\n  flow: [§, {b: §,\n  §: 1}]\n  next:\n    §\n",
    ),
    (".env", "# §\nexport A=§ # §\nPORT=80\nPASSWORD=¶\nB=\"§\n§=§\"\nC=§\\\n§=§\nD=§\n§==\n§\n"),
    ("a.ini", "; §\n[db]\nport = 80\nurl = §\n  §=§\nsecret = ¶\n"),
];

fn filled(text: &str) -> String {
    text.replace('§', "zqzq").replace('¶', "739739739")
}

#[test]
fn keys_structure_and_plain_values_stay() {
    let masked = FILES.map(|(path, text)| mask_values(path, &filled(text)).replace(MASK, "§"));
    let expected = [
        "{ // §\n  \"A\": { \"Url\": \"§\", \"Port\": 80, \"On\": true, \"Pin\": §, },\n  /* §\n  § */\n  \"Keys\": [\"§\", §, null],\n  \"B\": \"§\n§\"\n}\n",
        "<c>\n<!-- § -->\n<add key=\"A\" value=\"§\" debug=\"true\" />\n<add key='Password' value='§'/>\n<b>§\n§</b>\n<d><![CDATA[§\n§]]></d>\n</c>\n",
        "# §\na:\n  port: 80 §\n  url: §\n    §\n  token: §\n  block: §\n    §\n\n    §\n  quoted: \"§\n§\"\n  list:\n    - §\n    - name: '§'\n      on: true\n  flow: §\n  §\n  next:\n    §\n",
        "# §\nexport A=§ §\nPORT=80\nPASSWORD=§\nB=\"§\n§\"\nC=§\n§\nD=§\n§\n§\n",
        "; §\n[db]\nport = 80\nurl = §\n  §\nsecret = §\n",
    ];
    assert_eq!(masked, expected);
}

#[test]
fn a_cut_or_broken_file_leaks_nothing_and_keeps_its_lines() {
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..3_000 {
        let (path, text) = FILES[random.usize(..FILES.len())];
        let mut characters: Vec<char> = text.chars().collect();
        // In the formats of lines, a value that loses its opening mark is a key by all rules.
        let at = random.usize(..characters.len());
        if (path.ends_with("json") || path.ends_with("config")) && "\"'{}[]<>:,=".contains(characters[at]) {
            characters.remove(at);
        }
        characters.truncate(random.usize(..characters.len() * 2));
        let text = filled(&String::from_iter(characters)).replace('\n', ["\n", "\r\n"][random.usize(..2)]);
        let masked = mask_values(path, &text);
        assert!(!masked.contains("zq") && !masked.contains("739"), "{text}\nbecame\n{masked}");
        assert_eq!(masked.lines().count(), text.lines().count());
    }
}

#[test]
fn no_text_at_all_moves_a_line() {
    let marks = [
        "\"", "'", "\n", " ", "  ", ":", ": ", "=", "#", "- ", "[", "]", "{", "}", "<a", ">", "</a>", "\\", "é", "a",
        "/", "*", "\u{a0}",
    ];
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..10_000 {
        let text: String = (0..random.usize(..14)).map(|_| marks[random.usize(..marks.len())]).collect();
        let (path, _) = FILES[random.usize(..FILES.len())];
        assert_eq!(mask_values(path, &text).matches('\n').count(), text.matches('\n').count(), "{text:?}");
        assert!(credentials(path, &text, &[], false).is_empty());
    }
}

#[test]
fn real_credentials_are_reported_by_their_keys() {
    let cases = [
        (
            "appsettings.json",
            r#"{"ConnectionStrings": {"Shop": "Server=db;User=a;Password=§"}}"#,
            "ConnectionStrings:Shop",
        ),
        ("appsettings.Development.json", r#"{"Db": "Host=db.shop.io;Password='§'"}"#, "Db"),
        ("appsettings.Development.json", r#"{"Google": {"ClientSecret": "§"}}"#, "Google:ClientSecret"),
        ("appsettings.json", r#"{"Jwt": {"Key": "§"}}"#, "Jwt:Key"),
        ("appsettings.json", r#"{"A" 1, "Password": "§"}"#, ""),
        (
            "web.config",
            r#"<appSettings><add key="SmtpPassword" value="§" /></appSettings>"#,
            "appSettings:SmtpPassword",
        ),
        ("deploy.yaml", "env:\n- name: API_KEY\n  value: §", "env:API_KEY"),
        (".env", "QUEUE=amqp://shop:§@queue.shop.io/", "QUEUE"),
    ];
    for (path, text, key) in cases {
        let [one, other] = ["q8Zr2mVx9LpT4wKe7Yb1Nc", "h4Tn7cWq2RzB8xLd5Mv3Ks"].map(|secret| {
            let found = credentials(path, &text.replace('§', secret), &[], false);
            assert!(found.len() == 1 && !format!("{found:?}").contains(secret), "{text}: {found:?}");
            found[0].clone()
        });
        assert_eq!((one.symbol.as_str(), one.line as usize), (key, text.lines().count()));
        assert_eq!(one.code_hash, other.code_hash);
    }
}

#[test]
fn a_samples_key_is_a_note_unless_it_opens_something_real() {
    let severities = |text: &str| {
        let found = credentials("samples/appsettings.json", text, &[], false);
        found.iter().map(|found| found.severity.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(severities(r#"{"ApiKey": "q8Zr2mVx9LpT4wKe7Yb1Nc"}"#), ["info"]);
    assert_eq!(severities(r#"{"Db": "Server=sql.shop.io;Password=Wint3r-0ak!"}"#), ["error"]);
}

#[test]
fn placeholders_references_and_throwaway_passwords_are_quiet() {
    let cases = [
        (
            "appsettings.json",
            r#"{"Password": "", "ApiKey": "YOUR_API_KEY_1", "Secret": "${SECRET_1}", "Token": "#.to_owned()
                + "\"#{Token1}#\"}",
        ),
        ("appsettings.json", r#"{"Db": "Server=localhost;Password=Wint3r-0ak!"}"#.into()),
        (
            "appsettings.json",
            r#"{"Blobs": "AccountName=devstoreaccount1;AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50u"}"#.into(),
        ),
        ("appsettings.Development.json", r#"{"Db": "Server=sql;Password=Wint3r-0ak!"}"#.into()),
        ("docker-compose.yml", "environment:\n  - SA_PASSWORD=Wint3r-0ak!\n  - POSTGRES_PASSWORD: Wint3r-0ak!".into()),
        ("app.config", r#"<assemblyIdentity name="A" publicKeyToken="30ad4fe6b2a6aeed" />"#.into()),
    ];
    for (path, text) in cases {
        assert_eq!(credentials(path, &text, &[], false).len(), 0, "{text}");
    }
}
