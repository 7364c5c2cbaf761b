//! Running git so that it only reads objects. A repository's own settings can name commands for git
//! to run, so those are switched off, and nothing here lets git look at the work tree's content.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;

use crate::error::{Context, Error, Result};

pub(super) const PARTIAL_CLONE: &str = "run `git fetch --refetch --no-filter`, or clone without a filter (in actions/checkout, without `filter` and `sparse-checkout`)";

#[derive(Debug, Clone)]
pub struct Git {
    pub(super) folder: PathBuf,
}

pub struct Commit {
    pub id: String,
    pub date: String,
    pub subject: String,
    pub paths: Vec<String>,
}

/// The top of the checkout that holds `folder`.
pub fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.folder).args(["--no-pager", "--no-replace-objects"]);
        for setting in
            ["core.fsmonitor=false", "log.showSignature=false", "protocol.allow=never", "diff.suppressBlankEmpty=false"]
        {
            command.args(["-c", setting]);
        }
        // A partial clone would otherwise fetch what it lacks, by a command that it chooses.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none").env("GIT_OPTIONAL_LOCKS", "0");
        // A hook passes these on, relative to another folder.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        command.args(arguments).stdin(Stdio::null());
        command
    }

    pub(super) fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.output_of(self.command(arguments), arguments[0])
    }

    fn output_of(&self, mut command: Command, name: &str) -> Result<Vec<u8>> {
        let output = command.output().or_failed("cannot run git")?;
        if !output.status.success() {
            let cause = String::from_utf8_lossy(&output.stderr);
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            let mut message = format!("git {name} failed: {cause}");
            if self.is_partial_clone() {
                message += &format!(". This is a partial clone, and Sterling fetches nothing: {PARTIAL_CLONE}");
            }
            return Err(Error::failed(message));
        }
        Ok(output.stdout)
    }

    fn is_partial_clone(&self) -> bool {
        let settings = ["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"];
        self.command(&settings).output().is_ok_and(|output| output.status.success())
    }

    pub(super) fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).into_owned())
    }

    /// What git has printed by then.
    pub(super) fn text_until(&self, arguments: &[&str], until: Instant) -> Result<String> {
        let mut command = self.command(arguments);
        let mut git = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().or_failed("cannot run git")?;
        let (mut output, (reading, has_read)) = (git.stdout.take().expect("it is piped"), mpsc::channel::<()>());
        let mut bytes = Vec::new();
        std::thread::scope(|threads| {
            threads.spawn(|| (output.read_to_end(&mut bytes), drop(reading)));
            let _ = has_read.recv_timeout(until.saturating_duration_since(Instant::now()));
            git.kill().and_then(|()| git.wait()).or_failed("cannot stop git")
        })?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Result<String> {
        let wanted = format!("{revision}^{{commit}}");
        if let Ok(id) = self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted]) {
            return Ok(id.trim().to_owned());
        }
        let fault = match top_of(&self.folder) {
            Some(_) => "is in a repository that git cannot use",
            None => "is not in a git repository",
        };
        self.text(&["rev-parse", "--git-dir"]).or_usage(format_args!("{} {fault}", self.folder.display()))?;
        Err(Error::usage(format!("git knows no commit `{revision}` here{}", self.shallow_advice())))
    }

    /// Where this folder lies in its repository, such as `src/`.
    pub fn prefix(&self) -> Result<String> {
        Ok(self.text(&["rev-parse", "--show-prefix"])?.trim_end_matches('\n').into())
    }

    pub(super) fn merge_base(&self, base: &str, head: &str) -> Result<String> {
        let unrelated =
            || Error::usage(format!("the base and the head have no common ancestor{}", self.shallow_advice()));
        self.text(&["merge-base", base, head]).map(|id| id.trim().to_owned()).map_err(|_| unrelated())
    }

    fn shallow_advice(&self) -> &'static str {
        match self.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer.trim() == "true") {
            true => {
                ": this is a shallow clone. Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, \
                 or give actions/checkout `fetch-depth: 0`"
            }
            false => "",
        }
    }

    /// The latest commits that changed this folder, newest first.
    pub fn log(&self, most: usize) -> Result<Vec<Commit>> {
        self.commits(&[&format!("--max-count={most}"), "--relative", "."])
    }

    /// Those that these arguments of `git log` choose, without merges.
    pub(super) fn commits(&self, chosen: &[&str]) -> Result<Vec<Commit>> {
        let log = ["log", "--no-merges", "--no-renames", "--name-only", "--format=%x01%h%x00%as%x00%s", "-z"];
        let log = self.text(&[&log[..], chosen].concat())?;
        let commit = |entry: &str| {
            let mut fields = entry.split_terminator('\0').map(|field| field.trim_start_matches('\n').to_owned());
            Some(Commit { id: fields.next()?, date: fields.next()?, subject: fields.next()?, paths: fields.collect() })
        };
        Ok(log.split('\u{1}').filter_map(commit).collect())
    }

    /// That of `origin`, or else of the first remote.
    pub fn remote_address(&self) -> Option<String> {
        let all = self.text(&["config", "--get-regexp", r"^remote\..*\.url$"]).ok()?;
        let remote = all.lines().min_by_key(|line| !line.starts_with("remote.origin."))?;
        remote.split_once(' ').map(|(_, address)| address.into())
    }

    /// The remote's, or else one with a usual name, or else the current one.
    pub fn default_branch(&self) -> Option<String> {
        let named_by = |reference: &str| self.text(&["symbolic-ref", "--quiet", "--short", reference]).ok();
        let usual = || ["main", "master"].into_iter().find(|name| self.commit(name).is_ok()).map(String::from);
        let name = named_by("refs/remotes/origin/HEAD").or_else(usual).or_else(|| named_by("HEAD"))?;
        Some(name.trim().trim_start_matches("origin/").into())
    }

    /// What the next commit would change, as a diff.
    pub fn staged(&self) -> Result<Vec<u8>> {
        let mut command = self.command(&[
            "diff",
            "--cached",
            "--text",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules",
        ]);
        // During `git commit --all`, a hook is given another index.
        command.envs(
            std::env::var_os("GIT_INDEX_FILE")
                .and_then(|own| std::path::absolute(own).ok())
                .map(|own| ("GIT_INDEX_FILE", own)),
        );
        self.output_of(command, "diff")
    }

    /// The paths in the index that lie in this folder, relative to it.
    pub fn tracked_files(&self) -> Result<Vec<String>> {
        Ok(self.text(&["ls-files", "-z"])?.split_terminator('\0').map(String::from).collect())
    }
}
