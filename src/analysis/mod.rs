//! Text in, facts out. Nothing here knows of files, models or the network.
//!
//! [`measure`] reads one file and drops its syntax tree. What a rule cannot decide from that file
//! alone waits as a candidate until the [`Index`] of all files can answer it.

pub mod design;
mod duplicates;
pub mod generated;
pub mod grade;
mod index;
mod infer;
mod metrics;
mod outline;
mod parse;
mod razor;
pub mod related;
pub mod risk;
pub mod rules;
pub mod secrets;
mod shapes;
pub mod suppression;
mod uses;

use rustc_hash::FxHashSet;

pub use index::Index;
pub use metrics::{Counts, Member, MemberKind};
pub use outline::{Outline, TypeKind};

use parse::{Parser, Tree};
use rules::Candidate;
use suppression::Suppression;

/// One file to measure.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub is_razor: bool,
}

/// All that is kept of a file.
#[derive(Default)]
pub struct FileFacts {
    pub path: String,
    pub is_razor: bool,
    pub lines: u32,
    pub bytes: usize,
    pub counts: metrics::Counts,
    /// What the compiler sees with the defined symbols.
    pub members: Vec<Member>,
    /// Members of the other `#if` branches.
    pub conditional_members: Vec<Member>,
    /// What a reader should know about how well the file could be read.
    pub notes: Vec<String>,
    /// The line of the first `#if` branch that was not analysed.
    pub unparsed_branch: Option<u32>,
    pub outline: Outline,
    pub suppressions: Vec<Suppression>,
    pub traits: risk::Traits,
    candidates: Vec<Candidate>,
    line_hashes: Vec<duplicates::LineHash>,
}

impl FileFacts {
    pub fn all_members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(&self.conditional_members)
    }

    pub fn worst_complexity(&self) -> u32 {
        self.all_members().map(|member| member.complexity).max().unwrap_or(0)
    }

    /// The innermost member that holds a line.
    pub fn member_at(&self, line: u32) -> Option<&Member> {
        self.all_members().filter(|member| member.span().contains(&line)).min_by_key(|member| member.lines)
    }

    /// `Type.Member`, or as much of it as holds the line.
    pub fn symbol_at(&self, line: u32) -> String {
        let owner = self.outline.type_at(line).map(|owner| &*owner.name);
        let member = self.member_at(line).map(|member| &*member.name);
        owner.into_iter().chain(member).collect::<Vec<_>>().join(".")
    }

    /// The same with its namespace, spelled as `SuppressMessage` targets spell it.
    pub fn full_symbol_at(&self, line: u32) -> String {
        let owner = self.outline.type_at(line).map(|owner| owner.full_name()).unwrap_or_default();
        let outermost =
            self.all_members().filter(|member| member.span().contains(&line)).max_by_key(|member| member.lines);
        match outermost {
            Some(member) if member.kind == MemberKind::Constructor => format!("{owner}.#ctor"),
            Some(member) => format!("{owner}.{}", member.name),
            None => owner,
        }
    }

    /// Takes from the tree of another `#if` configuration what no earlier one showed.
    fn add_configuration(
        &mut self,
        tree: &Tree<'_>,
        source: Source<'_>,
        secrets: &[secrets::Secret],
    ) -> Result<(), String> {
        let known: FxHashSet<_> = self.all_members().map(|member| (member.line, member.name.clone())).collect();
        let members = metrics::members(tree).into_iter();
        self.conditional_members.extend(members.filter(|member| !known.contains(&(member.line, member.name.clone()))));
        self.outline.absorb(Outline::of(tree, source));
        self.suppressions.extend(suppression::find(tree));
        let known: FxHashSet<_> = self.candidates.iter().map(Candidate::place).collect();
        let candidates = rules::check(tree, source.path, secrets)?.into_iter();
        self.candidates.extend(candidates.filter(|candidate| !known.contains(&candidate.place())));
        Ok(())
    }
}

/// How the note on a file that does not parse begins.
pub const SYNTAX_ERROR: &str = "syntax error";

/// The facts of one file, or the reason why it has to be skipped.
pub fn measure(source: Source<'_>, defined: &[String]) -> Result<FileFacts, String> {
    let secrets = secrets::find(source.text);
    let mut parser = Parser::new(source, defined);
    let tree = parser.first_tree()?;
    let outline = Outline::of(&tree, source);
    let traits = risk::Traits::of(&tree, source, &outline);
    let mut facts = FileFacts {
        path: source.path.into(),
        is_razor: source.is_razor,
        lines: tree.line_count(),
        bytes: source.text.len(),
        counts: metrics::Counts::of(&tree),
        members: metrics::members(&tree),
        suppressions: suppression::find(&tree),
        candidates: rules::check(&tree, source.path, &secrets)?,
        line_hashes: if traits.is_product_code() { duplicates::line_hashes(&tree) } else { Vec::new() },
        outline,
        traits,
        ..FileFacts::default()
    };
    if let Some(line) = tree.first_error_line() {
        facts.notes.push(format!("{SYNTAX_ERROR} near line {line}; the rest of the file was analysed"));
    }
    drop(tree);

    while let Some(tree) = parser.next_tree()? {
        facts.add_configuration(&tree, source, &secrets)?;
    }
    facts.unparsed_branch = parser.first_unparsed_branch().map(|line| line as u32);
    if let Some(line) = facts.unparsed_branch {
        facts.notes.push(format!("too many #if configurations; the branch at line {line} was not analysed"));
    }
    facts.conditional_members.sort_by_key(|member| member.line);
    Ok(facts)
}

/// A name as a number, which is all that the index needs to compare names.
pub fn name_key(name: &str) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, name)
}
