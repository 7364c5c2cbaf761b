//! Where faults are likely, passage by passage.
//!
//! The powers were fitted to the later fixes of six code bases (see `docs/analysis.md`). Those for
//! leads and findings are a choice: the model should see what the rules suspect.

use super::Program;
use crate::analysis::semantics::traits::{ROLES, has_a_role};
use crate::analysis::semantics::{Expr, Kind};
use crate::analysis::syntax::MemberKind;
use crate::text::count;
use crate::workspace::history::Churn;

/// What the rules have said about one file, by line.
#[derive(Default)]
pub struct Remarks {
    pub warnings: Vec<u32>,
    pub leads: Vec<u32>,
}

/// In the order in which they are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    #[default]
    Product,
    /// A sample or a migration.
    Aside,
    Test,
}

#[derive(Debug, Clone, Default)]
pub struct Risk {
    pub standing: Standing,
    /// For each passage of the file, in proportion to the faults to be expected in it. Only the product has any.
    pub odds: Vec<f32>,
    pub reasons: Vec<String>,
}

/// What one passage does.
#[derive(Clone, Copy, Default)]
struct Work {
    parts: u32,
    branches: u32,
    calls: u32,
    awaits: u32,
    attributes: u32,
    /// It deals with users, stores, threads, keys, files or the network.
    has_a_role: bool,
    is_endpoint: bool,
    has_warning: bool,
    has_lead: bool,
}

impl Risk {
    pub fn of(program: &Program, file: usize, churn: Churn, remarks: &Remarks) -> Self {
        let (index, facts) = (&program.index, &program.index.files[file]);
        let unrated = |standing, reason: &str| Self { standing, odds: Vec::new(), reasons: vec![reason.into()] };
        if index.is_test(file) {
            return unrated(Standing::Test, "test");
        } else if facts.traits.is_migration {
            return unrated(Standing::Aside, "migration");
        } else if program.index.is_sample(file) {
            return unrated(Standing::Aside, "sample");
        }
        let lines: u32 = facts.passages.iter().map(|passage| passage.length()).sum();
        // A file's history is shared among all its lines.
        let of_the_file = (1.0 + churn.changes).powf(0.32)
            * (1.0 + churn.fixes).powf(0.37)
            * (1.0 + index.dependencies[file].len() as f32).powf(0.22)
            / (20.0 + lines as f32).powf(0.37);
        let passages = work_in(program, file, remarks).into_iter().zip(&facts.passages);
        let odds = passages.map(|(work, passage)| of_the_file * work.odds() / (passage.length() as f32).powf(0.04));
        Self { standing: Standing::Product, odds: odds.collect(), reasons: reasons(program, file, churn) }
    }

    pub fn total(&self) -> f32 {
        self.odds.iter().sum()
    }
}

impl Work {
    fn odds(self) -> f32 {
        let counts = [
            (self.parts, 0.87),
            (self.branches, 0.07),
            (self.calls, 0.18),
            (self.awaits, 0.23),
            (self.attributes, -0.4),
        ];
        let signs = [(self.has_a_role, 1.35), (self.is_endpoint, 2.1), (self.has_warning, 1.1), (self.has_lead, 5.0)];
        counts.map(|(number, power)| (1.0 + number as f32).powf(power)).iter().product::<f32>()
            * signs.map(|(is_there, factor)| if is_there { factor } else { 1.0 }).iter().product::<f32>()
    }

    fn add(&mut self, part: Expr<'_>, program: &Program) {
        self.parts += 1;
        match part.kind() {
            Kind::If | Kind::Conditional | Kind::Case | Kind::Loop | Kind::ForEach | Kind::Catch => self.branches += 1,
            Kind::Binary if matches!(part.name(), "&&" | "||" | "??") => self.branches += 1,
            Kind::Call | Kind::New => self.calls += 1,
            Kind::Await => self.awaits += 1,
            Kind::Attribute => self.attributes += 1,
            Kind::Lock => self.has_a_role = true,
            Kind::Function | Kind::Lambda => self.is_endpoint |= program.app.endpoint(part).is_some(),
            _ => {}
        }
        if !self.has_a_role
            && matches!(part.kind(), Kind::Call | Kind::New | Kind::Name | Kind::Variable | Kind::Parameter)
        {
            self.has_a_role =
                has_a_role(part.name()) || part.written().is_some_and(|written| has_a_role(&written.name));
        }
    }
}

fn work_in(program: &Program, file: usize, remarks: &Remarks) -> Vec<Work> {
    let facts = &program.index.files[file];
    let mut all = vec![Work::default(); facts.passages.len()];
    for part in program.index.entry(file, 0).subtree() {
        if let Some(position) = facts.passage_at(part.line()) {
            all[position].add(part, program);
        }
    }
    for position in remarks.warnings.iter().filter_map(|line| facts.passage_at(*line)) {
        all[position].has_warning = true;
    }
    for position in remarks.leads.iter().filter_map(|line| facts.passage_at(*line)) {
        all[position].has_lead = true;
    }
    all
}

fn reasons(program: &Program, file: usize, churn: Churn) -> Vec<String> {
    let (index, facts) = (&program.index, &program.index.files[file]);
    let roles = ROLES.iter().zip(facts.traits.roles).filter(|(_, is_present)| *is_present);
    let mut reasons: Vec<String> = roles.map(|((role, _), _)| (*role).into()).collect();
    if facts.all_members().any(|member| member.kind == MemberKind::TopLevel || &*member.name == "Main") {
        reasons.push("entry point".into());
    }
    let users = index.dependents[file].iter().filter(|user| !index.is_test(**user)).count();
    if users >= 5 {
        reasons.push(format!("used by {}", count(users, "file")));
    }
    if churn.commits > 2 {
        reasons.push(format!("changed in {}", count(churn.commits, "recent commit")));
    }
    reasons
}
