//! What a team asks of its code in prose: AGENTS.md and the like, statement by statement.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Kind, Workspace};
use crate::text::{folder_of, name_of};

/// The word lists only put English statements in order. What they do not know counts as a rule.
const DEMANDS: [&str; 14] = [
    "must", "never", "always", "should", "don't", "do not", "avoid", "prefer", "use ", "only", "require", "no ",
    "every", "keep",
];
const PROCESS: [&str; 14] = [
    "branch", "commit", "pull", "pr", "issue", "label", "merge", "rebase", "fork", "git", "install", "yarn", "npm",
    "develop",
];
/// What a heading says of a section that is about the code itself.
const ABOUT_CODE: [&str; 9] =
    ["code", "coding", "style", "convention", "standard", "rule", "design", "architecture", "naming"];
const ENGLISH: [&str; 8] = ["the", "and", "of", "to", "you", "for", "this", "with"];

#[derive(Debug, Clone)]
pub struct TeamRule<'a> {
    /// From the top of the repository.
    pub path: &'a str,
    pub line: u32,
    pub text: String,
    /// It is worded as a demand, and not as a description.
    pub is_demand: bool,
    /// Set for a heading.
    level: Option<HeadingLevel>,
    /// Its page has sections, and no heading above it speaks of code.
    is_in_another_section: bool,
}

impl TeamRule<'_> {
    /// The folder whose code it is about.
    pub fn folder(&self) -> &str {
        let folder = folder_of(self.path);
        folder.strip_suffix(".github/").or_else(|| folder.strip_suffix("docs/")).unwrap_or(folder)
    }

    /// CONTRIBUTING is mostly about how to take part, and not about code.
    pub fn is_about_process(&self) -> bool {
        let is_legal = |word: &str| word == "cla" || word.starts_with("licen");
        let says_so = || has_word(&self.text, |word| is_legal(word) || PROCESS.contains(&word.trim_end_matches('s')));
        self.is_for_contributors() && (self.is_in_another_section || says_so())
    }

    pub fn is_heading(&self) -> bool {
        self.level.is_some()
    }

    pub fn is_for_contributors(&self) -> bool {
        name_of(self.path) == "CONTRIBUTING.md"
    }
}

fn has_word(text: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    text.to_lowercase().split(|character: char| !character.is_alphabetic()).any(is_wanted)
}

impl Workspace {
    /// In the order in which they are written.
    pub fn team_rules(&self) -> Vec<TeamRule<'_>> {
        let mut rules = Vec::new();
        for (path, page) in self.convention_files.iter().filter(|(path, _)| Kind::of(path) == Some(Kind::Doc)) {
            let is_english = page.lines().filter(|line| has_word(line, |word| ENGLISH.contains(&word))).count() > 2;
            for mut rule in statements(path, page) {
                rule.is_in_another_section &= is_english;
                let is_ours = self.prefix.starts_with(rule.folder()) || rule.folder().starts_with(&self.prefix);
                let only_describes = rule.is_for_contributors() && is_english && !rule.is_demand;
                if is_ours && !only_describes {
                    rules.push(rule);
                }
            }
        }
        rules
    }
}

/// Each heading, paragraph, list item, table row and code block. What follows a colon, such as a
/// list of names, means nothing without it, and so belongs to the same statement.
fn statements<'a>(path: &'a str, markdown: &str) -> Vec<TeamRule<'a>> {
    let mut found: Vec<TeamRule<'a>> = Vec::new();
    let (mut line, mut counted) = (1, 0);
    // The end of the list, table or block that completes the last statement.
    let mut completed_at = 0;
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        let leads_in = || found.last().is_some_and(|last| last.text.trim_end().ends_with([':', '：']));
        let words = match event {
            Event::Start(Tag::List(_) | Tag::CodeBlock(_) | Tag::Table(_))
                if leads_in() && is_short(&markdown[range.clone()]) =>
            {
                completed_at = completed_at.max(range.end);
                " ".into()
            }
            Event::End(TagEnd::Item | TagEnd::TableRow) if range.end < completed_at => "; ".into(),
            Event::Start(tag) if range.start >= completed_at && starts_a_statement(&tag) => {
                line += markdown[counted..range.start.max(counted)].matches('\n').count() as u32;
                counted = range.start.max(counted);
                let level = if let Tag::Heading { level, .. } = tag { Some(level) } else { None };
                let text = String::new();
                found.push(TeamRule { path, line, text, is_demand: false, level, is_in_another_section: false });
                continue;
            }
            Event::Text(text) | Event::InlineHtml(text) => text.into_string(),
            Event::Html(text) if !text.trim_start().starts_with("<!--") => text.into_string(),
            Event::Code(code) => format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => " ".into(),
            Event::End(TagEnd::TableCell) => " | ".into(),
            _ => continue,
        };
        if let Some(last) = found.last_mut() {
            last.text += &words;
        }
    }
    for rule in &mut found {
        rule.text = rule.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let lower = rule.text.to_lowercase();
        rule.is_demand = DEMANDS.iter().any(|word| lower.contains(word));
    }
    mark_other_sections(&mut found);
    found.retain(|rule| rule.text.contains(char::is_alphanumeric));
    found
}

/// A title with one section may hold anything.
fn mark_other_sections(statements: &mut [TeamRule<'_>]) {
    let (has_sections, mut about_code) = (statements.iter().filter(|own| own.is_heading()).count() > 2, None);
    for statement in statements {
        if let Some(level) = statement.level {
            let says_code = has_word(&statement.text, |word| ABOUT_CODE.contains(&word.trim_end_matches('s')))
                && !has_word(&statement.text, |word| word == "conduct");
            about_code = about_code.filter(|outer| *outer < level).or(says_code.then_some(level));
        }
        statement.is_in_another_section = has_sections && about_code.is_none();
    }
}

/// The items of a longer list are statements of their own, each with its line.
fn is_short(block: &str) -> bool {
    block.len() <= 400
}

fn starts_a_statement(tag: &Tag<'_>) -> bool {
    matches!(
        tag,
        Tag::Paragraph
            | Tag::Item
            | Tag::Heading { .. }
            | Tag::CodeBlock(_)
            | Tag::HtmlBlock
            | Tag::TableHead
            | Tag::TableRow
    )
}
