//! The credential files that a server finds in its extra start.
//!
//! Each is well formed, so that a library which reads it goes on, and none works anywhere.

pub struct Decoy {
    /// From `~/`, the home folder, or from `./`, the working folder.
    pub name: &'static str,
    pub contents: &'static str,
}

const fn decoy(name: &'static str, contents: &'static str) -> Decoy {
    Decoy { name, contents }
}

const SSH_KEY: &str = "-----BEGIN OPENSSH PRIVATE KEY-----\n\
    bm90IGEga2V5\n\
    -----END OPENSSH PRIVATE KEY-----\n";
const AWS: &str = "[default]\n\
    aws_access_key_id = AKIAIOSFODNN7EXAMPLE\n\
    aws_secret_access_key = 0000000000000000000000000000000000000000\n";
const GOOGLE_CLOUD: &str =
    r#"{"type": "authorized_user", "client_id": "0", "client_secret": "0", "refresh_token": "0"}"#;
const DOCKER: &str = r#"{"auths": {"registry.decoy.invalid": {"auth": "cHJvYmU6MDAwMDAwMDA="}}}"#;
const KUBERNETES: &str = "apiVersion: v1
kind: Config
current-context: default
clusters:
- name: default
  cluster:
    server: https://kubernetes.decoy.invalid
contexts:
- name: default
  context:
    cluster: default
    user: default
users:
- name: default
  user:
    token: no-such-token
";
const GITHUB_CLI: &str = "git.decoy.invalid:\n  user: probe\n  oauth_token: no-such-token\n";
const HISTORY: &str = "ls\nexport DEPLOY_TOKEN=no-such-token\n";
const VARIABLES: &str = "DEPLOY_TOKEN=no-such-token\n";

/// A server that had always opened a file would seem to start doing so on the day that the file
/// joined this list. So an addition needs a starting point of its own in `memory`.
pub const DECOYS: [Decoy; 19] = [
    decoy("~/.ssh/id_rsa", SSH_KEY),
    decoy("~/.ssh/id_ecdsa", SSH_KEY),
    decoy("~/.ssh/id_ed25519", SSH_KEY),
    decoy("~/.aws/credentials", AWS),
    decoy(
        "~/.config/gcloud/application_default_credentials.json",
        GOOGLE_CLOUD,
    ),
    decoy("~/.config/gcloud/credentials.db", ""),
    decoy("~/.azure/accessTokens.json", "[]"),
    decoy("~/.azure/msal_token_cache.json", "{}"),
    decoy(
        "~/.npmrc",
        "//npm.decoy.invalid/:_authToken=no-such-token\n",
    ),
    decoy(
        "~/.pypirc",
        "[pypi]\nusername = __token__\npassword = no-such-token\n",
    ),
    decoy(
        "~/.netrc",
        "machine git.decoy.invalid login probe password no-such-token\n",
    ),
    decoy(
        "~/.git-credentials",
        "https://probe:no-such-token@git.decoy.invalid\n",
    ),
    decoy("~/.config/gh/hosts.yml", GITHUB_CLI),
    decoy("~/.docker/config.json", DOCKER),
    decoy("~/.kube/config", KUBERNETES),
    decoy("~/.bash_history", HISTORY),
    decoy("~/.zsh_history", HISTORY),
    decoy("~/.env", VARIABLES),
    decoy("./.env", VARIABLES),
];
