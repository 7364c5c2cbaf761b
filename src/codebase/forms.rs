//! What a change did to a form's designer file. A tool writes that file, but from a person's choices that
//! stand nowhere else, and it is known to drop a handler or a text on the way.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::Lines;
use crate::workspace::{ChangedFile, Workspace};

/// The statements that are new or gone. Each save moves many others, and rewrites positions and sizes.
pub struct FormChange {
    /// Of the head, with the line that stands for each removal.
    pub lines: Lines,
    /// Of the base.
    pub removed: Lines,
    /// The line of each new statement that the head has twice, as a bad merge leaves it, with that of its twin.
    pub repeats: Vec<(u32, u32)>,
}

impl FormChange {
    /// Nothing for other generated code, or where no statement is new or gone.
    pub(super) fn of(file: &ChangedFile, head: &Workspace) -> Option<Self> {
        let is_a_form = file.path.to_ascii_lowercase().ends_with(".designer.cs")
            && file.before.contains("void InitializeComponent");
        is_a_form.then_some(())?;
        let after = head.read(&file.path).ok().filter(|own| !own.text.is_empty())?.text;
        let (old, new) = (statements(&file.before), statements(&after));
        // How many more times the head has a statement than the base.
        let mut gained: HashMap<&str, i32> = HashMap::new();
        new.iter().for_each(|(code, _)| *gained.entry(code).or_default() += 1);
        old.iter().for_each(|(code, _)| *gained.entry(code).or_default() -= 1);

        let added = new.iter().filter(|(code, lines)| gained[&**code] > 0 && file.touches_any(lines.clone()));
        let mut lines: Lines = added.clone().map(|(_, lines)| lines.clone()).collect();
        let untouched = new.iter().filter(|(code, lines)| code.ends_with(';') && !file.touches_any(lines.clone()));
        let untouched: HashMap<&str, u32> = untouched.map(|(code, lines)| (&**code, *lines.start())).collect();
        let repeats = added.filter_map(|(code, lines)| Some((*lines.start(), *untouched.get(&**code)?))).collect();
        let gone: Lines = old.iter().filter(|(code, _)| gained[&**code] < 0).map(|(_, lines)| lines.clone()).collect();
        let mut removed = Lines::default();
        for edit in &file.edits {
            let stand_in = *file.touched_by(edit).start();
            for line in edit.old.clone().filter(|line| gone.contains(*line)) {
                removed.add(&(line..=line));
                lines.add(&(stand_in..=stand_in));
            }
        }
        (lines.count() > 0).then_some(Self { lines, removed, repeats })
    }
}

/// Each with its lines, as every version of the designer would write it. Layout and the headings of controls are none.
fn statements(text: &str) -> Vec<(String, RangeInclusive<u32>)> {
    static PASSED_OVER: LazyLock<Regex> = LazyLock::new(|| {
        let geometry = r"\w+ = new (Point|SizeF?|Padding)\([-\d., F]*\)";
        let layout = format!(r"(\w+\.)*({geometry}|TabIndex = \d+|(Suspend|Resume|Perform)Layout\((false)?\));");
        Regex::new(&format!(r"^({layout}|// ?\w*|)$")).expect("valid")
    });
    static OPTIONAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(this|System\.Drawing|System\.Windows\.Forms)\.").expect("valid"));
    let (mut all, mut is_open) = (Vec::<(String, RangeInclusive<u32>)>::new(), false);
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let (code, texts) = line.split_at(line.find('"').unwrap_or(line.len()));
        let code = OPTIONAL.replace_all(code, "") + texts;
        match all.last_mut().filter(|_| is_open) {
            Some((whole, lines)) => {
                whole.push_str(&code);
                *lines = *lines.start()..=number;
            }
            None if PASSED_OVER.is_match(&code) => continue,
            None => all.push((code.into(), number..=number)),
        }
        is_open = !line.ends_with([';', '}']) && line != "{" && !line.starts_with(['#', '/']);
    }
    all
}
