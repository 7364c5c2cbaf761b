//! Which setting wins, and where a key may go.

use crate::support::*;

fn ending_at_once() -> Server {
    Server::model(32_000, |_| finish(&[]))
}

#[test]
fn the_appsettings_of_the_dotnet_sterling_work() {
    let (repo, server) = (Repo::cart(), ending_at_once());
    let settings = r#"{
      // As Visual Studio saves it.
      "Logging": {},
      "Models": {"Default": {"Endpoint": "URL", "ApiKey": "key-from-json", "Model": "qwen", "Temperature": "0.3", "TopP": 0.9, "MaxOutputTokens": 900,},},
    }"#;
    repo.write("../appsettings.json", format!("\u{feff}{}", settings.replace("URL", &server.url("/v1"))));
    repo.run(&[".", "--config", "../appsettings.json", "--config-key", "default", "--headless"]).exits(0);
    let request = &server.posts()[0];
    assert_eq!(rows(&json!([request.body]), &["model", "temperature", "top_p", "max_tokens"]), ["qwen 0.3 0.9 900"]);
    assert_eq!(request.headers["authorization"], "Bearer key-from-json");
}

#[test]
fn flags_beat_variables_which_beat_config_which_beats_the_users_file() {
    let (repo, server) = (Repo::cart(), ending_at_once());
    let file =
        |name: &str| format!("version = 1\n[models.default]\nendpoint = \"{}\"\nmodel = \"{name}\"", server.url(""));
    repo.write("../config/sterling/config.toml", file("own"));
    repo.write("../team.toml", file("config"));
    repo.run(&[]).exits(0);
    repo.run(&["--config", "../team.toml"]).exits(0);
    Ran::of(repo.command(&["--config", "../team.toml"]).env("STERLING_MODEL", "variable")).exits(0);
    Ran::of(repo.command(&["--config", "../team.toml", "--model", "flag"]).env("STERLING_MODEL", "variable")).exits(0);
    assert_eq!(
        server.posts().iter().map(|request| request.body["model"].as_str().unwrap()).collect::<Vec<_>>(),
        ["own", "config", "variable", "flag"]
    );
}

#[test]
fn a_request_holds_as_little_as_possible() {
    let server = ending_at_once();
    Repo::cart().review(&server, &[]).exits(0);
    let body = &server.posts()[0].body;
    let mut fields: Vec<&String> = body.as_object().unwrap().keys().collect();
    fields.sort();
    assert_eq!(fields, ["max_tokens", "messages", "model", "stream", "stream_options", "tools"]);
    for trap in ["$ref", "$defs", "pattern", "maxLength", "\"null\"", "\"items\":true"] {
        lacks(&body["tools"].to_string(), trap);
    }
}

#[test]
fn a_providers_key_goes_to_that_provider_alone_and_no_key_is_printed() {
    let repo = Repo::cart();
    let server = Server::start(|request| refusal(401, &format!("wrong key in {:?}", request.headers)));
    for (key, variable) in [("openai", "OPENAI_API_KEY"), ("anthropic", "ANTHROPIC_API_KEY")] {
        Ran::of(repo.review_command(&server, &["--config-key", key]).env(variable, "providers-own-key")).exits(1);
    }
    lacks(&format!("{:?}", server.requests()), "providers-own-key");

    let ran = Ran::of(repo.review_command(&server, &[]).env("STERLING_API_KEY", "meant-for-this-host")).exits(1);
    assert_eq!(server.requests().last().unwrap().headers["authorization"], "Bearer meant-for-this-host");
    lacks(&ran.stderr, "meant-for-this-host");
}

#[test]
fn wrong_settings_are_named() {
    let repo = Repo::cart();
    repo.run(&["--config-key", "olama"])
        .exits(2)
        .says("no model is configured as `olama`: choose one of default, ollama");
    repo.run(&["--config", "gone.toml"]).exits(2).says("cannot read gone.toml");
    for (text, complaint) in [
        ("[models.a]\nendpont = \"x\"", "line 2: unknown field `endpont`"),
        ("version = 2", "upgrade Sterling"),
        ("[models.a]\napi_key = sk-unquoted", "line 2"),
    ] {
        repo.write("../bad.toml", text);
        lacks(&repo.run(&["--config", "../bad.toml"]).exits(2).says(complaint).stderr, "sk-unquoted");
    }
    repo.write("sterling.toml", "endpoint = \"http://example.com\"");
    repo.run(&["analyze"]).exits(2).says("sterling.toml, line 1: unknown field `endpoint`");
}

#[test]
fn each_example_of_the_settings_loads_and_speaks_its_protocol() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/models.toml");
    let chat = ["lmstudio", "ollama", "llamacpp", "vllm", "azure", "openrouter", "gemini"]
        .map(|key| (key, "/v1/chat/completions"));
    for (key, route) in chat.into_iter().chain([("openai", "/v1/responses"), ("anthropic", "/v1/messages")]) {
        let server = Server::model(32_000, |_| Step::Raw(refusal(400, "only the route matters")));
        Repo::cart()
            .review(&server, &["--config", example, "--config-key", key, "--model", "scripted"])
            .says("only the route matters");
        assert_eq!(server.posts()[0].path, route, "{key}");
    }
}
