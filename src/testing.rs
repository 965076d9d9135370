//! Helpers for unit tests.

use std::path::PathBuf;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::surface::{Kind, Surface};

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

/// Any JSON value, with at most `depth` levels of arrays and objects.
pub fn random_json(rng: &mut Rng, depth: usize) -> Value {
    // The first five choices are scalars.
    let choices = if depth == 0 { 5 } else { 8 };
    match rng.u8(..choices) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        // The shift gives integers of every size.
        2 => json!(rng.i64(..) >> rng.u8(..64)),
        3 => json!(rng.f64() * 100.0),
        4 => json!(random_text(rng)),
        5 => random_array(rng, depth - 1),
        _ => random_object(rng, depth - 1),
    }
}

fn random_array(rng: &mut Rng, depth: usize) -> Value {
    let mut items = Vec::new();
    for _ in 0..rng.u8(..4) {
        items.push(random_json(rng, depth));
    }
    Value::Array(items)
}

fn random_object(rng: &mut Rng, depth: usize) -> Value {
    let mut members = Map::new();
    for _ in 0..rng.u8(..4) {
        members.insert(random_text(rng), random_json(rng, depth));
    }
    Value::Object(members)
}

/// One of a few strings, which include schema keywords and characters that need escaping.
fn random_text(rng: &mut Rng) -> String {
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
    TEXTS[rng.usize(..TEXTS.len())].to_owned()
}
