//! All files together: which type a name means, and who uses what.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::callers::CallSites;
use super::facts::FileFacts;
use super::memo::Memo;
use super::outline::{Signature, TypeOutline, name_key};
use super::reach::Reach;
use super::test_code;
use crate::text::{folder_of, folders_above};
use crate::workspace::projects::Project;

/// A type by its file, and its place in that file's outline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId {
    pub file: usize,
    pub(super) position: usize,
}

/// A type with the key of its namespace.
type Declared = (TypeId, u64);

#[derive(Default)]
pub struct Index {
    /// In path order. The two sides of a change share the files that it leaves alone.
    pub files: Vec<Arc<FileFacts>>,
    pub projects: Vec<Project>,
    /// For each file, the files whose types or extension methods it uses.
    pub dependencies: Vec<Vec<usize>>,
    pub dependents: Vec<Vec<usize>>,
    project_of: Vec<Option<usize>>,
    /// By file, the projects that compile it from outside their folders.
    linked_by: FxHashMap<usize, Vec<usize>>,
    reach: Reach,
    is_test: Vec<bool>,
    /// For each file, the keys of the namespaces whose types it can name.
    open_namespaces: Vec<FxHashSet<u64>>,
    /// By name, each type with the key of its namespace, in the order of those keys and then of projects.
    types: FxHashMap<u64, Vec<Declared>>,
    /// By name, the types that declare such an extension method.
    extensions: FxHashMap<u64, Vec<Declared>>,
    /// By the name of a base, the types that list it.
    derived: FxHashMap<u64, Vec<TypeId>>,
    /// By its own name and that of the type around it.
    nested: FxHashMap<(u64, u64), Vec<TypeId>>,
    /// The parts of each partial type, by its name and the project.
    partial: FxHashMap<(u64, Option<usize>), Vec<TypeId>>,
    member_names: FxHashSet<u64>,
    tables: FxHashSet<u64>,
    root_namespaces: FxHashSet<u64>,
    handlers: FxHashSet<u64>,
    pub(super) call_sites: CallSites,
    pub(super) memo: Memo,
}

impl Index {
    /// The files must be in path order.
    pub fn new(files: Vec<Arc<FileFacts>>, projects: Vec<Project>) -> Self {
        let mut index = Self { memo: Memo::new(files.len()), files, projects, ..Self::default() };
        index.place_in_projects();
        index.list_declarations();
        index.open_namespaces = index.namespaces_by_file();
        index.dependencies = (0..index.files.len()).into_par_iter().map(|file| index.used_by(file)).collect();
        index.dependents = vec![Vec::new(); index.files.len()];
        for (file, used) in index.dependencies.iter().enumerate() {
            for used in used {
                index.dependents[*used].push(file);
            }
        }
        index.is_test = test_code::find(&index);
        index
    }

    pub fn position(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }

    pub fn file(&self, path: &str) -> Option<&FileFacts> {
        self.position(path).map(|file| &*self.files[file])
    }

    pub fn project_of(&self, file: usize) -> Option<&Project> {
        self.project_of[file].map(|project| &self.projects[project])
    }

    /// The project in whose folder a file lies, and those that link to it.
    pub fn compiled_by(&self, file: usize) -> impl Iterator<Item = &Project> {
        let linking = self.linked_by.get(&file).into_iter().flatten();
        self.project_of[file].iter().chain(linking).map(|project| &self.projects[*project])
    }

    pub fn is_test(&self, file: usize) -> bool {
        self.is_test[file]
    }

    pub fn is_test_path(&self, path: &str) -> bool {
        self.position(path).is_some_and(|file| self.is_test(file))
    }

    /// Within a project a folder may be named for what it deals with, such as audio samples.
    pub fn is_sample(&self, file: usize) -> bool {
        const NAMES: [&str; 6] = ["sample", "example", "demo", "snippet", "playground", "benchmark"];
        let home = self.project_of(file).map_or(folder_of(&self.files[file].path), |project| project.folder());
        let mut last_words = home.split('/').filter_map(|folder| folder.rsplit(['.', '-', '_']).next());
        last_words.any(|word| NAMES.iter().any(|name| word.trim_end_matches('s').eq_ignore_ascii_case(name)))
    }

    pub fn outline(&self, id: TypeId) -> &TypeOutline {
        &self.files[id.file].outline.types[id.position]
    }

    pub fn types_in(&self, file: usize) -> impl DoubleEndedIterator<Item = TypeId> + use<> {
        (0..self.files[file].outline.types.len()).map(move |position| TypeId { file, position })
    }

    /// The declarations that a type's name can mean in a file: the nearest ones, with all parts.
    pub fn types_named(&self, name: &str, file: usize) -> Vec<TypeId> {
        self.nearest(self.types.get(&name_key(name)), file)
    }

    /// Whether a `using` of the file or its project opens a namespace. The SDK's implicit ones are not known.
    pub fn opens(&self, namespace: &str, file: usize) -> bool {
        self.open_namespaces[file].contains(&name_key(namespace))
    }

    pub fn declares_type(&self, name: &str) -> bool {
        self.types.contains_key(&name_key(name))
    }

    pub fn has_one_type_named(&self, name: &str) -> bool {
        self.types.get(&name_key(name)).is_some_and(|all| all.len() == 1)
    }

    pub fn declares_member(&self, name: &str) -> bool {
        self.member_names.contains(&name_key(name))
    }

    /// Whether some `DbSet` has this name.
    pub fn is_table(&self, name: &str) -> bool {
        self.tables.contains(&name_key(name))
    }

    pub(super) fn is_root_namespace(&self, name: &str) -> bool {
        matches!(name, "System" | "Microsoft") || self.root_namespaces.contains(&name_key(name))
    }

    pub fn is_subscribed(&self, method: &str) -> bool {
        self.handlers.contains(&name_key(method))
    }

    /// Whether the code of two files can end up in one process.
    pub fn run_together(&self, a: usize, b: usize) -> bool {
        self.project_of[a].zip(self.project_of[b]).is_none_or(|(a, b)| self.reach.meet(a, b))
    }

    /// Whether a project is built with a file's code, its own or through its references.
    pub fn is_compiled_into(&self, project: usize, file: usize) -> bool {
        self.project_of[file].is_some_and(|own| self.reach.sees(project, own))
    }

    /// All declarations of a type, of which a partial one has several.
    pub fn parts(&self, id: TypeId) -> Vec<TypeId> {
        let own = self.outline(id);
        let namesakes = self.partial.get(&(name_key(&own.name), self.project_of[id.file])).filter(|_| own.is_partial);
        let is_part = |other: &TypeId| self.outline(*other).is_part_of(own);
        namesakes.map_or_else(|| vec![id], |all| all.iter().copied().filter(is_part).collect())
    }

    pub(super) fn nested_in(&self, outer: TypeId, name: &str) -> impl Iterator<Item = TypeId> + use<'_> {
        let around = self.outline(outer);
        let namesakes = self.nested.get(&(name_key(name), name_key(&around.name))).into_iter().flatten().copied();
        namesakes.filter(move |id| {
            id.file == outer.file || (around.is_partial && self.outline(*id).namespace == around.namespace)
        })
    }

    /// The types that name this one as a base.
    pub fn derived_from(&self, id: TypeId) -> Vec<TypeId> {
        let base = self.outline(id);
        let mut derived = self.derived.get(&name_key(&base.name)).cloned().unwrap_or_default();
        derived.retain(|other| {
            let mut bases = self.outline(*other).bases.iter();
            bases.any(|written| written.name == base.name && written.arguments.len() == base.type_parameters.len())
                && self.types_named(&base.name, other.file).contains(&id)
        });
        derived
    }

    /// The extension methods of a name that a file can call.
    pub fn extensions_named<'a>(&'a self, name: &str, file: usize) -> Vec<(TypeId, &'a Signature)> {
        let owners = self.nearest(self.extensions.get(&name_key(name)), file).into_iter();
        let methods = owners.flat_map(|id| self.outline(id).members_named(name).map(move |member| (id, member)));
        methods.filter(|(_, member)| member.is_extension).collect()
    }

    fn nearest(&self, declared: Option<&Vec<Declared>>, file: usize) -> Vec<TypeId> {
        let declared = declared.map_or(&[][..], Vec::as_slice);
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
            let mut found: Vec<TypeId> =
                entries.filter(|(id, namespace)| self.can_see(file, *id, *namespace)).map(|(id, _)| *id).collect();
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

    fn can_see(&self, file: usize, id: TypeId, namespace: u64) -> bool {
        if let (Some(from), Some(to)) = (self.project_of[file], self.project_of[id.file])
            && !self.reach.sees(from, to)
        {
            return false;
        }
        let from = &self.files[file];
        // Razor takes its namespaces from `_Imports` and from folders, so all of them count as open.
        (from.is_razor || self.open_namespaces[file].contains(&namespace))
            && self.outline(id).outer.as_deref().is_none_or(|outer| {
                id.file == file
                    || from.outline.mentions(outer)
                    || from.outline.types.first().is_some_and(|own| &*own.name == outer)
            })
    }

    fn used_by(&self, file: usize) -> Vec<usize> {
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

    fn place_in_projects(&mut self) {
        let mut by_folder: FxHashMap<&str, usize> = FxHashMap::default();
        for (position, project) in self.projects.iter().enumerate() {
            // Where a product and its tests share a folder, the files are the product's.
            if !project.is_test() || !by_folder.contains_key(project.folder()) {
                by_folder.insert(project.folder(), position);
            }
        }
        let owner = |file: &Arc<FileFacts>| folders_above(&file.path).find_map(|folder| by_folder.get(folder).copied());
        self.project_of = self.files.iter().map(owner).collect();
        for (position, project) in self.projects.iter().enumerate() {
            for path in &project.linked {
                if let Some(file) = self.position(path) {
                    self.linked_by.entry(file).or_default().push(position);
                }
            }
        }
        self.reach = Reach::of(&self.projects);
    }

    fn list_declarations(&mut self) {
        for (file, facts) in self.files.iter().enumerate() {
            self.handlers.extend(&facts.outline.handlers);
            for (position, outline) in facts.outline.types.iter().enumerate() {
                let entry = (TypeId { file, position }, name_key(&outline.namespace));
                self.types.entry(name_key(&outline.name)).or_default().push(entry);
                if let Some(outer) = &outline.outer {
                    self.nested.entry((name_key(&outline.name), name_key(outer))).or_default().push(entry.0);
                }
                if outline.is_partial {
                    self.partial.entry((name_key(&outline.name), self.project_of[file])).or_default().push(entry.0);
                }
                self.member_names.extend(outline.members.iter().map(|member| name_key(&member.name)));
                self.tables
                    .extend(outline.members.iter().filter(|member| member.is_table).map(|own| name_key(&own.name)));
                self.root_namespaces.extend(outline.namespace.split('.').next().map(name_key));
                for base in &outline.bases {
                    self.derived.entry(name_key(&base.name)).or_default().push(entry.0);
                }
                for method in outline.members.iter().filter(|member| member.is_extension) {
                    let owners = self.extensions.entry(name_key(&method.name)).or_default();
                    if owners.last() != Some(&entry) {
                        owners.push(entry);
                    }
                }
            }
        }
        for declared in self.types.values_mut().chain(self.extensions.values_mut()) {
            declared.sort_unstable_by_key(|(id, namespace)| (*namespace, self.project_of[id.file], *id));
        }
    }

    fn namespaces_by_file(&self) -> Vec<FxHashSet<u64>> {
        let mut global: FxHashMap<Option<usize>, Vec<u64>> = FxHashMap::default();
        for (position, project) in self.projects.iter().enumerate() {
            global.insert(Some(position), project.usings.iter().map(|name| name_key(name)).collect());
        }
        for (file, project) in self.files.iter().zip(&self.project_of) {
            global.entry(*project).or_default().extend(file.outline.global_usings.iter().map(|name| name_key(name)));
        }
        let open = |(file, project): (&Arc<FileFacts>, &Option<usize>)| {
            let mut open: FxHashSet<u64> = global[project].iter().copied().chain([name_key("")]).collect();
            open.extend(file.outline.usings.iter().map(|name| name_key(name)));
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

/// The entries that have this key, of a list that is in the order of the keys.
pub(super) fn run_of<T, K: Ord>(sorted: &[T], key: impl Fn(&T) -> K, wanted: K) -> &[T] {
    &sorted[sorted.partition_point(|entry| key(entry) < wanted)..sorted.partition_point(|entry| key(entry) <= wanted)]
}
