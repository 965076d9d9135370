//! Helpers for unit tests.

use std::path::PathBuf;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::surface::{Kind, Surface};

/// A path under `../shared`, or `None`, with a notice, where that folder is missing.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../shared")
        .join(path);
    if !path.exists() {
        eprintln!("skipped: {} is missing", path.display());
    }
    path.exists().then_some(path)
}

/// A path under `../shared`. A test that calls this is marked `#[ignore = "needs ../shared"]`.
pub fn shared_file(path: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../shared")
        .join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// A surface that covers tools only.
pub fn surface_of(tools: &[Value]) -> Surface {
    let mut surface = Surface::default();
    surface.set_definitions(Kind::Tool, tools);
    surface
}

pub fn random_json(rng: &mut Rng, depth: usize) -> Value {
    const TEXTS: [&str; 9] = [
        "",
        "a",
        "b/~",
        "required",
        "enum",
        "é 🦀",
        "\u{202e}x",
        "\"\\\n",
        "two words",
    ];
    let text = |rng: &mut Rng| TEXTS[rng.usize(..TEXTS.len())].to_owned();
    match rng.u8(..if depth == 0 { 5 } else { 8 }) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 => json!(rng.i64(..) >> rng.u8(..64)),
        3 => json!(rng.f64() * 100.0),
        4 => json!(text(rng)),
        5 => (0..rng.u8(..4))
            .map(|_| random_json(rng, depth - 1))
            .collect(),
        _ => Value::Object(
            (0..rng.u8(..4))
                .map(|_| (text(rng), random_json(rng, depth - 1)))
                .collect(),
        ),
    }
}
