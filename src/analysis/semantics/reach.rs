//! Which project can see which, through its references and theirs.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use crate::workspace::projects::Project;

#[derive(Default)]
pub struct Reach {
    /// For each project, one bit for each project.
    rows: Vec<Vec<u64>>,
    /// The programs. One that refers to another mostly starts or tests that, in a process of its own.
    hosts: Vec<usize>,
}

impl Reach {
    pub fn of(projects: &[Project]) -> Self {
        let by_path: FxHashMap<&str, usize> = projects.iter().map(|project| project.path.as_str()).zip(0..).collect();
        let mut graph: DiGraphMap<usize, ()> = DiGraphMap::new();
        for (from, project) in projects.iter().enumerate() {
            graph.add_node(from);
            graph.extend(project.references.iter().filter_map(|path| Some((from, *by_path.get(path.as_str())?))));
        }
        let mut rows = vec![Vec::new(); projects.len()];
        // The projects of a cycle see the same, and each cycle comes after those that it refers to.
        for cycle in kosaraju_scc(&graph) {
            let mut row = vec![0_u64; projects.len().div_ceil(64)];
            for project in &cycle {
                row[project / 64] |= 1 << (project % 64);
                for used in graph.neighbors(*project) {
                    row.iter_mut().zip(&rows[used]).for_each(|(own, seen)| *own |= seen);
                }
            }
            cycle.iter().for_each(|project| rows[*project] = row.clone());
        }
        let mut reach = Self { rows, hosts: Vec::new() };
        let programs: Vec<usize> =
            (0..projects.len()).filter(|own| projects[*own].is_program && !projects[*own].is_test()).collect();
        let starts_another = |own: &usize| programs.iter().any(|other| other != own && reach.sees(*own, *other));
        reach.hosts = programs.iter().copied().filter(|own| !starts_another(own)).collect();
        reach
    }

    pub fn sees(&self, from: usize, to: usize) -> bool {
        self.rows[from][to / 64] & (1 << (to % 64)) != 0
    }

    /// Whether one sees the other, or a program sees both.
    pub fn meet(&self, a: usize, b: usize) -> bool {
        self.sees(a, b) || self.sees(b, a) || self.hosts.iter().any(|host| self.sees(*host, a) && self.sees(*host, b))
    }
}
