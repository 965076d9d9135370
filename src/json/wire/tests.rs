use serde_json::{Value, json};

use super::{MAX_DEPTH, WireError, parse};
use crate::json::pretty;
use crate::testing::random_json;

#[test]
fn what_strict_json_cannot_hold_is_kept() {
    let cases: [(&[u8], Value); 7] = [
        (br#""a\ud83d b""#, json!("a\u{fdd0}ud83d b")),
        (br#""\ud83e\udd80\ufdd0""#, json!("🦀\u{fdd0}ufdd0")),
        (b"\"\xff\"", json!("\u{fdd0}xff")),
        (b"[1e999,NaN]", json!(["\u{fdd0}n1e999", "\u{fdd0}nNaN"])),
        (
            b"100000000000000000001",
            json!("\u{fdd0}n100000000000000000001"),
        ),
        (
            b"[18446744073709551615,100000000000000000000,-0]",
            json!([u64::MAX, 1e20, 0]),
        ),
        (
            br#"{"a":1,"a":2,"a":3}"#,
            json!({"a": 3, "a\u{fdd0}r1": 1, "a\u{fdd0}r2": 2}),
        ),
    ];
    for (served, kept) in cases {
        assert_eq!(parse(served), Ok(kept));
    }
}

#[test]
fn broken_json_is_refused() {
    let broken = [
        "",
        "[1,]",
        "{,}",
        r#"{"a":1,}"#,
        "[1 2]",
        r#""\u12""#,
        r#""\"#,
        "1 1",
        "-",
        "inf",
        "[",
        "+1",
    ];
    for text in broken {
        let result = parse(text.as_bytes());
        assert!(matches!(result, Err(WireError::Syntax(_))), "{text}");
    }
}

#[test]
fn depth_is_limited() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(parse(nested(MAX_DEPTH).as_bytes()).is_ok());
    assert_eq!(
        parse(nested(MAX_DEPTH + 1).as_bytes()),
        Err(WireError::TooDeep)
    );
}

#[test]
fn memory_is_limited() {
    let many_objects = format!("[{}{{}}]", "{},".repeat(400_000));
    assert_eq!(
        parse(many_objects.as_bytes()),
        Err(WireError::TooManyValues)
    );
}

#[test]
fn agrees_with_serde_json_and_survives_damage() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let value = random_json(&mut rng, 4);
        let mut bytes = pretty(&value).into_bytes();
        assert_eq!(parse(&bytes).as_ref(), Ok(&value));

        // Whatever is accepted must be storable as strict JSON.
        let damaged_index = rng.usize(..bytes.len());
        bytes[damaged_index] = rng.u8(..);
        if let Ok(damaged) = parse(&bytes) {
            let stored: Value = serde_json::from_str(&pretty(&damaged)).unwrap();
            assert_eq!(stored, damaged);
        }
    }
}
