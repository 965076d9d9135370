//! Follows a tag or a digest to the image for this machine.

use chrono::{DateTime, Datelike, Utc};
use oci_spec::image::{
    ANNOTATION_CREATED, Arch, Descriptor, ImageConfiguration, ImageIndex, ImageManifest, MediaType,
    Os,
};
use serde_json::Value;

use super::client::{RepositoryClient, parse_digest};
use super::error::ImageError;
use super::layer::Layer;
use crate::surface::Digest;

const DOCKER_CONFIG_TYPE: &str = "application/vnd.docker.container.image.v1+json";
const DOCKER_LAYER_TYPE_PREFIX: &str = "application/vnd.docker.image.rootfs.diff.tar";
/// An index may list further indexes.
const MAX_INDEX_DEPTH: u64 = 4;
const MAX_LAYERS: u64 = 256;
/// Docker is from this year. A reproducible build dates its image long before it.
const FIRST_REAL_YEAR: i32 = 2013;

pub struct FoundImage {
    /// Of each index on the way, and then of the manifest.
    pub digests: Vec<Digest>,
    pub config: ImageConfiguration,
    manifest: ImageManifest,
}

pub async fn find_image(
    client: &RepositoryClient<'_>,
    tag_or_digest: &str,
) -> Result<FoundImage, ImageError> {
    let mut digests = Vec::new();
    let mut wanted = tag_or_digest.to_owned();
    for _ in 0..=MAX_INDEX_DEPTH {
        let bytes = client.manifest(&wanted).await?;
        digests.push(Digest::of_bytes(&bytes));
        // The media type is optional, so the content tells an index from a manifest.
        let document: Value = serde_json::from_slice(&bytes)?;
        if document["manifests"].is_null() {
            let manifest = serde_json::from_value(document)?;
            return Ok(FoundImage {
                digests,
                config: read_config(client, &manifest).await?,
                manifest,
            });
        }
        let index: ImageIndex = serde_json::from_value(document)?;
        let chosen = choose_platform(index.manifests()).ok_or(ImageError::OtherPlatform)?;
        wanted = chosen.digest().to_string();
    }
    Err(ImageError::TooMany(MAX_INDEX_DEPTH, "nested indexes"))
}

impl FoundImage {
    /// The lowest first.
    pub fn layers(&self) -> Result<Vec<Layer>, ImageError> {
        let descriptors = self.manifest.layers();
        let unpacked_digests = self.config.rootfs().diff_ids();
        if descriptors.len() as u64 > MAX_LAYERS {
            return Err(ImageError::TooMany(MAX_LAYERS, "layers"));
        }
        if descriptors.len() != unpacked_digests.len() {
            return Err(ImageError::BadReply(
                "a manifest and a config that list different layers",
            ));
        }
        let mut layers = Vec::new();
        for (descriptor, unpacked_digest) in descriptors.iter().zip(unpacked_digests) {
            if !is_layer_type(descriptor.media_type()) {
                return Err(ImageError::NotAnImage);
            }
            layers.push(Layer {
                digest: parse_digest(descriptor.digest().as_ref())?,
                size: descriptor.size(),
                unpacked_digest: parse_digest(unpacked_digest)?,
            });
        }
        Ok(layers)
    }

    /// When the image says that it was built. A registry does not tell when it was pushed.
    pub fn created(&self) -> Option<DateTime<Utc>> {
        let annotations = self.manifest.annotations().as_ref();
        let annotation = annotations.and_then(|all| all.get(ANNOTATION_CREATED));
        let statements = [
            self.config.created().as_deref(),
            self.config.get_config_annotation(ANNOTATION_CREATED),
            annotation.map(String::as_str),
        ];
        statements
            .into_iter()
            .filter_map(|text| text?.parse::<DateTime<Utc>>().ok())
            .find(|date| date.year() >= FIRST_REAL_YEAR)
    }
}

async fn read_config(
    client: &RepositoryClient<'_>,
    manifest: &ImageManifest,
) -> Result<ImageConfiguration, ImageError> {
    let media_type = manifest.config().media_type();
    if *media_type != MediaType::ImageConfig && media_type.as_ref() != DOCKER_CONFIG_TYPE {
        return Err(ImageError::NotAnImage);
    }
    let digest = parse_digest(manifest.config().digest().as_ref())?;
    let config: ImageConfiguration = serde_json::from_slice(&client.config(digest).await?)?;
    if !is_own_platform(config.os(), config.architecture()) {
        return Err(ImageError::OtherPlatform);
    }
    Ok(config)
}

/// Of this machine's images, the one for the oldest processors, so that all machines choose alike.
/// Failing that, one that states no platform.
fn choose_platform(manifests: &[Descriptor]) -> Option<&Descriptor> {
    let mut own = Vec::new();
    for descriptor in manifests {
        if let Some(platform) = descriptor.platform()
            && is_own_platform(platform.os(), platform.architecture())
        {
            own.push((platform.variant(), descriptor));
        }
    }
    match own.into_iter().min_by_key(|(variant, _)| *variant) {
        Some((_, descriptor)) => Some(descriptor),
        None => manifests.iter().find(|other| other.platform().is_none()),
    }
}

fn is_own_platform(system: &Os, processor: &Arch) -> bool {
    *system == Os::Linux && *processor == Arch::default()
}

fn is_layer_type(media_type: &MediaType) -> bool {
    match media_type {
        MediaType::ImageLayer | MediaType::ImageLayerGzip | MediaType::ImageLayerZstd => true,
        other => other.as_ref().starts_with(DOCKER_LAYER_TYPE_PREFIX),
    }
}
