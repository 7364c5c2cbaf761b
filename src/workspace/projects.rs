//! What project and solution files say, read as text: MSBuild is never run.

use roxmltree::{Document, Node};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Kind, Workspace, normalize};
use crate::text::{folder_of, folders_above, stem_of};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Project {
    pub name: String,
    pub path: String,
    /// The paths of the projects that it refers to.
    pub references: Vec<String>,
    /// The namespaces that `<Using>` items open in every file.
    #[serde(skip)]
    pub usings: Vec<String>,
    #[serde(skip)]
    pub packages: Vec<String>,
}

impl Project {
    /// One of its properties, as it sets it or as the nearest `Directory.Build.props` does.
    pub fn property(&self, workspace: &Workspace, names: &[&str]) -> Option<String> {
        let whole_path = format!("{}{}", workspace.prefix, self.path);
        let shared = folders_above(&whole_path)
            .filter_map(|folder| workspace.convention_files.get(&format!("{folder}Directory.Build.props")));
        let own = workspace.read(&self.path).unwrap_or_default().text;
        let set_in = |text: &String| {
            properties(text).into_iter().rfind(|(name, _)| names.contains(&name.as_str())).map(|(_, value)| value)
        };
        set_in(&own).or_else(|| shared.into_iter().find_map(set_in))
    }

    pub fn frameworks(&self, workspace: &Workspace) -> Option<String> {
        self.property(workspace, &["TargetFramework", "TargetFrameworks", "TargetFrameworkVersion"])
            .map(|list| list.replace(';', ", "))
    }

    pub fn folder(&self) -> &str {
        folder_of(&self.path)
    }

    pub fn is_test(&self) -> bool {
        let frameworks = ["microsoft.net.test.sdk", "xunit", "nunit", "mstest", "tunit"];
        self.packages.iter().any(|package| frameworks.iter().any(|name| package.to_ascii_lowercase().starts_with(name)))
    }
}

/// Every project of the workspace. One that cannot be parsed still owns the files in its folder.
pub fn load(workspace: &Workspace) -> Vec<Project> {
    let paths = workspace.files(|kind| kind == Kind::Project).map(|(path, _)| path);
    paths
        .filter(|path| path.to_ascii_lowercase().ends_with(".csproj"))
        .map(|path| parse(workspace, path, &workspace.read(path).unwrap_or_default().text))
        .collect()
}

pub fn parse(workspace: &Workspace, path: &str, text: &str) -> Project {
    let mut project = Project { name: stem_of(path).into(), path: path.into(), ..Project::default() };
    let Ok(document) = Document::parse(text) else { return project };
    project.references = included(&document, "ProjectReference")
        .filter_map(|target| normalize(folder_of(path), &target.replace("$(MSBuildThisFileDirectory)", "")))
        .map(|target| workspace.locate(&target).map_or(target.clone(), String::from))
        .collect();
    project.references.sort();
    project.references.dedup();
    project.usings = included(&document, "Using").map(String::from).collect();
    // `MSTest.Sdk` brings its packages by itself.
    let sdk = document.root_element().attribute("Sdk").filter(|sdk| !sdk.starts_with("Microsoft.NET.Sdk"));
    project.packages = sdk.into_iter().chain(included(&document, "PackageReference")).map(String::from).collect();
    project
}

/// What a project compiles from outside its own folder, as paths from the root: files, and for a
/// pattern the folder in which it starts.
pub fn linked_sources(path: &str, text: &str) -> Vec<String> {
    let Ok(document) = Document::parse(text) else { return Vec::new() };
    let linked = included(&document, "Compile").filter(|source| source.starts_with("..") && !source.contains('$'));
    let fixed_part = |source: &str| match source.split_once('*') {
        Some((start, _)) => folder_of(start).to_owned(),
        None => source.to_owned(),
    };
    linked.map(|source| format!("{}{}", folder_of(path), fixed_part(&source.replace('\\', "/")))).collect()
}

/// The properties that a project or props file sets without a condition, and its `Sdk`.
pub fn properties(text: &str) -> Vec<(String, String)> {
    let Ok(document) = Document::parse(text) else { return Vec::new() };
    let always = |node: &Node<'_, '_>| node.is_element() && !node.has_attribute("Condition");
    let set = elements(&document, "PropertyGroup").filter(always).flat_map(|group| group.children()).filter(always);
    let set = set.map(|node| (node.tag_name().name(), node.text().unwrap_or_default().trim()));
    let sdk = document.root_element().attribute("Sdk").map(|sdk| ("Sdk", sdk));
    sdk.into_iter().chain(set).map(|(name, value)| (name.into(), value.into())).collect()
}

fn elements<'a>(document: &'a Document<'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    document.descendants().filter(move |node| node.tag_name().name() == name)
}

fn included<'a>(document: &'a Document<'a>, item: &'a str) -> impl Iterator<Item = &'a str> {
    let lists = elements(document, item).filter_map(|node| node.attribute("Include"));
    lists.flat_map(|list| list.split(';')).map(str::trim).filter(|name| !name.is_empty())
}

/// The C# projects that a solution names, as it spells their paths.
pub fn in_solution(text: &str, extension: &str) -> Result<Vec<String>, roxmltree::Error> {
    let mut paths: Vec<String> = if extension == "slnx" {
        let document = Document::parse(text)?;
        elements(&document, "Project").filter_map(|node| node.attribute("Path")).map(String::from).collect()
    } else {
        // Project("{type}") = "Name", "Path", "{id}"
        let lines = text.lines().filter(|line| line.trim_start().starts_with("Project("));
        lines.filter_map(|line| line.split('"').nth(5)).map(String::from).collect()
    };
    paths.retain(|path| path.to_ascii_lowercase().ends_with(".csproj"));
    Ok(paths)
}
