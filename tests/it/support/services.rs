//! `services.py`: GitHub's API and a Slack webhook, on loopback.

use serde_json::{Value, json};

use super::{Hosted, Watch};

pub struct Services {
    server: Hosted,
}

impl Services {
    pub const TOKEN: &str = "made-up-token";
    /// The last part of the webhook's URL.
    pub const WEBHOOK_SECRET: &str = "SECRET";

    pub fn start(watch: &Watch) -> Self {
        let state = json!({"token": Self::TOKEN});
        Self {
            server: Hosted::running("services.py", watch, "services", &state),
        }
    }

    /// Replaces the state that `services.py` describes. Issues and statuses stay.
    pub fn set(&self, watch: &Watch, mut state: Value) {
        state["token"] = json!(Self::TOKEN);
        watch.mock("services", &state);
    }

    pub fn api_url(&self) -> String {
        self.server.url("/api/v3")
    }

    pub fn webhook_url(&self) -> String {
        let path = format!("/services/T0/B0/{}", Self::WEBHOOK_SECRET);
        self.server.url(&path)
    }

    /// Each has `verb`, `path`, `query`, `headers`, `body` and `accepted`.
    pub fn requests(&self) -> Vec<Value> {
        self.server.requests()
    }

    /// The issues that were made, oldest first.
    pub fn issues(&self) -> Vec<Value> {
        self.accepted_posts("/issues")
    }

    /// The text of each message that was posted.
    pub fn messages(&self) -> Vec<String> {
        let posts = self.accepted_posts("/services/");
        let text_of = |post: &Value| post["text"].as_str().unwrap().to_owned();
        posts.iter().map(text_of).collect()
    }

    /// How many issues and how many messages there are.
    pub fn told(&self) -> (usize, usize) {
        (self.issues().len(), self.messages().len())
    }

    fn accepted_posts(&self, part_of_path: &str) -> Vec<Value> {
        let mut bodies = Vec::new();
        for request in self.requests() {
            let has_path = request["path"].as_str().unwrap().contains(part_of_path);
            if has_path && request["verb"] == "POST" && request["accepted"] == true {
                bodies.push(request["body"].clone());
            }
        }
        bodies
    }
}
