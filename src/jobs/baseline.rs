//! The baseline: findings and grades that a team already knows of, and findings that it dismissed.
//!
//! No entry holds a line number or a model's words, so it outlives edits around it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::analysis::MemberKind;
use crate::analysis::grade::Grade;
use crate::atomic;
use crate::error::{Context, Error, Result};
use crate::finding::{ANALYZER, Finding, MODEL, SHORT_ID, Severity, Standing, member_of};
use crate::report::{BaselineReport, FileReport, Fixed, Report};
use crate::settings::{check_version, read_named_file};
use crate::text::{digest, name_of};
use crate::workspace::Workspace;
use crate::workspace::git::top_of;

#[derive(Debug, Default, Deserialize)]
pub struct Baseline {
    findings: Vec<Entry>,
    grades: Vec<GradeEntry>,
    /// Where the reviewed directory lies in the repository, from whose top the file's paths start.
    #[serde(skip)]
    prefix: String,
    /// The entries of the repository's other folders, which a run leaves as they are.
    #[serde(skip)]
    elsewhere: (Vec<Entry>, Vec<GradeEntry>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
struct Entry {
    file: String,
    symbol: String,
    rule: String,
    source: String,
    severity: Severity,
    /// A hash of the rule and the code.
    code: String,
    id: String,
    /// The reason, for a finding that is never to be shown again.
    #[serde(skip_serializing_if = "Option::is_none")]
    dismissed: Option<String>,
}

/// A file below grade A.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct GradeEntry {
    file: String,
    grade: Grade,
    /// Hashes of a few of its members' names, by which it is known after a rename.
    members: String,
}

/// What a run could see, so that nothing counts as fixed for not having been looked at.
pub struct Sight<'a> {
    pub exists: &'a dyn Fn(&str) -> bool,
    /// The sources that ran, beside the rules and the model.
    pub tools: &'a HashSet<String>,
    /// The findings that a change did not bring. They are in no report, but have their entries.
    pub inherited: &'a [Finding],
}

/// Hides one finding for good. `id` is its fingerprint, or the first eight or more characters of it.
/// Returns whether the baseline knew that finding; if not, the id cannot be checked.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), sterling::Error> {
/// # let folder = tempfile::tempdir().unwrap();
/// # let baseline = folder.path().join("sterling.baseline.json");
/// let mut request = sterling::Request::new("examples/shop");
/// let first = sterling::analyze(request.clone()).await?.report.findings()[0].clone();
/// sterling::dismiss(&baseline, &first.fingerprint, "Runs once, at start-up")?;
/// request.gate.baseline = Some(baseline);
/// assert_ne!(sterling::analyze(request).await?.report.findings()[0].fingerprint, first.fingerprint);
/// # Ok(()) }
/// ```
pub fn dismiss(baseline: &Path, id: &str, reason: &str) -> Result<bool> {
    if id.len() < SHORT_ID || !id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
        return Err(Error::usage(format!(
            "`{id}` is not a finding's id: give its fingerprint, or the first {SHORT_ID} characters of it"
        )));
    }
    if reason.trim().is_empty() {
        return Err(Error::usage("a dismissal needs a reason"));
    }
    let mut known = Baseline::load_or_new(baseline)?;
    let position = known.findings.iter().position(|entry| entry.id.starts_with(id) || entry.names(id));
    let entry = match position {
        Some(at) => &mut known.findings[at],
        None => known.findings.push_mut(Entry { id: id.into(), ..Entry::default() }),
    };
    entry.dismissed = Some(reason.trim().into());
    known.save(baseline).map(|()| position.is_some())
}

impl Baseline {
    pub fn load(path: &Path) -> Result<Self> {
        let not_ours = format!("{} is not a Sterling baseline", path.display());
        let stored: serde_json::Value = serde_json::from_str(&read_named_file(path)?).or_usage(&not_ours)?;
        check_version(stored["version"].as_u64().map(|version| version as u32), path.display())?;
        serde_json::from_value(stored).or_usage(&not_ours)
    }

    pub fn load_or_new(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|file| file.len() > 0) { Self::load(path) } else { Ok(Self::default()) }
    }

    /// With paths as the review of this directory has them.
    pub fn seen_from(mut self, workspace: &Workspace) -> Self {
        let (prefix, top) = (&workspace.prefix, top_of(&workspace.root).unwrap_or(&workspace.root));
        let lies_elsewhere = |file: &mut String| match file.strip_prefix(prefix) {
            Some(inside) => {
                *file = inside.into();
                false
            }
            None => top.join(&*file).is_file(),
        };
        self.elsewhere.0.extend(self.findings.extract_if(.., |entry| lies_elsewhere(&mut entry.file)));
        self.elsewhere.1.extend(self.grades.extract_if(.., |entry| lies_elsewhere(&mut entry.file)));
        Self { prefix: prefix.clone(), ..self }
    }

    /// Marks the report's findings as new or known, takes out the dismissed, and lists the fixed.
    pub fn apply(&self, report: &mut Report, sight: &Sight<'_>) {
        let (pairs, left) = self.pair(report, sight);
        let is_fixed =
            |entry: &&Entry| entry.dismissed.is_none() && entry.source != MODEL && entry.was_in_sight(report, sight);
        let fixed = left
            .into_iter()
            .filter(is_fixed)
            .cloned()
            .map(|Entry { file, rule, symbol, .. }| Fixed { file, rule, symbol })
            .collect();
        for (mut finding, entry) in std::mem::take(&mut report.findings).into_iter().zip(pairs) {
            finding.baseline = Some(match entry {
                Some(Entry { dismissed: Some(reason), .. }) => {
                    report.dropped.push(finding.dropped(format!("suppressed by a dismissal: {reason}")));
                    continue;
                }
                Some(entry) if finding.severity > entry.severity && !finding.is_from_model() => Standing::Worse,
                Some(_) => Standing::Known,
                None => Standing::New,
            });
            report.findings.push(finding);
        }
        report.dropped.sort();
        let known = report.findings.iter().filter(|finding| finding.is_known()).count();
        report.baseline = Some(BaselineReport { new: report.findings.len() - known, known, fixed });

        let by_path: HashMap<&str, Grade> =
            self.grades.iter().map(|entry| (entry.file.as_str(), entry.grade)).collect();
        let gone: Vec<&GradeEntry> = self.grades.iter().filter(|entry| !(sight.exists)(&entry.file)).collect();
        for file in report.files.iter_mut().chain(&mut report.razor_files).filter(|file| file.grade > Grade::A) {
            let renamed = || {
                let own = members_of(file);
                gone.iter().find(|entry| name_of(&entry.file) == name_of(&file.path) || are_alike(&entry.members, &own))
            };
            file.earlier_grade =
                file.earlier_grade.max(by_path.get(&*file.path).copied().or_else(|| Some(renamed()?.grade)));
        }
    }

    /// The baseline of this report. Dismissals stay, and so does what this run could not have seen.
    pub fn renewed(&self, report: &Report, sight: &Sight<'_>) -> Self {
        let (pairs, left) = self.pair(report, sight);
        let entry = |(finding, earlier): (&Finding, Option<&Entry>)| Entry {
            file: finding.file.clone(),
            symbol: finding.symbol.clone(),
            rule: finding.rule.clone(),
            source: finding.source.clone(),
            severity: finding.severity,
            code: finding.identity.clone(),
            id: finding.fingerprint.clone(),
            dismissed: earlier.and_then(|earlier| earlier.dismissed.clone()),
        };
        let kept = left.into_iter().filter(|entry| entry.dismissed.is_some() || !entry.was_in_sight(report, sight));
        let grades = report.all_files().filter(|file| file.grade > Grade::A);
        let grades =
            grades.map(|file| GradeEntry { file: file.path.clone(), grade: file.grade, members: members_of(file) });
        let unseen =
            self.grades.iter().filter(|entry| (sight.exists)(&entry.file) && report.file(&entry.file).is_none());
        Self {
            findings: report.findings.iter().zip(pairs).map(entry).chain(kept.cloned()).collect(),
            grades: grades.chain(unseen.cloned()).collect(),
            prefix: self.prefix.clone(),
            elsewhere: self.elsewhere.clone(),
        }
    }

    /// Sorted, and one entry a line, so that it diffs and merges well.
    pub fn save(mut self, path: &Path) -> Result<()> {
        fn lines(entries: &[impl Serialize]) -> String {
            let lines: Vec<String> =
                entries.iter().map(|entry| format!("\n    {}", serde_json::json!(entry))).collect();
            format!("[{}\n  ]", lines.join(","))
        }
        let files = self
            .findings
            .iter_mut()
            .map(|entry| &mut entry.file)
            .chain(self.grades.iter_mut().map(|entry| &mut entry.file));
        files.filter(|file| !file.is_empty()).for_each(|file| file.insert_str(0, &self.prefix));
        self.findings.append(&mut self.elsewhere.0);
        self.grades.append(&mut self.elsewhere.1);
        self.findings.sort();
        self.grades.sort();
        let text = format!(
            "{{\n  \"version\": 1,\n  \"findings\": {},\n  \"grades\": {}\n}}\n",
            lines(&self.findings),
            lines(&self.grades)
        );
        atomic::write(path, &text).or_failed(format_args!("cannot write {}", path.display()))
    }

    /// Each finding's entry, if it has one, and the entries that are left. The surest pairs go first.
    fn pair(&self, report: &Report, sight: &Sight<'_>) -> (Vec<Option<&Entry>>, Vec<&Entry>) {
        let is_gone = |entry: &Entry| !(sight.exists)(&entry.file);
        let is_member_gone = |entry: &Entry| {
            report
                .file(&entry.file)
                .is_some_and(|file| file.all_members().all(|own| *own.name != *member_of(&entry.symbol)))
        };
        type IsSame<'a> = &'a dyn Fn(&Entry, &Finding) -> bool;
        let tests: [IsSame<'_>; 4] = [
            &|entry, finding| entry.names(&finding.fingerprint),
            &|entry, finding| {
                entry.symbol == finding.symbol
                    && (entry.file == finding.file || is_gone(entry) || is_member_gone(entry))
            },
            &|entry, finding| {
                member_of(&entry.symbol) == member_of(&finding.symbol) && (entry.file == finding.file || is_gone(entry))
            },
            &|entry, finding| entry.file == finding.file && is_member_gone(entry),
        ];
        let mut by_code: HashMap<&str, Vec<&Entry>> = HashMap::new();
        self.findings.iter().for_each(|entry| by_code.entry(&entry.code).or_default().push(entry));
        let mut pairs = vec![None; sight.inherited.len() + report.findings.len()];
        for (pass, is_same) in tests.iter().enumerate() {
            for (finding, pair) in
                sight.inherited.iter().chain(&report.findings).zip(&mut pairs).filter(|(_, pair)| pair.is_none())
            {
                // A dismissal of a finding that was in no baseline has nothing but its id.
                let codes = [Some(&*finding.identity), (pass == 0).then_some("")];
                *pair = codes.into_iter().flatten().find_map(|code| {
                    let entries = by_code.get_mut(code)?;
                    Some(entries.remove(entries.iter().position(|entry| is_same(entry, finding))?))
                });
            }
        }
        let mut left: Vec<&Entry> = by_code.into_values().flatten().collect();
        left.sort();
        (pairs.split_off(sight.inherited.len()), left)
    }
}

impl Entry {
    fn names(&self, fingerprint: &str) -> bool {
        self.id.len() >= SHORT_ID && fingerprint.starts_with(&self.id)
    }

    fn was_in_sight(&self, report: &Report, sight: &Sight<'_>) -> bool {
        let is_seen = |file: &FileReport| match self.source.as_str() {
            ANALYZER => true,
            MODEL => file.lines_read == Some(file.lines),
            tool => sight.tools.contains(tool),
        };
        report.change.is_none() && report.file(&self.file).map_or(!(sight.exists)(&self.file), is_seen)
    }
}

/// The lowest hashes of the names: a sample that a small edit hardly changes. Constructors are left
/// out, as they are renamed with their file.
fn members_of(file: &FileReport) -> String {
    let members = file.all_members().filter(|member| member.kind != MemberKind::Constructor);
    let hashes: BTreeSet<String> = members.map(|member| digest(&[&member.name])[..6].into()).collect();
    hashes.into_iter().take(6).collect::<Vec<_>>().join(" ")
}

fn are_alike(earlier: &str, now: &str) -> bool {
    let [earlier, now] = [earlier, now].map(|sample| sample.split(' ').collect::<HashSet<_>>());
    2 * earlier.intersection(&now).count() >= earlier.len().max(now.len())
}
