//! Writes a drawn server as a watchlist entry.
//!
//! The command and its options are fixed here. The registry gives a package's name, which must be no more than
//! that, and settings, which come after it. A server that cannot be written so stays in the sample as not
//! testable: dropping it would flatter every share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::draw::Offer;
use super::input::{self, is_wanted};
use super::snapshot::Row;
use super::{list, text};
use crate::surface::Digest;
use crate::text::{label, pattern};
use crate::watchlist::credentials::redact;
use crate::watchlist::launcher::{Ecosystem, Requirement};
use crate::watchlist::placeholder::is_settable;
use crate::watchlist::{Endpoint, Entry, Program, Target, Transport};

const MAX_KEY_BYTES: usize = 80;
const MAX_IDENTIFIER_BYTES: usize = 214;
const MAX_URL_BYTES: usize = 2000;
/// Of each kind, for one server.
const MAX_SETTINGS: usize = 100;

static PYPI_VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9][0-9A-Za-z.!+]{0,63}$"));
static FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^-{0,2}[A-Za-z][A-Za-z0-9_.-]{0,63}$"));
static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z][A-Za-z0-9_-]{0,63}$"));
/// Those that frame or route a request, or say who sends it.
static RESERVED_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi)^(?:host|connection|upgrade|te|trailer|expect|keep-alive|transfer-encoding|forwarded|via|user-agent|last-event-id
        |accept.*|content-.*|proxy-.*|mcp-.*|x-forwarded-.*|x-http-method.*)$",
    )
});

/// A line of the manifest.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Drawn {
    /// In the registry.
    pub name: String,
    pub version: String,
    /// In `servers.json`.
    pub key: String,
    pub crowded_host: bool,
    /// What the registry declared and the entry does not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_testable: Option<String>,
}

type Written = Result<Target, &'static str>;

/// `keys` holds those taken so far, in lower case.
pub(super) fn write(
    row: &Row,
    offer: Offer,
    pinned: bool,
    keys: &mut BTreeSet<String>,
) -> (Drawn, Entry) {
    let mut left_out = Vec::new();
    let written = match offer {
        Offer::Package(package) => program(package, pinned.then_some(&row.version), &mut left_out),
        Offer::Remote(remote) => endpoint(remote, &mut left_out),
    };
    let written = written.and_then(without_credentials);
    let key = key(&row.name, keys);
    let drawn = Drawn {
        name: row.name.clone(),
        version: row.version.clone(),
        key: key.clone(),
        crowded_host: row.crowded_host,
        left_out,
        not_testable: written.as_ref().err().map(|why| (*why).to_owned()),
    };
    let kind = if matches!(offer, Offer::Remote(_)) {
        Target::HOSTED
    } else {
        ""
    };
    let target = written.unwrap_or_else(|why| Target::Unusable {
        reason: format!("{kind}{why}"),
    });
    (
        drawn,
        Entry {
            name: key,
            target,
            from_registry: true,
            ..Entry::default()
        },
    )
}

/// `io.github.user/weather` is `io.github.user.weather`, since a slash parts a server from its tool.
fn key(name: &str, taken: &mut BTreeSet<String>) -> String {
    let dotted = name.replace('/', ".");
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || "._-".contains(*c);
    let plain: String = dotted
        .chars()
        .filter(is_plain)
        .take(MAX_KEY_BYTES)
        .collect();
    let plain = plain.trim_start_matches(['.', '-']);
    let mut key = plain.to_owned();
    let mut is_faithful = plain == dotted;
    while !(is_faithful && taken.insert(key.to_lowercase())) {
        let stem = if key.is_empty() { "server" } else { &key };
        (key, is_faithful) = (
            format!("{stem}-{}", &Digest::of_bytes(name).hex()[..8]),
            true,
        );
    }
    key
}

fn program(package: &Value, pin: Option<&String>, left_out: &mut Vec<String>) -> Written {
    let (ecosystem, registries) = match text(&package["registryType"]) {
        "npm" => (
            Ecosystem::Npm,
            ["https://registry.npmjs.org", "https://registry.npmjs.com"],
        ),
        "pypi" => (
            Ecosystem::Pypi,
            ["https://pypi.org", "https://pypi.org/simple"],
        ),
        _ => return Err("its package is neither npm's nor PyPI's"),
    };
    // The public registry's package of that name would be someone else's.
    let base = text(&package["registryBaseUrl"]).trim_end_matches('/');
    if !base.is_empty() && !registries.contains(&base) {
        return Err("its package is in a registry of its own");
    }
    let name = text(&package["identifier"]);
    if name.len() > MAX_IDENTIFIER_BYTES
        || !Requirement::parse(ecosystem, name).is_ok_and(|one| one.name == name)
    {
        return Err("its identifier is not a package's name");
    }
    let spec = match pin.map(|of_server| package["version"].as_str().unwrap_or(of_server)) {
        None => name.to_owned(),
        Some(version) if is_exact(ecosystem, version) => format!("{name}@{version}"),
        Some(_) => return Err("its version is not one exact version"),
    };
    Requirement::parse(ecosystem, &spec).map_err(|_| "its version is not one exact version")?;
    let mut program = Program::of_package(ecosystem, &spec);
    if !redact(&mut Target::Program(program.clone())).is_empty() {
        return Err("its identifier looks like a credential");
    }

    if !list(&package["runtimeArguments"]).is_empty() {
        left_out.push("runtimeArguments".into());
    }
    for argument in wanted(&package["packageArguments"], left_out) {
        match words(argument) {
            Some(words) => program.args.extend(words),
            None => left_out.push(format!("argument {}", label(text(&argument["name"])))),
        }
    }
    program.env = settings(
        &package["environmentVariables"],
        "variable",
        is_settable,
        left_out,
    );
    Ok(Target::Program(program))
}

fn is_exact(ecosystem: Ecosystem, version: &str) -> bool {
    match ecosystem {
        Ecosystem::Npm => semver::Version::parse(version).is_ok(),
        Ecosystem::Pypi => PYPI_VERSION.is_match(version),
    }
}

fn wanted<'a>(declared: &'a Value, left_out: &mut Vec<String>) -> Vec<&'a Value> {
    let mut wanted: Vec<&Value> = list(declared)
        .iter()
        .filter(|input| is_wanted(input))
        .collect();
    if wanted.len() > MAX_SETTINGS {
        left_out.push(format!(
            "{} settings after the first {MAX_SETTINGS}",
            wanted.len() - MAX_SETTINGS
        ));
        wanted.truncate(MAX_SETTINGS);
    }
    wanted
}

fn words(argument: &Value) -> Option<Vec<String>> {
    if argument["type"] != "named" {
        return Some(vec![input::fill(argument, text(&argument["valueHint"]))]);
    }
    let name = Some(text(&argument["name"])).filter(|name| FLAG.is_match(name))?;
    let flag = if name.starts_with('-') {
        name.to_owned()
    } else {
        format!("--{name}")
    };
    let is_switch =
        argument["format"] == "boolean" && argument["value"].is_null() || argument["value"] == "";
    Some(if is_switch {
        vec![flag]
    } else {
        vec![flag, input::fill(argument, name)]
    })
}

fn settings(
    declared: &Value,
    what: &str,
    is_allowed: fn(&str) -> bool,
    left_out: &mut Vec<String>,
) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    for setting in wanted(declared, left_out) {
        match text(&setting["name"]) {
            name if is_allowed(name) => {
                drop(settings.insert(name.to_owned(), input::fill(setting, name)))
            }
            name => left_out.push(format!("{what} {}", label(name))),
        }
    }
    settings
}

fn endpoint(remote: &Value, left_out: &mut Vec<String>) -> Written {
    // A made-up tenant would be answered with 404, and counted as broken.
    let url = input::fill_address(text(&remote["url"]), &remote["variables"]);
    let url = url.ok_or("its address has a blank to fill in")?;
    let parsed = Url::parse(&url).ok().filter(|parsed| {
        matches!(parsed.scheme(), "http" | "https")
            && parsed.username().is_empty()
            && parsed.password().is_none()
    });
    let parsed = parsed
        .filter(|_| url.len() <= MAX_URL_BYTES)
        .ok_or("its address is not a plain http or https URL")?;
    let transport = if remote["type"] == "sse" {
        Transport::Sse
    } else {
        Transport::Http
    };
    let mut endpoint = Endpoint {
        transport,
        url: parsed.into(),
        headers: BTreeMap::new(),
    };
    if !redact(&mut Target::Endpoint(endpoint.clone())).is_empty() {
        return Err("its address holds what looks like a credential");
    }
    let is_allowed = |name: &str| HEADER.is_match(name) && !RESERVED_HEADER.is_match(name);
    endpoint.headers = settings(&remote["headers"], "header", is_allowed, left_out);
    Ok(Target::Endpoint(endpoint))
}

/// A publisher's leaked key is not ours to use, and would stop the whole list from loading.
fn without_credentials(mut target: Target) -> Written {
    redact(&mut target);
    match redact(&mut target).is_empty() {
        true => Ok(target),
        false => Err("its settings hold what looks like a credential"),
    }
}
