//! Which findings come with an edit. Rules write them and a model proposes them; one that fails a
//! check here leaves its finding as advice.

mod draft;
mod rounds;

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use crate::analysis::Program;
use crate::analysis::edits::Writer;
use crate::analysis::rules::Effort;
use crate::codebase::Codebase;
use crate::finding::edit::{Check, Edit};
use crate::finding::{Finding, Origin};
use crate::roslyn::{self, Compiler};
use draft::Draft;
use rounds::{Round, Rounds, Seen};

/// Each costs a parse of its file. `sterling fix` gets to the rest in its next pass.
const MOST_IN_A_FILE: usize = 100;
const TYPE_NOT_FOUND: &str = "CS0246";

/// Gives each of the findings the edit that passes the checks, if there is one.
pub fn offer(code: &Codebase, findings: &mut [Finding]) {
    let mut by_file: BTreeMap<String, Vec<&mut Finding>> = BTreeMap::new();
    let may_have_one =
        |own: &&mut Finding| own.proposal.is_some() || own.origin == Origin::Rule && Writer::of(&own.rule).is_some();
    for finding in findings.iter_mut().filter(may_have_one) {
        by_file.entry(finding.file.clone()).or_default().push(finding);
    }
    by_file.into_par_iter().for_each(|(path, findings)| draft_all(code, &path, findings));

    let mut rounds = Rounds::new(code, findings, Check::NothingNew);
    while let Some(round) = rounds.next_round() {
        let after = code.program_with(&round.texts).map(|program| by_rules(&program, &round));
        rounds.judge(&round, after.map(|after| [by_rules(&code.program, &round), after]));
    }
}

/// Takes back the edits that give the compiler a new error.
pub async fn compile(code: &Codebase, findings: &mut [Finding], compiler: &Compiler<'_>) {
    let mut rounds = Rounds::new(code, findings, Check::Compiles);
    while let Some(round) = rounds.next_round() {
        let files: Vec<usize> = round.files.iter().filter_map(|path| code.index().position(path)).collect();
        let errors = async |edited| {
            let job = roslyn::Job {
                workspace: &code.workspace,
                index: code.index(),
                files: &files,
                symbols: &code.defined,
                edited,
            };
            compiler.errors(&job).await
        };
        let unedited = BTreeMap::new();
        let both = async { Ok([errors(&unedited).await?, errors(&round.texts).await?]) }.await;
        rounds.judge(&round, both.map(without_missing_packages));
    }
}

/// The compiler has no packages, so each use of a package's type is an error. One more use in a file is no new one.
fn without_missing_packages([before, after]: [Vec<Finding>; 2]) -> [Vec<Seen>; 2] {
    let name = |own: &Finding| (own.file.clone(), own.message.clone());
    let missing: HashSet<_> = before.iter().filter(|own| own.rule == TYPE_NOT_FOUND).map(name).collect();
    [before, after].map(|all| all.into_iter().filter(|own| !missing.contains(&name(own))).map(Seen::of).collect())
}

/// The checks that need only the one file.
fn draft_all(code: &Codebase, path: &str, findings: Vec<&mut Finding>) {
    let Ok(text) = code.text(path) else { return };
    let by_rules =
        code.rules_edits(path, &text.original().text, &findings.iter().map(|own| &**own).collect::<Vec<_>>());
    let drafts = findings.into_iter().zip(by_rules).filter_map(|(finding, splices)| {
        let draft = match &finding.proposal {
            Some(proposal) => Draft::proposed(&text, finding.line, proposal),
            None => Ok(Draft::new(&text, splices?)),
        };
        Some((finding, draft))
    });
    let drafts: Vec<_> = drafts.take(MOST_IN_A_FILE).collect();
    if drafts.is_empty() {
        return;
    }
    let errors_before = code.syntax_errors(path, &text.original().text).unwrap_or_default();
    let check = |finding: &Finding, draft: Draft<'_>| -> Result<Edit, String> {
        code.index().position(path).ok_or("only code that the rules read can be checked")?;
        if errors_before.first() != Some(&false) {
            return Err("the file has a syntax error already".into());
        }
        let (edit, count) = (draft.edit(finding)?, |errors: &[bool]| errors.iter().filter(|own| **own).count());
        if count(&code.syntax_errors(path, &draft.whole_text())?) > count(&errors_before) {
            return Err("the file would not parse".into());
        }
        Ok(edit)
    };
    drafts.into_par_iter().for_each(|(finding, draft)| match draft.and_then(|draft| check(finding, draft)) {
        Ok(edit) => finding.edit = Some(edit),
        Err(why) => finding.edit_refused = Some(why),
    });
}

fn by_rules(program: &Program, round: &Round) -> Vec<Seen> {
    let (found, _) = program.findings_from(|path| round.files.contains(path).then_some(Effort::Full));
    found.kept.into_iter().filter(|own| own.question.is_none()).map(Seen::of).collect()
}
