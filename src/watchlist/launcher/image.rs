//! An image's reference, such as `ghcr.io/acme/notes:1.2`, read by Docker's rules.

use oci_spec::distribution::Reference;
use oci_spec::image::Arch;

use super::ecosystem::Ecosystem;
use super::error::LaunchError;
use super::spec::{PackageSpec, Requirement};

/// In [`PackageSpec::options`]: the image's registry must have a public address.
pub const PUBLIC_REGISTRY_ONLY: &str = "--public-registry-only";

/// The platform of the images that this machine can run, such as `linux/amd64`.
pub fn own_platform() -> String {
    format!("linux/{}", Arch::default())
}

/// The name is the full one, with its registry. `versions` is a digest, a tag, or empty for `latest`.
pub(super) fn image_spec(written: &str) -> Result<PackageSpec, LaunchError> {
    let invalid = || LaunchError::InvalidImage(written.to_owned());
    if !written.is_ascii() {
        return Err(invalid());
    }
    let text = written.strip_prefix("docker://").unwrap_or(written);
    let reference: Reference = text.parse().map_err(|_| invalid())?;
    // Podman gives this name to the images that it builds.
    if reference.registry() == "localhost" {
        return Err(LaunchError::LocalImage);
    }
    let versions = match (reference.digest(), reference.tag()) {
        (Some(digest), _) => digest,
        (None, Some("latest") | None) => "",
        (None, Some(tag)) => tag,
    };
    Ok(PackageSpec {
        ecosystem: Ecosystem::Oci,
        main: Requirement {
            name: format!("{}/{}", reference.registry(), reference.repository()),
            extras: String::new(),
            versions: versions.to_owned(),
        },
        others: Vec::new(),
        python: None,
        options: Vec::new(),
        file: None,
    })
}

/// driftlog writes any release as `NAME@VERSION`. Docker writes a tag as `NAME:TAG`.
pub fn docker_reference(requirement: &str) -> String {
    match requirement.split_once('@') {
        Some((name, tag)) if !tag.starts_with("sha256:") => format!("{name}:{tag}"),
        _ => requirement.to_owned(),
    }
}

/// For an entry that a stranger wrote, which must not lead driftlog to a private address.
pub fn require_public_registry(spec: &mut PackageSpec) {
    if spec.ecosystem == Ecosystem::Oci {
        spec.options.push(PUBLIC_REGISTRY_ONLY.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn full_reference(written: &str) -> String {
        docker_reference(&image_spec(written).unwrap().main_requirement())
    }

    #[test]
    fn references_follow_dockers_rules() {
        let cases = [
            ("node", "docker.io/library/node"),
            ("node:latest", "docker.io/library/node"),
            ("mcp/time:1.2", "docker.io/mcp/time:1.2"),
            ("index.docker.io/mcp/time", "docker.io/mcp/time"),
            ("docker://ghcr.io/a/b/c:v1", "ghcr.io/a/b/c:v1"),
            ("localhost:5000/a", "localhost:5000/a"),
            ("a.test:5000", "docker.io/library/a.test:5000"),
        ];
        for (written, full) in cases {
            assert_eq!(full_reference(written), full);
        }
    }

    #[test]
    fn a_digest_outranks_a_tag() {
        let digest = format!("sha256:{}", "a".repeat(64));
        let pinned = format!("a.test:5000/b@{digest}");
        assert_eq!(full_reference(&format!("a.test:5000/b:1@{digest}")), pinned);

        let spec = image_spec("a.test:5000/b:1").unwrap();
        for (version, full) in [(digest.as_str(), pinned.as_str()), ("2", "a.test:5000/b:2")] {
            let requirement = spec.pinned(version).unwrap().main_requirement();
            assert_eq!(docker_reference(&requirement), full);
        }
    }

    #[test]
    fn what_is_no_reference_is_refused() {
        for written in ["", "Upper", "a/../b", "a@sha256:0", "<image>", "a:é"] {
            let refusal = LaunchError::InvalidImage(written.to_owned());
            assert_eq!(image_spec(written), Err(refusal));
        }
        assert_eq!(image_spec("localhost/a"), Err(LaunchError::LocalImage));
    }
}
