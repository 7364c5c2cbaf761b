//! From a file's text to one syntax tree for each `#if` configuration that it needs.

mod branches;
mod condition;
mod literals;
mod prepare;
mod tree;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

pub use tree::{Node, Tree, kind_ids};

use super::Source;
use branches::Branches;

const MAX_CONFIGURATIONS: usize = 24;

/// Real code parses at megabytes a second; some contrived input takes quadratic time.
pub fn time_allowed(bytes: usize) -> Duration {
    Duration::from_secs(2) + Duration::from_micros(3 * bytes as u64)
}

pub struct Parser<'a> {
    source: Source<'a>,
    branches: Branches<'a>,
    configurations: usize,
    deadline: Instant,
}

impl<'a> Parser<'a> {
    pub fn new(source: Source<'a>, defined: &'a [String]) -> Self {
        let deadline = Instant::now() + time_allowed(source.text.len());
        Self { source, branches: Branches::new(defined), configurations: 0, deadline }
    }

    /// The file as the compiler sees it.
    pub fn first_tree(&mut self) -> Result<Tree<'a>, String> {
        self.configurations += 1;
        let prepared = prepare::prepare(self.source, &mut self.branches)?;
        let parsed = parse_until(&prepared.code, self.deadline).ok_or("parsing it took too long")?;
        Tree::new(self.source.text, &parsed, prepared)
    }

    /// The file with other symbols, while some branch has not been seen.
    pub fn next_tree(&mut self) -> Result<Option<Tree<'a>>, String> {
        if self.configurations == MAX_CONFIGURATIONS || !self.branches.choose_unseen() {
            return Ok(None);
        }
        self.first_tree().map(Some)
    }

    /// The first tree, then each of the others.
    pub fn another_tree(&mut self) -> Result<Option<Tree<'a>>, String> {
        if self.configurations == 0 { self.first_tree().map(Some) } else { self.next_tree() }
    }

    pub fn first_unparsed_branch(&self) -> Option<usize> {
        let offset = self.branches.first_unseen()?;
        Some(self.source.text[..offset].matches('\n').count() + 1)
    }
}

fn parse_until(code: &[u8], deadline: Instant) -> Option<tree_sitter::Tree> {
    thread_local! {
        static PARSER: RefCell<tree_sitter::Parser> = RefCell::new({
            let mut parser = tree_sitter::Parser::new();
            parser.set_language(&tree_sitter_c_sharp::LANGUAGE.into()).expect("the grammar fits this tree-sitter");
            parser
        });
    }
    PARSER.with_borrow_mut(|parser| {
        // After a deadline the parser would resume the earlier file.
        parser.reset();
        let mut in_time = |_: &tree_sitter::ParseState| {
            if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut in_time);
        parser.parse_with_options(&mut |offset, _| code.get(offset..).unwrap_or_default(), None, Some(options))
    })
}
