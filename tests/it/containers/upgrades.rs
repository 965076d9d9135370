//! Images in `diff` and `outdated`.

use serde_json::json;

use super::docker_run;
use super::registry::{ImageRegistry, TestImage};
use crate::support::{Watch, pick};

#[test]
fn tags_are_compared_and_pins_move_with_their_digests() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let image = TestImage::new("echo one");
    let old = registry.push(&image, "a:1.0.0");
    registry.push(&image, "a:1.0");
    image.write("/describe", "echo two");
    let new = registry.push(&image, "a:1.1.0");
    let name = registry.reference("a");

    let line = format!("diff oci:{name}:1.0.0 oci:{name}@1.1.0 --check-bump --format json");
    let summary = watch.ok(&line).json()["summaries"]["a"].take();
    let expected = json!(["1.0.0", "1.1.0", ["text"]]);
    assert_eq!(pick(&summary, "from_version version impacts"), expected);

    let pins = [
        ("tag", ":1.0.0".to_owned(), ":1.1.0".to_owned()),
        ("both", format!(":1.0.0@{old}"), format!(":1.1.0@{new}")),
        ("digest", format!("@{old}"), format!("@{new}")),
        ("current", format!("@{new}"), format!("@{new}")),
        ("moving", ":1.0".to_owned(), ":1.0".to_owned()),
    ];
    for (server, before, _) in &pins {
        watch.list(server, docker_run(&format!("{name}{before}")));
    }
    let result = watch.ok("outdated --write compatible --format json").json();
    assert_eq!(result["unpinned"]["moving"]["reason"], "range");
    assert_eq!(result["servers"]["current"]["written"], json!(null));
    let written = watch.json("servers.json");
    for (server, _, after) in &pins {
        assert_eq!(
            written["mcpServers"][server],
            docker_run(&format!("{name}{after}"))
        );
    }
}
