//! The lines that still name what a change took away: a type, a member or a file.

use std::collections::{BTreeMap, HashMap, HashSet};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::Change;
use crate::analysis::Index;
use crate::analysis::semantics::{Expr, Flags, TypeKind};
use crate::text::{is_in_a_name, name_of};
use crate::workspace::{ChangedFile, Kind, Workspace};

/// For each thing that went.
const MOST_USES: usize = 6;

#[derive(Debug, Clone)]
pub struct RemainingUse {
    pub file: String,
    pub line: u32,
    pub name: String,
    /// The changed file that had it.
    pub taken_from: String,
}

struct Gone<'a> {
    from: &'a ChangedFile,
    /// For a member, its type.
    owner: Option<&'a str>,
    /// For a member, the only files that could use it. A type or a file may be named anywhere, in a string too.
    users: Option<HashSet<&'a str>>,
}

/// In file and line order. `is_readable` says which files a model may be shown.
pub(super) fn find(
    change: &Change,
    head: &Index,
    workspace: &Workspace,
    is_readable: impl Fn(&str) -> bool + Sync,
) -> Vec<RemainingUse> {
    let gone = what_went(change, head);
    let is_named_anywhere = gone.values().any(|gone| gone.users.is_none());
    let users: HashSet<&str> = gone.values().flat_map(|gone| gone.users.iter().flatten()).copied().collect();
    let paths = workspace.files(|kind| !matches!(kind, Kind::Doc | Kind::Settings)).map(|(path, _)| path);
    let paths: Vec<&str> =
        paths.filter(|path| (is_named_anywhere || users.contains(path)) && is_readable(path)).collect();
    let any_name = AhoCorasick::new(gone.keys()).ok();
    let in_file = |path: &&str| {
        let text = workspace.read(path).unwrap_or_default().text;
        if any_name.as_ref().is_none_or(|own| own.is_match(&text)) { uses_in(path, &text, &gone) } else { Vec::new() }
    };
    let mut uses: Vec<RemainingUse> = paths.par_iter().flat_map_iter(in_file).collect();
    let mut counts: HashMap<String, usize> = HashMap::new();
    uses.retain(|used| gone[&*used.name].owner.is_none_or(|owner| !means_another(used, owner, head)));
    uses.retain(|used| {
        let count = counts.entry(used.name.clone()).or_default();
        *count += 1;
        *count <= MOST_USES
    });
    uses
}

/// A member's name is declared or resolved at the head, or is a value of another enum, so it is a namesake's.
fn means_another(used: &RemainingUse, owner: &str, head: &Index) -> bool {
    let named = head.position(&used.file).into_iter().flat_map(|file| head.entry(file, 0).named(&used.name));
    let mut on_its_line = named.filter(|own| own.line() == used.line).peekable();
    let is_of_an_enum = |own: Expr<'_>| {
        let receiver = own.receiver().filter(|on| on.name() != owner);
        let mut types = receiver.into_iter().flat_map(|on| head.types_named(on.name(), own.file()));
        types.any(|id| head.outline(id).kind == TypeKind::Enum)
    };
    on_its_line.peek().is_some()
        && on_its_line.all(|own| own.signature().is_some() || own.meant().is_some() || is_of_an_enum(own))
}

fn what_went<'a>(change: &'a Change, head: &Index) -> BTreeMap<&'a str, Gone<'a>> {
    let mut members_by_type: HashMap<&str, HashSet<&str>> = HashMap::new();
    for facts in change.files.iter().filter_map(|file| head.file(&file.path)) {
        for outline in &facts.outline.types {
            members_by_type
                .entry(&outline.name)
                .or_default()
                .extend(outline.members.iter().map(|member| &*member.name));
        }
    }
    let types: HashSet<&str> = head.files.iter().flat_map(|facts| &facts.outline.types).map(|own| &*own.name).collect();
    let (base, mut gone) = (&change.base.index, BTreeMap::new());
    for from in
        change.files.iter().filter(|file| change.is_reviewed(&file.path) && !change.forms.contains_key(&file.path))
    {
        let Some(old_path) = &from.old_path else { continue };
        let Some(before) = change.before(from) else {
            if from.is_deleted || name_of(old_path) != name_of(&from.path) {
                gone.insert(name_of(old_path), Gone { from, owner: None, users: None });
            }
            continue;
        };
        let Some(old_file) = base.position(old_path) else { continue };
        let dependents = &base.dependents[old_file];
        for outline in &before.outline.types {
            if !types.contains(&*outline.name) {
                gone.insert(&*outline.name, Gone { from, owner: None, users: None });
                continue;
            }
            let kept = members_by_type.get(&*outline.name);
            let dropped = outline.members.iter().filter(|member| kept.is_none_or(|kept| !kept.contains(&*member.name)));
            let parts = head.file(&from.path).into_iter().flat_map(|facts| &facts.outline.types);
            let bases = || parts.clone().filter(|own| own.name == outline.name).flat_map(|own| &own.bases);
            let keeps_its_base = outline.bases.first().is_some_and(|old| bases().any(|own| own.name == old.name));
            let is_inherited = |entry: u32| keeps_its_base && base.entry(old_file, entry).has(Flags::OVERRIDE);
            for member in dropped.filter(|member| !is_inherited(member.entry)) {
                let users = dependents.iter().map(|file| &base.files[*file]);
                let users = users.filter(|user| user.outline.uses_member(&member.name)).map(|user| &*user.path);
                gone.entry(&*member.name).or_insert(Gone {
                    from,
                    owner: Some(&outline.name),
                    users: Some(users.collect()),
                });
            }
        }
    }
    gone
}

fn uses_in(path: &str, whole: &str, gone: &BTreeMap<&str, Gone<'_>>) -> Vec<RemainingUse> {
    let mut uses = Vec::new();
    for (line, text) in (1..).zip(whole.lines()) {
        let file_names = text.split(|character| !is_in_a_name(character) && !".-".contains(character));
        let names =
            text.split(|character| !is_in_a_name(character)).chain(file_names.filter(|name| name.contains('.')));
        let mut named = names.filter(|name| !name.is_empty()).filter_map(|name| gone.get_key_value(name));
        if let Some((name, gone)) = named.find(|(_, gone)| gone.users.as_ref().is_none_or(|users| users.contains(path)))
            && !text.trim_start().starts_with("//")
        {
            uses.push(RemainingUse {
                file: path.into(),
                line,
                name: (*name).into(),
                taken_from: gone.from.path.clone(),
            });
        }
    }
    uses
}
