//! What a change did to a form's designer file. A tool writes that file, but from a person's choices that
//! stand nowhere else, and it is known to drop a handler or a text on the way.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::Lines;
use crate::workspace::ChangedFile;

/// The changed lines that may alter what the form does: none that only moved, and no position or size.
pub struct FormChange {
    /// Of the head, with the line that stands for each removal.
    pub lines: Lines,
    /// Of the base.
    pub removed: Lines,
}

impl FormChange {
    /// Nothing for other generated code, or where only the layout changed.
    pub(super) fn of(file: &ChangedFile, after: &str) -> Option<Self> {
        let is_a_form = file.path.to_ascii_lowercase().ends_with(".designer.cs")
            && file.before.contains("void InitializeComponent");
        (is_a_form && !file.is_deleted).then_some(())?;
        let (old, new): (Vec<&str>, Vec<&str>) = (file.before.lines().collect(), after.lines().collect());
        let statement = |side: &[&str], line: u32| statement(side.get(line as usize - 1)?);
        // How many more times the head has a statement than the base.
        let mut gained: HashMap<String, i32> = HashMap::new();
        for edit in &file.edits {
            edit.new
                .clone()
                .filter_map(|line| statement(&new, line))
                .for_each(|own| *gained.entry(own).or_default() += 1);
            edit.old
                .clone()
                .filter_map(|line| statement(&old, line))
                .for_each(|own| *gained.entry(own).or_default() -= 1);
        }
        let gain = |side: &[&str], line: u32| statement(side, line).map_or(0, |own| gained[&own]);
        let (mut lines, mut removed) = (Lines::default(), Lines::default());
        for edit in &file.edits {
            for line in edit.new.clone().filter(|line| gain(&new, *line) > 0) {
                lines.add(&(line..=line));
            }
            for line in edit.old.clone().filter(|line| gain(&old, *line) < 0) {
                let stand_in = *file.touched_by(edit).start();
                removed.add(&(line..=line));
                lines.add(&(stand_in..=stand_in));
            }
        }
        (lines.count() > 0 && !new.is_empty()).then_some(Self { lines, removed })
    }
}

/// A line as every version of the designer would write it; nothing for a comment or for layout.
fn statement(line: &str) -> Option<String> {
    static LAYOUT: LazyLock<Regex> = LazyLock::new(|| {
        let (geometry, order) = (r"= new (Point|SizeF?|Padding)\([-\d., F]*\)", r"TabIndex = \d+");
        Regex::new(&format!(r"^[\w.]*(\w {geometry}|{order}|(Suspend|Resume|Perform)Layout\((false)?\));$"))
            .expect("valid")
    });
    static OPTIONAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(this|System\.Drawing|System\.Windows\.Forms)\.").expect("valid"));
    let code = OPTIONAL.replace_all(line.trim(), "");
    (!code.is_empty() && !code.starts_with("//") && !LAYOUT.is_match(&code)).then(|| code.into_owned())
}
