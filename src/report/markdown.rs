//! `QUALITY.md`: a five-minute read at any size, worst first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::escape::{code, plain, prose, url_path};
use super::{Marker, Report, overview, receipt};
use crate::analysis::rules::Rule;
use crate::finding::{ANALYZER, Finding, Severity};
use crate::text::{clip, count, name_of, thousands};

const HEADLINES: usize = 5;
/// The worst findings are spelled out by file, and the rest are folded.
const OPEN_FINDINGS: usize = 20;
/// More of one rule in one file are given by their lines alone.
const REPEATS: usize = 2;
/// Further findings of tools are counted. A model's were paid for, and are all kept.
const FOLDED_FINDINGS: usize = 100;

pub fn render(report: &Report) -> String {
    let ranked = report.ranked();
    let mut page =
        Page { report, blocks: vec![Marker::for_report(report).comment().into(), "# Code quality review".into()] };
    page.notices();
    page.executive_summary(&ranked);
    page.add("## Metrics Overview");
    overview::metrics(&mut page);
    page.add("## File-by-File Review");
    page.files(&ranked);
    page.themes();
    page.recommendations(&ranked);
    page.add("## Receipt");
    page.receipt();
    page.finish()
}

pub struct Page<'a> {
    pub report: &'a Report,
    pub blocks: Vec<String>,
}

impl Page<'_> {
    pub fn add(&mut self, block: impl Into<String>) {
        self.blocks.push(block.into());
    }

    /// A heading line and its items, or nothing when there are none.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) -> bool {
        let lines: Vec<String> = items.into_iter().collect();
        if !lines.is_empty() {
            self.blocks.extend([heading.into(), lines.join("\n")]);
        }
        !lines.is_empty()
    }

    pub fn finish(mut self) -> String {
        self.blocks.retain(|block| !block.is_empty());
        self.blocks.join("\n\n") + "\n"
    }

    pub fn link(&self, label: &str, path: &str, line: u32) -> String {
        let anchor = if line > 0 { format!("#L{line}") } else { String::new() };
        format!("[{}]({}{}{anchor})", plain(label), self.report.style.link_prefix, url_path(path))
    }

    pub fn place(&self, path: &str, line: u32) -> String {
        self.link(&format!("{}:{line}", name_of(path)), path, line)
    }

    pub fn notices(&mut self) {
        self.blocks.extend(self.report.notices.iter().map(|notice| format!("> **Note:** {}", prose(notice))));
    }

    fn executive_summary(&mut self, ranked: &[&Finding]) {
        let report = self.report;
        self.add("## Executive Summary");
        let coverage =
            report.run.as_ref().map(|run| format!(" {}", receipt::coverage(report, run))).unwrap_or_default();
        self.add(format!("**Measured:** {} in {}.{coverage}", receipt::tally(&report.findings), receipt::size(report)));
        self.model_summary();
        // One for each file and each rule says more than five of a kind.
        let mut chosen: Vec<&Finding> = Vec::new();
        for found in ranked.iter().filter(|found| found.severity > Severity::Info && found.dispute.is_none()) {
            let is_alike =
                |other: &&Finding| other.file == found.file || (other.rule == found.rule && !found.is_from_model());
            if chosen.len() < HEADLINES && !chosen.iter().any(is_alike) {
                chosen.push(found);
            }
        }
        let headline = |(number, found): (u32, &Finding)| {
            format!(
                "{number}. {} {}: {}",
                label(found),
                self.place(&found.file, found.line),
                prose(first_sentence(&found.message))
            )
        };
        let headlines: Vec<String> = (1..).zip(chosen).map(headline).collect();
        self.list("What matters most:", headlines);
    }

    pub fn model_summary(&mut self) {
        let paragraphs = self.report.opinion.summary.iter().flat_map(|summary| summary.split("\n\n"));
        for (position, paragraph) in paragraphs.enumerate() {
            self.add(format!("{}{}", if position == 0 { "**Model's judgment:** " } else { "" }, prose(paragraph)));
        }
    }

    pub fn files(&mut self, ranked: &[&Finding]) {
        if ranked.is_empty() {
            return self.add("No file has a finding.");
        }
        let mut repeats: HashMap<(&str, &str), usize> = HashMap::new();
        let (mut files, mut folded, mut spelled_out): (Vec<Vec<&Finding>>, Vec<&Finding>, usize) = Default::default();
        for finding in ranked {
            let so_far = repeats.entry((&finding.file, &finding.rule)).or_default();
            let is_repeat = *so_far >= REPEATS && !finding.is_from_model();
            if !is_repeat && spelled_out == OPEN_FINDINGS {
                folded.push(finding);
                continue;
            }
            *so_far += 1;
            spelled_out += usize::from(!is_repeat);
            match files.iter_mut().find(|file| file[0].file == finding.file) {
                Some(file) => file.push(finding),
                None => files.push(vec![finding]),
            }
        }
        files.iter().for_each(|findings| self.file(findings));
        self.fold(&folded);
    }

    fn file(&mut self, findings: &[&Finding]) {
        let path = &findings[0].file;
        let grade =
            self.report.all_files().find(|file| file.path == *path).map(|file| format!(" (grade {})", file.grade));
        self.add(format!("### {}{}", self.link(path, path, 0), grade.unwrap_or_default()));
        let mut by_rule: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
        let mut items: Vec<String> = Vec::new();
        for finding in findings {
            if !finding.is_from_model() && finding.dispute.is_none() {
                let lines = by_rule.entry(&finding.rule).or_default();
                lines.push(finding.line);
                if lines.len() > REPEATS {
                    continue;
                }
            }
            items.push(self.item(finding, &self.link(&format!("line {}", finding.line), path, finding.line), true));
        }
        for (rule, lines) in by_rule.into_iter().filter(|(_, lines)| lines.len() > REPEATS) {
            let links = lines[REPEATS..].iter().map(|line| self.link(&line.to_string(), path, *line));
            items.push(format!("- The same rule, {}, at lines {}.", code(rule), crate::text::some_of(links, 12)));
        }
        self.add(items.join("\n"));
    }

    fn item(&self, finding: &Finding, place: &str, in_full: bool) -> String {
        let mut lines = vec![format!("- {} {place}: {}", label(finding), prose(&finding.message))];
        if in_full && !finding.evidence.trim().is_empty() {
            lines.push(format!("  - Code: {}", code(&clip(finding.evidence.trim(), 160))));
        }
        let fix = finding.fix.iter().filter(|_| in_full || finding.is_from_model());
        lines.extend(fix.map(|fix| format!("  - Fix: {}", prose(fix))));
        lines.extend(finding.dispute.iter().map(|reason| format!("  - The model disputes this: {}", prose(reason))));
        lines.join("\n")
    }

    fn fold(&mut self, findings: &[&Finding]) {
        if findings.is_empty() {
            return;
        }
        let mut from_tools = 0;
        let listed = findings.iter().filter(|found| {
            from_tools += usize::from(!found.is_from_model());
            found.is_from_model() || from_tools <= FOLDED_FINDINGS
        });
        let items: Vec<String> = listed
            .map(|found| {
                self.item(found, &self.link(&format!("{}:{}", found.file, found.line), &found.file, found.line), false)
            })
            .collect();
        let summary = format!("And the rest: {}", receipt::tally(findings.iter().copied()));
        self.add(format!("<details>\n<summary>{summary}</summary>"));
        self.add(items.join("\n"));
        if items.len() < findings.len() {
            self.add(format!("And {} more, which `sterling analyze` lists.", thousands(findings.len() - items.len())));
        }
        self.add("</details>");
    }

    fn themes(&mut self) {
        self.add("## Patterns and Themes");
        let judged = self
            .list("**Model's judgment**", self.report.opinion.themes.iter().map(|theme| format!("- {}", prose(theme))));
        let recurring = rules_by_weight(&self.report.findings.iter().collect::<Vec<_>>())
            .into_iter()
            .filter(|(_, found)| found.len() > 1);
        let recurring = recurring
            .take(5)
            .map(|(rule, found)| format!("- {}: {}, {}.", code(rule.id), lowered(rule.summary), spread(&found)));
        let measured: Vec<String> = recurring.chain(overview::design(self)).collect();
        if !self.list("**Measured**", measured) && !judged {
            self.add("No pattern stands out.");
        }
    }

    fn recommendations(&mut self, ranked: &[&Finding]) {
        self.add("## Recommendations");
        let numbered = |items: Vec<String>| (1..).zip(items).map(|(number, item)| format!("{number}. {item}"));
        let judged = self.report.opinion.recommendations.iter().map(|item| prose(item));
        if self.list("**Model's judgment**, by impact", numbered(judged.collect())) {
            return;
        }
        let fixes = rules_by_weight(ranked).into_iter().take(4).map(|(rule, found)| {
            format!(
                "{} ({}, {}; start at {})",
                rule.fix.trim_end_matches('.'),
                code(rule.id),
                spread(&found),
                self.place(&found[0].file, found[0].line)
            )
        });
        let items = fixes.chain(overview::worst_member_advice(self)).collect();
        if !self.list("**Measured**, by impact", numbered(items)) {
            self.add(if ranked.is_empty() {
                "Nothing that was measured calls for a change."
            } else {
                "Start with the findings above, in their order."
            });
        }
    }

    pub fn receipt(&mut self) {
        let report = self.report;
        let mut lines = match &report.run {
            Some(run) => vec![
                format!("Model: {}; {}.", plain(&run.model), run.stop),
                receipt::spending(run),
                receipt::coverage(report, run),
            ],
            None => vec!["No model: measurements and rules only.".into()],
        };
        let mut unread: Vec<_> =
            report.all_files().filter(|file| file.lines_read.is_some_and(|read| read < file.lines)).collect();
        unread.sort_by_key(|file| file.rank);
        let unread = crate::text::some_of(unread.iter().map(|file| self.link(name_of(&file.path), &file.path, 0)), 5);
        lines.extend(Some(format!("Not read in full, riskiest first: {unread}.")).filter(|_| !unread.is_empty()));
        lines.extend(receipt::left_out(report));
        let troubles = receipt::troubles(report);
        lines.extend(troubles.iter().take(10).map(|(path, trouble)| format!("{}: {}.", code(path), plain(trouble))));
        lines.extend((troubles.len() > 10).then(|| format!("And {} more such files.", thousands(troubles.len() - 10))));
        self.add(lines.iter().map(|line| format!("- {line}")).collect::<Vec<_>>().join("\n"));
    }
}

/// The severity, and whether a tool measured it or the model judged it.
pub fn label(finding: &Finding) -> String {
    let origin = if finding.source == ANALYZER { "rule".into() } else { plain(&finding.source) };
    format!("**{}** ({origin}: {})", finding.severity, plain(&finding.rule))
}

fn first_sentence(message: &str) -> &str {
    let mut ends = message.match_indices(". ").map(|(at, _)| &message[..=at]);
    let is_whole = |start: &&str| {
        start.len() > 30
            && start.matches('`').count().is_multiple_of(2)
            && !start.ends_with(".g.")
            && !start.ends_with(".e.")
    };
    ends.find(is_whole).unwrap_or(message)
}

/// The built-in rules that fired, the most severe and then the most frequent first.
fn rules_by_weight<'a>(findings: &[&'a Finding]) -> Vec<(&'static Rule, Vec<&'a Finding>)> {
    let mut by_rule: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
    for finding in findings.iter().filter(|finding| finding.source == ANALYZER) {
        by_rule.entry(&finding.rule).or_default().push(finding);
    }
    let mut rules: Vec<_> = by_rule.into_iter().filter_map(|(id, found)| Some((Rule::find(id)?, found))).collect();
    rules.sort_by_key(|(_, found)| Reverse((found[0].severity, found.len())));
    rules
}

fn spread(findings: &[&Finding]) -> String {
    let files: std::collections::BTreeSet<&str> = findings.iter().map(|finding| finding.file.as_str()).collect();
    format!("{} in {}", count(findings.len(), "place"), count(files.len(), "file"))
}

fn lowered(sentence: &str) -> String {
    let (first, rest) = sentence.trim_end_matches('.').split_at(1);
    if rest.starts_with(char::is_uppercase) { format!("{first}{rest}") } else { first.to_lowercase() + rest }
}
