//! The canonical form of RFC 8785, which is what digests are computed from.

use serde_json::Value;

/// A double holds every integer up to this one exactly.
pub const MAX_EXACT_INTEGER: u64 = 1 << 53;

pub fn canonical(value: &Value) -> String {
    // `serde_json` writes most values exactly as RFC 8785 does, and several times faster.
    if is_written_canonically(value) {
        return value.to_string();
    }
    serde_jcs::to_string(value).expect("a Value has string keys and finite numbers")
}

/// The two differ only in how they write fractions and wide integers, and sort unusual keys.
fn is_written_canonically(value: &Value) -> bool {
    match value {
        Value::Number(number) => number
            .as_i64()
            .is_some_and(|whole| whole.unsigned_abs() <= MAX_EXACT_INTEGER),
        Value::Array(items) => items.iter().all(is_written_canonically),
        Value::Object(members) => members
            .iter()
            .all(|(key, member)| is_plain_key(key) && is_written_canonically(member)),
        _ => true,
    }
}

fn is_plain_key(key: &str) -> bool {
    key.bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::random_json;

    #[test]
    fn the_quick_form_is_that_of_rfc_8785() {
        let limit = MAX_EXACT_INTEGER as i64;
        let mut values = vec![
            json!({"b": [1, -2, null], "a b": true, "a": {"z": "\u{7f}\u{1}\n\"é\u{2028}😀"}}),
            json!({"b": 1, "a-": 2, "a": 3, "a!": 4, "A": "\u{7f}\u{1}\n\"é\u{2028}😀"}),
            json!({"n": [1.0, 1e21, u64::MAX]}),
            json!([limit, -limit, limit - 1]),
            json!([limit + 1]),
            json!({"😀": 1, "\u{fb33}": 2}),
        ];
        let mut rng = fastrand::Rng::with_seed(8785);
        values.extend((0..2_000).map(|_| random_json(&mut rng, 3)));
        for value in values {
            assert_eq!(canonical(&value), serde_jcs::to_string(&value).unwrap());
        }
    }
}
