//! GitHub's REST API for one pull request, with the refusals that it documents.

use std::sync::{Arc, Mutex};

use base64::Engine;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Ran, Repo, Request, Response, Server};

pub const TOKEN: &str = "t0ken-of-the-workflow";
/// Small, so that every list has several pages.
const PAGE: usize = 2;

#[derive(Default)]
pub struct Pull {
    pub head: String,
    /// Path, content at the base, content at the head.
    pub contents: Vec<(String, Option<String>, Option<String>)>,
    pub files: Vec<Value>,
    pub reviews: Vec<Value>,
    pub comments: Vec<Value>,
    /// What the next writes get in place of an answer.
    pub refusals: Vec<Response>,
}

pub struct GitHub {
    pub server: Server,
    pub pull: Arc<Mutex<Pull>>,
}

impl GitHub {
    pub fn start() -> Self {
        let pull = Arc::new(Mutex::new(Pull { head: "head1".into(), ..Pull::default() }));
        let shared = pull.clone();
        Self { server: Server::start(move |request| shared.lock().unwrap().answer(request)), pull }
    }

    /// Changes one file of the pull request, as a new push does.
    pub fn push(&self, path: &str, before: Option<&str>, after: &str) {
        let mut pull = self.pull.lock().unwrap();
        pull.head.push('1');
        pull.contents.retain(|(other, ..)| other != path);
        pull.files.retain(|file| file["filename"] != path);
        pull.contents.push((path.into(), before.map(String::from), Some(after.into())));
        let patch = diffy::create_patch(before.unwrap_or_default(), after).to_string();
        if let Some(start) = patch.find("@@") {
            let status = if before.is_some() { "modified" } else { "added" };
            pull.files
                .push(json!({"filename": path, "status": status, "patch": patch[start..].trim_end_matches('\n')}));
        }
    }

    pub fn review(&self, arguments: &[&str]) -> Ran {
        let repo = Repo::with(&[]);
        let mut command = repo.command(&[&["pr", "--github", "own/shop#7", "--format", "json"], arguments].concat());
        Ran::of(command.env("GITHUB_API_URL", self.server.url("/api/v3")).env("GITHUB_TOKEN", TOKEN))
    }

    pub fn reviews(&self) -> Vec<Value> {
        self.pull.lock().unwrap().reviews.clone()
    }
}

pub fn complaint(status: u16, message: &str) -> Response {
    Response::json(status, json!({"message": message}))
}

impl Pull {
    fn answer(&mut self, request: &Request) -> Response {
        if request.headers.get("authorization") != Some(&format!("Bearer {TOKEN}")) {
            return complaint(401, "Bad credentials");
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let parameter = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let page = |items: &[Value]| {
            let number: usize = parameter("page").map_or(1, |number| number.parse().unwrap());
            let response = Response::json(200, json!(items.chunks(PAGE).nth(number - 1).unwrap_or_default()));
            let next = format!("<http://{}{path}?page={}>; rel=\"next\"", request.headers["host"], number + 1);
            if number * PAGE < items.len() { response.header("link", &next) } else { response }
        };
        match (request.method.as_str(), path.strip_prefix("/api/v3/repos/own/shop/").unwrap_or_default()) {
            ("GET", "pulls/7") if request.headers["accept"].contains("diff") => complaint(406, "too_large"),
            ("GET", "pulls/7") => Response::json(
                200,
                json!({"title": "Speed up", "body": null, "base": {"sha": "base"}, "head": {"sha": self.head}, "changed_files": self.files.len()}),
            ),
            ("GET", "pulls/7/files") => page(&self.files),
            ("GET", "pulls/7/comments") => page(&self.comments),
            ("GET", "pulls/7/reviews") => page(&self.reviews),
            ("GET", "git/trees/base") => {
                let blobs = self
                    .contents
                    .iter()
                    .filter(|(_, before, _)| before.is_some())
                    .map(|(path, ..)| json!({"path": path, "type": "blob"}));
                Response::json(200, json!({"tree": blobs.collect::<Vec<_>>()}))
            }
            ("POST", "pulls/7/reviews") if self.refusals.is_empty() => self.submit(&request.body),
            ("POST", _) => self.refusals.remove(0),
            (_, route) => {
                let wanted =
                    percent_decode_str(route.strip_prefix("contents/").unwrap_or_default()).decode_utf8_lossy();
                let content = self.contents.iter().find(|(path, ..)| *path == wanted).and_then(|(_, before, after)| {
                    match parameter("ref") {
                        Some("base") => before.clone(),
                        commit => after.clone().filter(|_| commit == Some(&self.head)),
                    }
                });
                match content {
                    Some(text) if request.headers["accept"].contains("raw") => Response::new(200, "text/plain", text),
                    Some(text) => Response::json(
                        200,
                        json!({"encoding": "base64", "content": base64::prelude::BASE64_STANDARD.encode(text)}),
                    ),
                    None => complaint(404, "Not Found"),
                }
            }
        }
    }

    fn submit(&mut self, review: &Value) -> Response {
        let comments = review["comments"].as_array().cloned().unwrap_or_default();
        let is_text = |body: &Value| body.as_str().is_some_and(|body| (1..=65_536).contains(&body.chars().count()));
        let is_valid =
            |comment: &Value| is_text(&comment["body"]) && comment["side"] == "RIGHT" && self.is_in_a_hunk(comment);
        if review["event"] != "COMMENT"
            || review["commit_id"] != *self.head
            || !is_text(&review["body"])
            || !comments.iter().all(is_valid)
        {
            return Response::json(
                422,
                json!({"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}),
            );
        }
        self.reviews.push(review.clone());
        self.comments.extend(comments);
        Response::json(200, json!({"id": self.reviews.len()}))
    }

    fn is_in_a_hunk(&self, comment: &Value) -> bool {
        let patch =
            self.files.iter().find(|file| file["filename"] == comment["path"]).and_then(|file| file["patch"].as_str());
        let patch = format!("{}\n", patch.unwrap_or_default());
        let line = comment["line"].as_u64().unwrap() as usize;
        diffy::Patch::from_str(&patch).unwrap().hunks().iter().any(|hunk| hunk.new_range().range().contains(&line))
    }
}
