//! The style and the script, which every page loads from the site's root.

use std::sync::LazyLock;

use super::paths::SiteFile;
use crate::report::chart;
use crate::surface::Digest;

pub static STYLE: LazyLock<SiteAsset> =
    LazyLock::new(|| SiteAsset::new("site.css", &[chart::STYLE, include_str!("site.css")]));

pub static SCRIPT: LazyLock<SiteAsset> = LazyLock::new(|| {
    let parts = [
        include_str!("script/page.js"),
        include_str!("script/tables.js"),
        include_str!("script/terms.js"),
        include_str!("script/compare.js"),
        include_str!("script/links.js"),
        include_str!("script/search.js"),
    ];
    SiteAsset::new("site.js", &parts)
});

pub struct SiteAsset {
    path: &'static str,
    text: String,
    /// From the site's root.
    pub link: String,
}

impl SiteAsset {
    fn new(path: &'static str, parts: &[&str]) -> Self {
        let text = parts.join("\n");
        let link = format!("{path}?{}", edition(&text));
        Self { path, text, link }
    }
}

/// A query that changes with the text, so that a browser never pairs a new page with an old file.
pub fn edition(text: &str) -> String {
    Digest::of_bytes(text).hex()[..8].to_owned()
}

pub fn files() -> Vec<SiteFile> {
    let assets = [&*STYLE, &*SCRIPT];
    Vec::from(assets.map(|asset| SiteFile::new(asset.path, asset.text.clone())))
}
