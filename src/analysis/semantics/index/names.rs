//! Which declarations a name can mean in a file, by its namespaces, its project and its `using`s.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Declared, Index, TypeId, run_of};
use crate::analysis::semantics::facts::FileFacts;
use crate::analysis::semantics::outline::{Signature, name_key};

/// Namespaces that the SDK opens, and in which code bases declare extensions for that reason.
const IMPLICIT: [&str; 9] = [
    "System",
    "System.Collections.Generic",
    "System.Linq",
    "Microsoft.AspNetCore.Builder",
    "Microsoft.AspNetCore.Http",
    "Microsoft.AspNetCore.Routing",
    "Microsoft.Extensions.Configuration",
    "Microsoft.Extensions.DependencyInjection",
    "Microsoft.Extensions.Hosting",
];

impl Index {
    /// The declarations that a type's name can mean in a file: the nearest ones, with all parts.
    pub fn types_named(&self, name: &str, file: usize) -> Vec<TypeId> {
        self.nearest(self.types.get(&name_key(name)), file)
    }

    /// The types that a name means behind a namespace, which no `using` has to open. Code in the namespace `around`
    /// may leave out the names that it shares with it.
    pub fn types_behind(&self, namespace: &str, name: &str, file: usize, around: &str) -> Vec<TypeId> {
        let (first, rest) = namespace.split_at(namespace.find('.').unwrap_or(namespace.len()));
        let aliased = self.files[file].outline.alias(first).map(|own| own.in_full() + rest);
        let namespace = aliased.as_deref().unwrap_or(namespace);
        let declared = self.types.get(&name_key(name)).map_or(&[][..], Vec::as_slice);
        let within = |in_full: String| {
            let ids = run_of(declared, |entry| entry.1, name_key(&in_full)).iter().map(|(id, _)| *id);
            ids.filter(|id| self.outline(*id).outer.is_none() && self.can_refer_to(file, *id)).collect::<Vec<_>>()
        };
        let innermost_first = std::iter::successors(Some(around), |own| Some(own.rsplit_once('.')?.0));
        let meanings = innermost_first.map(|outer| format!("{outer}.{namespace}")).chain([namespace.into()]);
        meanings.map(within).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Whether a `using` of the file or its project opens a namespace. Of the SDK's implicit ones, only [`IMPLICIT`] count.
    pub fn opens(&self, namespace: &str, file: usize) -> bool {
        self.open_namespaces[file].contains(&name_key(namespace))
    }

    /// The extension methods of a name that a file can call.
    pub fn extensions_named<'a>(&'a self, name: &str, file: usize) -> Vec<(TypeId, &'a Signature)> {
        let owners = self.nearest(self.extensions.get(&name_key(name)), file).into_iter();
        let methods = owners.flat_map(|id| self.outline(id).members_named(name).map(move |member| (id, member)));
        methods.filter(|(_, member)| member.is_extension).collect()
    }

    fn nearest(&self, declared: Option<&Vec<Declared>>, file: usize) -> Vec<TypeId> {
        let declared = declared.map_or(&[][..], Vec::as_slice);
        // A page is often named after the class that it shows, and code means that class.
        let classes = self.nearest_of(declared, file, |id| !self.is_only_markup(id));
        if classes.is_empty() { self.nearest_of(declared, file, |id| self.is_only_markup(id)) } else { classes }
    }

    /// The class of a Razor file that has no part in C#.
    fn is_only_markup(&self, id: TypeId) -> bool {
        let file = &self.files[id.file];
        file.is_razor && id.position == 0 && self.position(&format!("{}.cs", file.path)).is_none()
    }

    fn nearest_of(&self, declared: &[Declared], file: usize, counts: impl Fn(TypeId) -> bool) -> Vec<TypeId> {
        if declared.is_empty() {
            return Vec::new();
        }
        // Every project may have a `Startup` and every namespace a `Handler`, so the search starts narrow.
        let open = &self.open_namespaces[file];
        let groups: Vec<&[Declared]> = if self.files[file].is_razor || declared.len() <= open.len() {
            declared.chunk_by(|a, b| a.1 == b.1).collect()
        } else {
            open.iter().map(|namespace| run_of(declared, |entry| entry.1, *namespace)).collect()
        };
        let project = |entry: &Declared| self.project_of[entry.0.file];
        let visible = |narrow: &dyn Fn(&[Declared]) -> &[Declared]| {
            let entries = groups.iter().flat_map(|group| narrow(group));
            let mut found: Vec<TypeId> = entries
                .filter(|(id, namespace)| counts(*id) && self.can_see(file, *id, *namespace))
                .map(|(id, _)| *id)
                .collect();
            found.sort_unstable();
            found
        };
        let in_file =
            visible(&|group| run_of(group, |entry| (project(entry), entry.0.file), (self.project_of[file], file)));
        if in_file.iter().any(|id| !self.outline(*id).is_partial) {
            return in_file;
        }
        let in_project = visible(&|group| run_of(group, project, self.project_of[file]));
        if in_project.is_empty() { visible(&|group| group) } else { in_project }
    }

    fn can_refer_to(&self, file: usize, id: TypeId) -> bool {
        self.project_of[file].zip(self.project_of[id.file]).is_none_or(|(from, to)| self.reach.sees(from, to))
    }

    fn can_see(&self, file: usize, id: TypeId, namespace: u64) -> bool {
        let from = &self.files[file];
        // Razor takes its namespaces from `_Imports` and from folders, so all of them count as open.
        self.can_refer_to(file, id)
            && (from.is_razor || self.open_namespaces[file].contains(&namespace))
            && self.outline(id).outer.as_deref().is_none_or(|outer| {
                id.file == file
                    || from.outline.mentions(outer)
                    || from.outline.types.first().is_some_and(|own| &*own.name == outer)
            })
    }

    pub(super) fn used_by(&self, file: usize) -> Vec<usize> {
        let outline = &self.files[file].outline;
        let types = outline.mentions.iter().map(|name| self.types.get(name));
        let extensions = outline.member_uses.iter().map(|name| self.extensions.get(name));
        let mut used: Vec<usize> =
            types.chain(extensions).flat_map(|declared| self.nearest(declared, file)).map(|id| id.file).collect();
        used.sort_unstable();
        used.dedup();
        used.retain(|other| *other != file);
        used
    }

    pub(super) fn namespaces_by_file(&self) -> Vec<FxHashSet<u64>> {
        let mut global: FxHashMap<Option<usize>, Vec<u64>> = FxHashMap::default();
        for (position, project) in self.projects.iter().enumerate() {
            global.insert(Some(position), project.usings.iter().map(|name| name_key(name)).collect());
        }
        for (file, project) in self.files.iter().zip(&self.project_of) {
            global.entry(*project).or_default().extend(file.outline.global_usings.iter().map(|name| name_key(name)));
        }
        let implicit = IMPLICIT.map(name_key);
        let open = |(file, project): (&Arc<FileFacts>, &Option<usize>)| {
            let mut open: FxHashSet<u64> = global[project].iter().copied().chain([name_key("")]).collect();
            open.extend(file.outline.usings.iter().map(|name| name_key(name)).chain(implicit));
            for own in file.outline.types.iter().map(|outline| &*outline.namespace) {
                let enclosing = own.match_indices('.').map(|(dot, _)| &own[..dot]).chain([own]);
                for namespace in enclosing.filter(|namespace| open.insert(name_key(namespace))).collect::<Vec<_>>() {
                    // Inside `A.B`, `C.D` may mean `A.C.D`.
                    open.extend(file.outline.usings.iter().map(|name| name_key(&format!("{namespace}.{name}"))));
                }
            }
            open
        };
        self.files.par_iter().zip(&self.project_of).map(open).collect()
    }
}
