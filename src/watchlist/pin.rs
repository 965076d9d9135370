//! The exact version that an entry asks for, and how to change it in a config file.
//!
//! A pin has many spellings, in three languages and inside wrappers. So the editor knows none of
//! them: it replaces one occurrence of the version's text, and keeps the result only if the file
//! then reads as before, with that one version changed.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::launcher::{Ecosystem, Launch, PackageSpec, is_script_runner, recognise};
use super::{Entry, Source, Target, Variables, Watchlist, WatchlistError};
use crate::surface::Digest;
use crate::text::pattern;

/// What stands between a package's name and its version.
const SEPARATORS: [&str; 3] = ["@", "==", ":"];

static NPM_PIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^=? *v?(?<version>[0-9]+\.[0-9]+\.[0-9]+(?:[-+][\w.+-]+)?)$"));
static PYPI_PIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^===? *v?(?<version>[0-9][\w.!+]*) *$"));
static IMAGE_PIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<version>v?[0-9]+(?:\.[0-9]+)*(?:-[\w.-]+)?|sha256:[0-9a-f]{64})$")
});

#[derive(Debug, Clone, PartialEq)]
pub struct Pin {
    pub spec: PackageSpec,
    /// For an image, its tag, or its digest if the entry gives no tag.
    pub version: String,
    /// The digest that holds an image in place, whatever its tag points to.
    pub image_digest: Option<String>,
}

/// Why an entry has no pin.
#[derive(Debug, Clone, PartialEq)]
pub enum Unpinned {
    /// It takes whatever is newest.
    Latest,
    /// It gives a range, or a tag that moves.
    Moving(String),
    Hosted,
    Local,
    /// With the reason for which driftlog cannot start it.
    Unusable(String),
}

impl Entry {
    pub fn pin(&self) -> Result<Pin, Unpinned> {
        let (target, _) = Variables::default().expand_target(&self.target);
        let program = match target {
            Target::Program(program) => program,
            Target::Unusable { reason, hosted } if !hosted => {
                return Err(Unpinned::Unusable(reason));
            }
            _ => return Err(Unpinned::Hosted),
        };
        let spec = match recognise(&program.command, &program.args) {
            Ok(Launch::Package { spec, args, .. }) if !runs_script(&spec, &args) => spec,
            Ok(_) => return Err(Unpinned::Local),
            Err(error) => return Err(Unpinned::Unusable(error.to_string())),
        };
        if spec.main.is_bare() || spec.main.is_latest() {
            return Err(Unpinned::Latest);
        }
        let exact = match spec.ecosystem {
            Ecosystem::Npm => &NPM_PIN,
            Ecosystem::Pypi => &PYPI_PIN,
            Ecosystem::Oci => &IMAGE_PIN,
        };
        let Some(parts) = exact.captures(&spec.main.versions) else {
            return Err(Unpinned::Moving(spec.main.versions));
        };
        let mut version = parts["version"].to_owned();
        let image_digest = version.starts_with("sha256:").then(|| version.clone());
        if let Some(tag) = program
            .args
            .iter()
            .find_map(|arg| tag_before(arg, &version))
        {
            version = tag.to_owned();
        }
        Ok(Pin {
            spec,
            version,
            image_digest,
        })
    }

    /// Whether the entry has this digest, or would have with no pin or with one of these.
    pub fn had_digest<'a>(&self, digest: Digest, versions: impl Iterator<Item = &'a str>) -> bool {
        if self.digest() == digest {
            return true;
        }
        let Ok(pin) = self.pin() else {
            return false;
        };
        let mut replacements = vec![String::new(), "@latest".to_owned(), ":latest".to_owned()];
        for version in versions {
            replacements.extend(SEPARATORS.map(|separator| format!("{separator}{version}")));
        }
        let with_pin_as = |replacement: &String| {
            let mut entry = self.clone();
            if let Target::Program(program) = &mut entry.target {
                for word in program.args.iter_mut().chain([&mut program.command]) {
                    *word = pin.replaced_in(word, replacement);
                }
            }
            entry.digest()
        };
        replacements
            .iter()
            .map(with_pin_as)
            .any(|one| one == digest)
    }
}

fn runs_script(spec: &PackageSpec, args: &[String]) -> bool {
    is_script_runner(spec) && !args.is_empty()
}

/// The `1.2` of `notes:1.2@sha256:…`.
fn tag_before<'a>(word: &'a str, digest: &str) -> Option<&'a str> {
    let reference = word.strip_suffix(digest)?.strip_suffix('@')?;
    let (_, tag) = reference.rsplit_once(':')?;
    (digest.starts_with("sha256:") && IMAGE_PIN.is_match(tag)).then_some(tag)
}

impl Pin {
    /// The version as the entry has it.
    pub fn text(&self) -> String {
        match &self.image_digest {
            Some(digest) if *digest != self.version => format!("{}@{digest}", self.version),
            _ => self.version.clone(),
        }
    }

    /// What the entry would have for another version, which as an image has this digest.
    pub fn text_for(&self, version: &str, image_digest: &str) -> String {
        if self.is_only_a_digest() {
            image_digest.to_owned()
        } else if self.image_digest.is_some() {
            format!("{version}@{image_digest}")
        } else {
            version.to_owned()
        }
    }

    pub fn is_only_a_digest(&self) -> bool {
        self.image_digest.as_ref() == Some(&self.version)
    }

    /// `replacement` takes the place of the separator too.
    fn replaced_in(&self, word: &str, replacement: &str) -> String {
        for separator in SEPARATORS {
            if let Some((start, end)) = word.split_once(&format!("{separator}{}", self.text())) {
                return format!("{start}{replacement}{end}");
            }
        }
        word.to_owned()
    }
}

/// A config file's bytes with one entry's pin changed to `new_text`, and all else as it was.
pub fn repin(
    bytes: &[u8],
    entry: &Entry,
    old: &Pin,
    new_text: &str,
) -> Result<Vec<u8>, WatchlistError> {
    let path = &entry.place.file;
    let before = entries_in(path, bytes)?;
    for encode in [as_utf8, as_utf16] {
        let old_bytes = encode(&old.text());
        for start in memchr::memmem::find_iter(bytes, &old_bytes) {
            let rest = &bytes[start + old_bytes.len()..];
            let edited = [&bytes[..start], &encode(new_text), rest].concat();
            if let Ok(after) = entries_in(path, &edited)
                && only_moves_pin(&before, &after, &entry.name, new_text)
            {
                return Ok(edited);
            }
        }
    }
    Err(entry.place.invalid(format!(
        "the pin of {:?} cannot be changed alone: another entry may share it, or the file has been \
         edited meanwhile. Set it to {new_text} there yourself",
        entry.name
    )))
}

fn as_utf8(text: &str) -> Vec<u8> {
    text.as_bytes().to_vec()
}

/// ASCII without the zero byte at either end, which is then the same in both byte orders.
fn as_utf16(text: &str) -> Vec<u8> {
    let mut bytes: Vec<u8> = text.bytes().flat_map(|byte| [byte, 0]).collect();
    bytes.pop();
    bytes
}

fn entries_in(path: &Path, bytes: &[u8]) -> Result<Vec<Entry>, WatchlistError> {
    let source = Source::new(path, Source::decode(bytes));
    Ok(Watchlist::parse(&[source])?.entries)
}

fn only_moves_pin(before: &[Entry], after: &[Entry], name: &str, new_text: &str) -> bool {
    let is_as_intended = |(old, new): (&Entry, &Entry)| {
        if old.name == name {
            new.name == name && new.pin().is_ok_and(|pin| pin.text() == new_text)
        } else {
            old.name == new.name && old.digest() == new.digest()
        }
    };
    before.len() == after.len()
        && before.iter().any(|entry| entry.name == name)
        && before.iter().zip(after).all(is_as_intended)
}
