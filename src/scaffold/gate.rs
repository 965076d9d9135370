//! Writes the workflow of a gate, at the root of the repository that its folder is in.

use std::path::{Component, Path, PathBuf};

use serde_json::json;

use super::result::{ScaffoldError, Scaffolded};
use super::workflow::{GitRevision, GitUrl, fill_in_source, source_steps};
use crate::dataset::layout;

const TEMPLATE: &str = include_str!("gate.yml");
/// `uses` takes no variables, and only repositories on GitHub. These steps take any source.
const FETCH_STEPS: &str = include_str!("gate-fetch.yml");
/// The characters that have a meaning in a workflow's `paths`.
const FILTER_CHARACTERS: &str = "*?+[]!\\";

/// A gate that is to be set up. Its paths start from the working directory.
pub struct NewGate {
    pub folder: PathBuf,
    pub configs: Vec<PathBuf>,
    pub baseline: PathBuf,
    pub source: Option<GitUrl>,
    pub revision: Option<GitRevision>,
}

impl NewGate {
    pub fn create(&self) -> Result<Scaffolded, ScaffoldError> {
        let folder = real_path(&self.folder)?;
        let Some(root) = folder.ancestors().find(|it| it.join(".git").exists()) else {
            return Err(ScaffoldError::NoRepository(self.folder.clone()));
        };
        let places = GatePlaces {
            root,
            folder: &folder,
        };
        let workflow_file = places.workflow_file();
        let text = self.workflow(&places, &workflow_file)?;

        let path = root.join(&workflow_file);
        let shown = relative(&folder, &path).display().to_string();
        let mut scaffolded = Scaffolded::default();
        if path.symlink_metadata().is_err() {
            scaffolded.write(&path, shown, &text)?;
        } else if std::fs::read_to_string(&path).is_ok_and(|old| old == text) {
            scaffolded.kept.push(shown);
        } else {
            return Err(ScaffoldError::Exists(shown));
        }
        scaffolded.next_steps = self.next_steps();
        Ok(scaffolded)
    }

    fn workflow(&self, places: &GatePlaces, workflow_file: &str) -> Result<String, ScaffoldError> {
        let mut filters = Vec::new();
        let mut configs = Vec::new();
        for config in &self.configs {
            filters.extend(places.filters(config)?);
            configs.push(places.in_folder(config)?);
        }
        filters.extend(places.filters(&self.baseline)?);
        filters.extend(places.filters(&self.folder.join(layout::EXCEPTIONS))?);
        filters.push(workflow_file.to_owned());
        let filter_lines: Vec<String> = filters
            .iter()
            .map(|filter| format!("      - {}", json!(filter)))
            .collect();

        let folder = as_text(&relative(places.root, places.folder))?;
        let inputs = [
            ("folder", folder),
            ("config", configs.join("\n")),
            ("baseline", places.in_folder(&self.baseline)?),
        ];
        // A string in JSON is one in YAML too.
        let input_lines = inputs.map(|(name, value)| format!("          {name}: {}", json!(value)));

        let mut lines = Vec::new();
        for line in TEMPLATE.lines() {
            lines.push(match line {
                "name: __NAME__" => format!("name: {}", places.workflow_name()),
                "__PATHS__" => filter_lines.join("\n"),
                "__ACTION__" => self.action_steps(),
                "__INPUTS__" => input_lines.join("\n"),
                _ => line.to_owned(),
            });
        }
        Ok(lines.join("\n") + "\n")
    }

    fn action_steps(&self) -> String {
        let repository = self.source.as_ref().and_then(GitUrl::github_repository);
        if let (Some(repository), Some(revision)) = (repository, &self.revision) {
            return format!("      - uses: {repository}@{}", revision.as_str());
        }
        let steps = fill_in_source(FETCH_STEPS, self.source.as_ref(), self.revision.as_ref());
        steps.trim_end().to_owned()
    }

    fn next_steps(&self) -> Vec<&'static str> {
        let mut steps = Vec::new();
        if !self.baseline.exists() {
            steps.push(
                "Run `driftlog baseline --no-record`, with any -C, --config or --baseline that you \
                 gave here, to approve the servers as they are.",
            );
        }
        steps.push("Commit the workflow and the baseline, and push them to GitHub.");
        steps.extend(source_steps(self.source.as_ref(), self.revision.as_ref()));
        steps
    }
}

/// Both paths are absolute, and free of symbolic links.
struct GatePlaces<'a> {
    root: &'a Path,
    folder: &'a Path,
}

impl GatePlaces<'_> {
    /// Each folder of a repository can have a gate of its own.
    fn workflow_name(&self) -> String {
        let mut name = "driftlog-gate".to_owned();
        for part in self.folder.strip_prefix(self.root).into_iter().flatten() {
            let part = part.to_string_lossy();
            name += "-";
            name += &part.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        }
        name
    }

    fn workflow_file(&self) -> String {
        format!(".github/workflows/{}.yml", self.workflow_name())
    }

    fn in_folder(&self, file: &Path) -> Result<String, ScaffoldError> {
        as_text(&relative(self.folder, &self.locate(file)?))
    }

    /// The file, and what it points to if it is a symbolic link: a pull request can edit either.
    fn filters(&self, file: &Path) -> Result<Vec<String>, ScaffoldError> {
        let mut paths = vec![self.locate(file)?];
        paths.extend(file.canonicalize().ok());
        paths.dedup();
        let mut filters = Vec::new();
        for path in paths {
            let Ok(from_root) = path.strip_prefix(self.root) else {
                return Err(ScaffoldError::Outside(file.to_owned()));
            };
            let mut filter = String::new();
            for character in as_text(from_root)?.chars() {
                if FILTER_CHARACTERS.contains(character) {
                    filter.push('\\');
                }
                filter.push(character);
            }
            filters.push(filter);
        }
        Ok(filters)
    }

    /// The absolute path of a file, which need not exist yet.
    fn locate(&self, file: &Path) -> Result<PathBuf, ScaffoldError> {
        let (Some(parent), Some(name)) = (file.parent(), file.file_name()) else {
            return real_path(file);
        };
        let parent = Path::new(".").join(parent);
        if parent.exists() {
            return Ok(real_path(&parent)?.join(name));
        }
        Ok(self.locate(&parent)?.join(name))
    }
}

fn real_path(path: &Path) -> Result<PathBuf, ScaffoldError> {
    path.canonicalize().map_err(|source| ScaffoldError::Read {
        path: path.to_owned(),
        source,
    })
}

/// The way from one absolute path to another.
fn relative(from: &Path, to: &Path) -> PathBuf {
    let pairs = from.components().zip(to.components());
    let shared = pairs.take_while(|(left, right)| left == right).count();
    let upwards = from.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = upwards.chain(to.components().skip(shared)).collect();
    if path.as_os_str().is_empty() {
        return ".".into();
    }
    path
}

/// GitHub evaluates `${{` even inside quotes, and the action reads one path from each line.
fn as_text(path: &Path) -> Result<String, ScaffoldError> {
    match path.to_str() {
        Some(text) if !text.contains("${{") && !text.contains(char::is_control) => Ok(text.into()),
        _ => Err(ScaffoldError::UnwritablePath(path.to_owned())),
    }
}
