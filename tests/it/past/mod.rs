//! `backfill --daily` and `analyse --reconstructed`, on a loopback registry with a known history.
//!
//! - `as_checked`: the reconstruction equals what a daily `check` records.
//! - `evidence`: what is stored, and what is made of a run that is half done or goes wrong.

mod as_checked;
mod evidence;

use serde_json::{Value, json};

use crate::support::{Watch, npm_package, pypi_package};

#[derive(Clone, Copy, PartialEq)]
enum Ecosystem {
    Npm,
    Pypi,
}

impl Ecosystem {
    /// A library whose `text` is this.
    fn library(self, name: &str, version: &str, text: &str) -> Value {
        let (ecosystem, files) = match self {
            Self::Npm => (
                "npm",
                json!({"index.js": format!("exports.text = {text:?}")}),
            ),
            Self::Pypi => (
                "pypi",
                json!({format!("{name}.py"): format!("text = {text:?}")}),
            ),
        };
        json!({"ecosystem": ecosystem, "name": name, "version": version, "files": files})
    }

    /// It describes the tool `t` with the text of `words`, and the tool `u` with its own. It exits
    /// if the text of `core` is `broken`, and makes no use of `noise`.
    fn server(self, version: &str, own_text: &str) -> Value {
        match self {
            Self::Npm => {
                let start = format!(
                    "if (require('core').text === 'broken') process.exit(3);
                     tools = [{{name: 't', description: require('words').text}},
                              {{name: 'u', description: {own_text:?}}}];"
                );
                let dependencies = json!({"core": "^1", "noise": "^1", "words": "^1"});
                npm_package(
                    "server",
                    version,
                    &start,
                    json!({"dependencies": dependencies}),
                )
            }
            Self::Pypi => {
                let start = format!(
                    "import core, words\n\
                     if core.text == 'broken': sys.exit(3)\n\
                     tools = [dict(name='t', description=words.text), \
                              dict(name='u', description={own_text:?})]"
                );
                let dependencies = json!(["core", "noise", "words"]);
                pypi_package(
                    "server",
                    version,
                    &start,
                    json!({"dependencies": dependencies}),
                )
            }
        }
    }

    fn entry(self, requirement: &str) -> Value {
        match self {
            Self::Npm => json!({"command": "npx", "args": ["-y", requirement]}),
            Self::Pypi => json!({"command": "uvx", "args": ["--from", requirement, "server"]}),
        }
    }

    /// The first release of each package.
    fn beginnings(self) -> Vec<Value> {
        let packages = [
            self.library("core", "1.0.0", "fine"),
            self.library("noise", "1.0.0", ""),
            self.library("words", "1.0.0", "Early."),
            self.server("1.0.0", "One."),
        ];
        packages.map(|package| on("2030-01-20", package)).into()
    }
}

/// The package, published at noon on this date.
fn on(date: &str, mut package: Value) -> Value {
    package["published"] = date.into();
    package
}

/// These columns of what `analyse ARGUMENTS` prints as CSV, with spaces between the cells.
#[track_caller]
fn columns(watch: &Watch, arguments: &str, names: &str) -> Vec<String> {
    let printed = watch.ok(&format!("analyse {arguments}")).stdout;
    let mut reader = csv::Reader::from_reader(printed.as_bytes());
    let header = reader.headers().unwrap().clone();
    let position = |name| header.iter().position(|title| title == name).unwrap();
    let positions: Vec<usize> = names.split(' ').map(position).collect();
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.unwrap();
        let cells: Vec<&str> = positions.iter().map(|index| &record[*index]).collect();
        rows.push(cells.join(" ").trim_end().to_owned());
    }
    rows
}
