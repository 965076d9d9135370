//! What both releases of the SDK serve, read into each one's own types.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn surface() -> Value {
    serde_json::from_str(include_str!("../../surface.json")).unwrap()
}

pub fn part<T: DeserializeOwned>(key: &str) -> T {
    serde_json::from_value(surface()[key].take()).unwrap()
}

/// One tool a page.
pub fn tools<T: DeserializeOwned>(cursor: Option<String>) -> T {
    let tools: Vec<Value> = part("tools");
    let page: usize = cursor.map_or(0, |cursor| cursor.parse().unwrap());
    let next = (page + 1 < tools.len()).then(|| (page + 1).to_string());
    serde_json::from_value(json!({"tools": [tools[page]], "nextCursor": next})).unwrap()
}

pub fn transport() -> String {
    std::env::args().nth(1).expect("name a transport")
}
