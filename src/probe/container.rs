//! Turns an image and its `docker run` options into a job, as a container engine would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::capture::{Failure, Status};
use crate::mcp::ServerListing;
use crate::package::{Image, ImageSettings};
use crate::sandbox::Job;
use crate::watchlist::credentials::names_a_secret;
use crate::watchlist::launcher::ContainerOptions;
use crate::watchlist::{Entry, PLACEHOLDER, Variables};

/// Docker's, for an image that sets none.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The variables that `-e` gives a container.
#[derive(Default)]
pub struct ContainerVariables {
    pub values: BTreeMap<String, String>,
    /// The names of those that hold a real value from `--pass-env`.
    pub passed: BTreeSet<String>,
}

impl ContainerVariables {
    /// As in Docker, a variable of the entry's `env` reaches the container only if `-e` names it.
    pub fn new(
        options: &ContainerOptions,
        entry_env: &BTreeMap<String, String>,
        real: &Variables,
    ) -> Self {
        let mut variables = Self::default();
        for (name, written) in &options.variables {
            let real_value = real.0.get(name).filter(|value| !value.is_empty());
            let value = if let Some(value) = written.as_ref().or(entry_env.get(name)) {
                value
            } else if let Some(value) = real_value {
                variables.passed.insert(name.clone());
                value
            } else if names_a_secret(name) {
                PLACEHOLDER
            } else {
                continue;
            };
            variables.values.insert(name.clone(), value.to_owned());
        }
        variables
    }
}

pub fn container_job(
    image: Image,
    options: &ContainerOptions,
    args: &[String],
    variables: BTreeMap<String, String>,
) -> Result<Job, Failure> {
    let mut words = command_line(&image.settings, options, args).into_iter();
    let Some(program) = words.next() else {
        let detail = "its image names no program to run; give one after the image's name";
        return Err(Failure::new(Status::MissingProgram, detail));
    };

    let mut env = BTreeMap::from([("PATH".to_owned(), DEFAULT_PATH.to_owned())]);
    for variable in &image.settings.variables {
        if let Some((name, value)) = variable.split_once('=') {
            env.insert(name.to_owned(), value.to_owned());
        }
    }
    env.extend(variables);
    env.remove("");

    Ok(Job {
        program: program.into(),
        args: words.collect(),
        env,
        cwd: working_folder(&image, options),
        image_root: Some(image.root),
        ..Job::default()
    })
}

/// Arguments replace the image's command, and `--entrypoint` drops it too.
fn command_line(image: &ImageSettings, options: &ContainerOptions, args: &[String]) -> Vec<String> {
    match &options.entrypoint {
        Some(entrypoint) => [entrypoint, args].concat(),
        None if args.is_empty() => [&image.entrypoint[..], &image.command].concat(),
        None => [&image.entrypoint, args].concat(),
    }
}

/// `None`, for an empty folder, where `-w` names one that only a volume would have supplied.
fn working_folder(image: &Image, options: &ContainerOptions) -> Option<PathBuf> {
    let folder = match &options.working_folder {
        Some(folder) => Path::new("/").join(folder),
        None => image.settings.working_folder.clone(),
    };
    image.has_folder(&folder).then_some(folder)
}

/// What a container's entry asks for and does not get.
pub struct NotGranted(Vec<String>);

impl NotGranted {
    pub fn new(options: &ContainerOptions, entry: &Entry) -> Self {
        let mut names = Vec::from_iter(options.not_granted.iter().cloned());
        if !entry.mounts.is_empty() {
            names.push("watch.mounts".to_owned());
        }
        if entry.network {
            names.push("watch.network".to_owned());
        }
        Self(names)
    }

    /// Says so beside the answer, or beside the failure that it may have caused.
    pub fn explain(&self, outcome: &mut Result<ServerListing, Failure>) {
        // The usual detail advises `watch.network`, which would not help.
        if let Err(failure) = outcome
            && failure.status == Status::NeedsNetwork
        {
            failure.detail = "it needs the network to start, which a container never gets".into();
        }
        if self.0.is_empty() {
            return;
        }
        let note = format!("not granted to its container: {}", self.0.join(", "));
        match outcome {
            Ok(listing) => listing.warnings.push(note),
            Err(failure) => failure.detail += &format!("; {note}"),
        }
    }
}
