//! Checks the files that are named by their digest, and the lists of releases that refer to them.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Verifier;
use crate::capture::Dependencies;
use crate::dataset::files::Releases;
use crate::dataset::{DatasetReader, layout};
use crate::surface::{Digest, Item, Kind, Surface};
use crate::text::label;

impl Verifier<'_> {
    pub(super) fn check_content(&mut self, file: &str) {
        let components: Vec<&str> = file.split('/').collect();
        match components.as_slice() {
            [layout::DEPENDENCIES, ..] => self.check_dependencies(file),
            [layout::SURFACES, _, _, _] | [layout::RELEASES, _, _] => self.check_surface_file(file),
            [layout::FINDINGS, _, _, ..] => self.check_stored_finding(file),
            [layout::RELEASES, _] => self.check_releases(file),
            _ => {}
        }
    }

    fn check_dependencies(&mut self, file: &str) {
        if let Some(set) = self.readable(file, self.dataset.read::<Dependencies>(file)) {
            self.check_name(file, set.digest());
        }
    }

    fn check_stored_finding(&mut self, file: &str) {
        if let Some(mut content) = self.readable(file, self.dataset.read::<Map<_, _>>(file)) {
            content.remove("format");
            self.check_name(file, Digest::of_json(&content.into()));
        }
    }

    fn check_surface_file(&mut self, file: &str) {
        let Some(stored) = self.readable(file, self.dataset.read::<Value>(file)) else {
            return;
        };
        let Some(surface) = self.check_stored_digests(file, None, &stored) else {
            return;
        };
        self.check_name(file, surface.digest());

        let (folder, _) = file.rsplit_once('/').unwrap_or_default();
        let known_items = self.items_by_folder.entry(folder.to_owned()).or_default();
        known_items.extend(surface.all_items().map(Item::digest));
        self.last_surface = surface;
    }

    fn check_releases(&mut self, file: &str) {
        let Some(list) = self.readable(file, self.dataset.read::<Releases>(file)) else {
            return;
        };
        for digest in list.releases.iter().filter_map(|release| release.surface) {
            self.require(&layout::release_surface(&list.server, digest), file);
        }
        for record in &list.daily {
            for problem in record.problems() {
                self.report(file, problem);
            }
            for digest in record.probes.iter().filter_map(|probe| probe.surface) {
                self.require(&layout::release_surface(&list.server, digest), file);
            }
            for attribution in &record.attributions {
                self.require(&layout::dependencies(attribution.before), file);
                self.require(&layout::dependencies(attribution.after), file);
            }
        }
    }

    fn check_name(&mut self, file: &str, digest: Digest) {
        if !file.ends_with(&format!("/{}.json", digest.hex())) {
            self.report(file, "does not have the digest that its name gives");
        }
    }

    /// Reading a surface ignores the digests stored in it, so they are checked on the plain JSON.
    /// `server` says whose surface it is, in a file that holds several.
    pub(super) fn check_stored_digests(
        &mut self,
        file: &str,
        server: Option<&str>,
        stored: &Value,
    ) -> Option<Surface> {
        let surface = match Surface::deserialize(stored) {
            Ok(surface) => surface,
            Err(error) => {
                self.report(file, format!("is damaged: {error}"));
                return None;
            }
        };
        for (kind, items) in surface.parts() {
            for key in keys_with_wrong_digests(kind, items, stored) {
                let item = match server {
                    Some(server) => format!("{}/{}", label(server), label(key)),
                    None => label(key),
                };
                self.report(
                    file,
                    format!("has a wrong digest or key for {} {item}", kind.as_str()),
                );
            }
        }
        if stored["digest"] != surface.digest().to_string() {
            let owner = server
                .map(|server| format!(" {}", label(server)))
                .unwrap_or_default();
            self.report(file, format!("has a wrong digest for the surface{owner}"));
        }
        Some(surface)
    }
}

fn keys_with_wrong_digests<'s>(kind: Kind, items: &[Item], stored: &'s Value) -> Vec<&'s str> {
    // Instructions are stored as bare text, with no digest of their own.
    let stored_items = stored[kind.part()]
        .as_object()
        .filter(|_| kind != Kind::Instructions);
    let actual: HashSet<(&str, String)> = items
        .iter()
        .map(|item| (item.name(), item.digest().to_string()))
        .collect();
    let mut wrong = Vec::new();
    for (key, item) in stored_items.into_iter().flatten() {
        let digest = item["digest"].as_str().unwrap_or_default();
        let is_right = |name: &str| actual.contains(&(name, digest.to_owned()));
        // A second item of one name is keyed `NAME #2`.
        let is_right_namesake = key
            .rsplit_once(" #")
            .is_some_and(|(name, _)| is_right(name));
        if !is_right(key) && !is_right_namesake {
            wrong.push(key.as_str());
        }
    }
    wrong
}
