//! Makes the command that runs a registry's image: `docker run -i --rm -e NAME IMAGE`.
//!
//! Before the image, the registry supplies only the names of variables, each checked and each after
//! an `-e`. Every word after the image is the server's own, so none can be an option of `docker`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::rules::EntryRules;
use super::{NotTestableReason, arguments, settings};
use crate::registry::lenient::{list, text};
use crate::text::pattern;
use crate::watchlist::placeholder::is_settable;
use crate::watchlist::{Program, Target, credentials};

const MAX_REFERENCE_BYTES: usize = 400;

/// `[HOST/]PATH[:TAG][@DIGEST]`. As in Docker, a first part with a dot or a port is a host.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:(?<host>localhost|[a-z0-9][a-z0-9-]*[.:][a-z0-9.:-]+)/)?
        [a-z0-9]+(?:[._-]+[a-z0-9]+)*(?:/[a-z0-9]+(?:[._-]+[a-z0-9]+)*)*
        (?<tag>:[A-Za-z0-9_][A-Za-z0-9_.-]{0,127})?(?<digest>@sha256:[0-9a-f]{64})?$",
    )
});
/// Any other host could be one on the prober's own network.
static PUBLIC_HOST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:(?:index\.|registry-1\.)?docker\.io|ghcr\.io|quay\.io|mcr\.microsoft\.com|public\.ecr\.aws
        |registry\.gitlab\.com|(?:[a-z]+\.)?gcr\.io|[a-z0-9-]+\.pkg\.dev|[a-z0-9-]+\.azurecr\.io)$",
    )
});
/// A client that ran the entry as it is written would hand these to the engine itself.
static ENGINE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:DOCKER_|CONTAINERS?_|CONTAINERD_|PODMAN_|BUILDKIT_|REGISTRY_AUTH_FILE$)")
});

/// Adds to `left_out` whatever the package declares and the container does not get.
pub(super) fn program(
    package: &Value,
    pinned_version: Option<&str>,
    rules: EntryRules,
    left_out: &mut Vec<String>,
) -> Result<Program, NotTestableReason> {
    let image = reference(package, pinned_version)?;
    let mut program = Program {
        command: "docker".to_owned(),
        args: vec![image.clone()],
        ..Program::default()
    };
    if !credentials::find(&Target::Program(program.clone())).is_empty() {
        return Err(NotTestableReason::CredentialInIdentifier);
    }

    let variables = declared_variables(package, left_out);
    program.env = settings::by_name(&variables, "variable", is_allowed_variable, rules, left_out);
    program.args = ["run", "-i", "--rm"].map(str::to_owned).into();
    for name in program.env.keys() {
        program.args.extend(["-e".to_owned(), name.clone()]);
    }
    program.args.push(image);
    let server_arguments = arguments::words(&package["packageArguments"], rules, left_out);
    program.args.extend(server_arguments);
    Ok(program)
}

/// A declared tag is kept even without a pin, since an image need not have a `latest`.
fn reference(package: &Value, pinned_version: Option<&str>) -> Result<String, NotTestableReason> {
    let mut image = text(&package["identifier"]).to_owned();
    let parts = REFERENCE
        .captures(&image)
        .filter(|_| image.len() <= MAX_REFERENCE_BYTES)
        .ok_or(NotTestableReason::InvalidIdentifier)?;
    let has_version = parts.name("tag").is_some() || parts.name("digest").is_some();

    // Older entries give the host and the version in fields of their own.
    let base_url = text(&package["registryBaseUrl"]).trim_end_matches('/');
    if let Some(host) = parts.name("host") {
        require_public(host.as_str())?;
    } else if !base_url.is_empty() {
        let host = base_url.trim_start_matches("https://");
        require_public(host)?;
        image = format!("{host}/{image}");
    }
    if !has_version && let Some(version) = pinned_version {
        image = format!("{image}:{version}");
        let tag = REFERENCE
            .captures(&image)
            .and_then(|parts| parts.name("tag"));
        if tag.is_none_or(|tag| tag.as_str() != format!(":{version}")) {
            return Err(NotTestableReason::InexactVersion);
        }
    }
    Ok(image)
}

fn require_public(host: &str) -> Result<(), NotTestableReason> {
    if PUBLIC_HOST.is_match(host) {
        Ok(())
    } else {
        Err(NotTestableReason::OwnRegistry)
    }
}

/// `environmentVariables`, and the variables that are declared as `-e NAME=VALUE` among the
/// runtime's arguments. Any other such argument is noted in `left_out`.
fn declared_variables(package: &Value, left_out: &mut Vec<String>) -> Value {
    let mut variables = Vec::new();
    let mut has_other_argument = false;
    for argument in list(&package["runtimeArguments"]) {
        let is_env = matches!(text(&argument["name"]), "-e" | "--env");
        if is_env && let Some((name, value)) = text(&argument["value"]).split_once('=') {
            let mut variable = argument.clone();
            variable["name"] = json!(name);
            variable["value"] = json!(value);
            variables.push(variable);
        } else {
            has_other_argument = true;
        }
    }
    if has_other_argument {
        left_out.push("runtimeArguments".into());
    }
    variables.extend_from_slice(list(&package["environmentVariables"]));
    Value::Array(variables)
}

fn is_allowed_variable(name: &str) -> bool {
    is_settable(name) && !ENGINE_VARIABLE.is_match(name)
}
