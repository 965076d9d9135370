//! Makes the command that runs a registry's package: `npx -y NAME` or `uvx NAME`, then its arguments.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::rules::EntryRules;
use super::{NotTestableReason, arguments, settings};
use crate::registry::lenient::{list, text};
use crate::text::pattern;
use crate::watchlist::launcher::{Ecosystem, Requirement};
use crate::watchlist::placeholder::is_settable;
use crate::watchlist::{Program, Target, credentials};

/// npm's limit on a package's name.
const MAX_IDENTIFIER_BYTES: usize = 214;

static PYPI_VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9][0-9A-Za-z.!+]{0,63}$"));

/// Adds to `left_out` whatever the package declares and the program does not get.
pub(super) fn program(
    package: &Value,
    pinned_version: Option<&str>,
    rules: EntryRules,
    left_out: &mut Vec<String>,
) -> Result<Program, NotTestableReason> {
    let ecosystem = public_ecosystem(package)?;
    let spec = package_spec(ecosystem, text(&package["identifier"]), pinned_version)?;
    let mut program = Program::of_package(ecosystem, &spec);
    if !credentials::find(&Target::Program(program.clone())).is_empty() {
        return Err(NotTestableReason::CredentialInIdentifier);
    }

    // These would be options of npx or uvx, and could make it run something else.
    if !list(&package["runtimeArguments"]).is_empty() {
        left_out.push("runtimeArguments".into());
    }
    program.args.extend(arguments::words(
        &package["packageArguments"],
        rules,
        left_out,
    ));
    program.env = settings::by_name(
        &package["environmentVariables"],
        "variable",
        is_settable,
        rules,
        left_out,
    );
    Ok(program)
}

/// The package's ecosystem, if it is in that ecosystem's public registry.
fn public_ecosystem(package: &Value) -> Result<Ecosystem, NotTestableReason> {
    let (ecosystem, public_urls) = match text(&package["registryType"]) {
        "npm" => (
            Ecosystem::Npm,
            ["https://registry.npmjs.org", "https://registry.npmjs.com"],
        ),
        "pypi" => (
            Ecosystem::Pypi,
            ["https://pypi.org", "https://pypi.org/simple"],
        ),
        _ => return Err(NotTestableReason::OtherEcosystem),
    };
    // If it is in another registry, a public package of the same name would be someone else's.
    let base_url = text(&package["registryBaseUrl"]).trim_end_matches('/');
    if !base_url.is_empty() && !public_urls.contains(&base_url) {
        return Err(NotTestableReason::OwnRegistry);
    }
    Ok(ecosystem)
}

/// `NAME` or `NAME@VERSION`. The identifier must be a package's name and nothing more.
fn package_spec(
    ecosystem: Ecosystem,
    identifier: &str,
    pinned_version: Option<&str>,
) -> Result<String, NotTestableReason> {
    let is_bare_name = identifier.len() <= MAX_IDENTIFIER_BYTES
        && Requirement::parse(ecosystem, identifier).is_ok_and(|parsed| parsed.name == identifier);
    if !is_bare_name {
        return Err(NotTestableReason::InvalidIdentifier);
    }
    let Some(version) = pinned_version else {
        return Ok(identifier.to_owned());
    };
    let spec = format!("{identifier}@{version}");
    // `1.0.0-a.tgz` is an exact version, but npm would read the spec as a file.
    if !is_exact_version(ecosystem, version) || Requirement::parse(ecosystem, &spec).is_err() {
        return Err(NotTestableReason::InexactVersion);
    }
    Ok(spec)
}

fn is_exact_version(ecosystem: Ecosystem, version: &str) -> bool {
    if ecosystem == Ecosystem::Npm {
        semver::Version::parse(version).is_ok()
    } else {
        PYPI_VERSION.is_match(version)
    }
}
