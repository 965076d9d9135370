//! A real registry server on loopback, and images that umoci builds and skopeo pushes to it.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::support::{Hosted, Ran, Watch};

const BUSYBOX_PROGRAMS: &str = "sh sed tr cat ls id touch find grep";

pub struct ImageRegistry {
    server: Child,
    folder: TempDir,
    /// `127.0.0.1:PORT`.
    pub host: String,
}

impl ImageRegistry {
    pub fn start() -> Self {
        Self::with_settings(json!({}))
    }

    /// Also returns its token service.
    pub fn with_tokens(watch: &Watch) -> (Self, Hosted) {
        let certificate = watch.root.path().join("tokens.pem");
        let state = json!({"certificate": certificate});
        let tokens = Hosted::running("tokens.py", watch, "tokens", &state);
        let registry = Self::with_settings(json!({"auth": {"token": {
            "realm": tokens.url("/token"),
            "service": "registry",
            "issuer": "tests",
            "rootcertbundle": certificate,
        }}}));
        (registry, tokens)
    }

    pub fn with_settings(mut settings: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        settings["version"] = json!(0.1);
        settings["storage"]["filesystem"]["rootdirectory"] = json!(folder.path());
        settings["http"]["addr"] = json!("127.0.0.1:0");
        let config = folder.path().join("config.yml");
        fs::write(&config, settings.to_string()).unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        let server = Command::new("docker-registry")
            .arg("serve")
            .arg(config)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .expect("docker-registry is not installed; run ./test");
        let mut registry = Self {
            server,
            folder,
            host: String::new(),
        };
        registry.host = registry.wait_for_host();
        registry
    }

    fn wait_for_host(&self) -> String {
        for _ in 0..1200 {
            if let Some((_, rest)) = self.log().split_once("listening on ")
                && let Some((host, _)) = rest.split_once(['"', ','])
            {
                return host.to_owned();
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        panic!("the registry did not start: {}", self.log());
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    pub fn reference(&self, name: &str) -> String {
        format!("{}/{name}", self.host)
    }

    /// Returns the digest of what was pushed. `name` may have a tag.
    pub fn push(&self, image: &TestImage, name: &str) -> String {
        self.push_with(image, name, "")
    }

    pub fn push_with(&self, image: &TestImage, name: &str, options: &str) -> String {
        let digest_file = self.folder.path().join("digest");
        let mut command = Command::new("skopeo");
        command
            .args(["copy", "--insecure-policy", "--dest-tls-verify=false"])
            .args(options.split_whitespace())
            .arg("--digestfile")
            .arg(&digest_file)
            .arg(format!("oci:{}", image.name()))
            .arg(format!("docker://{}", self.reference(name)))
            .env("XDG_DATA_HOME", self.folder.path());
        Ran::of(&mut command).exited(0);
        fs::read_to_string(digest_file).unwrap()
    }

    /// Tags an index of pushed images, each given by its digest and its platform.
    pub fn push_index(&self, name: &str, images: &[(&str, &str)]) -> String {
        let mut manifests = Vec::new();
        for (digest, platform) in images {
            let (system, processor) = platform.split_once('/').unwrap();
            manifests.push(json!({
                "mediaType": "application/vnd.oci.image.manifest.v1+json",
                "digest": digest,
                "size": self.blob_file(digest).metadata().unwrap().len(),
                "platform": {"os": system, "architecture": processor},
            }));
        }
        let media_type = "application/vnd.oci.image.index.v1+json";
        let index = json!({"schemaVersion": 2, "mediaType": media_type, "manifests": manifests});
        let (repository, tag) = name.split_once(':').unwrap();
        let mut command = Command::new("curl");
        command
            .args(["--fail", "--noproxy", "*", "--request", "PUT"])
            .args(["--header", &format!("Content-Type: {media_type}")])
            .args(["--data-binary", &index.to_string()])
            .arg(format!(
                "http://{}/v2/{repository}/manifests/{tag}",
                self.host
            ));
        Ran::of(&mut command).exited(0);
        format!("sha256:{}", hex::encode(Sha256::digest(index.to_string())))
    }

    /// Where the server keeps a manifest, a config or a layer.
    pub fn blob_file(&self, digest: &str) -> PathBuf {
        let hex = digest.strip_prefix("sha256:").unwrap();
        let path = format!("docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]);
        self.folder.path().join(path)
    }
}

impl Drop for ImageRegistry {
    fn drop(&mut self) {
        if self.server.kill().is_ok() {
            let _ = self.server.wait();
        }
    }
}

/// BusyBox and `server.sh`, which is the entry point.
pub struct TestImage {
    folder: TempDir,
}

impl TestImage {
    /// What the shell script `describe` prints becomes the description of the server's tool.
    pub fn new(describe: &str) -> Self {
        let image = Self {
            folder: tempfile::tempdir().unwrap(),
        };
        let bin = image.folder.path().join("bin");
        fs::create_dir(&bin).unwrap();
        fs::copy(which::which("busybox").unwrap(), bin.join("busybox")).unwrap();
        for program in BUSYBOX_PROGRAMS.split(' ') {
            symlink("/bin/busybox", bin.join(program)).unwrap();
        }
        fs::write(bin.join("server"), include_str!("server.sh")).unwrap();
        fs::set_permissions(bin.join("server"), fs::Permissions::from_mode(0o755)).unwrap();

        image.run_umoci(&["init", "--layout", "layout"]);
        image.umoci("new", "");
        image.umoci("insert", "--rootless bin /bin");
        image.configure("--config.entrypoint server");
        image.write("/describe", describe);
        image
    }

    fn name(&self) -> String {
        format!("{}/layout:image", self.folder.path().display())
    }

    fn run_umoci(&self, args: &[&str]) {
        let mut command = Command::new("umoci");
        Ran::of(command.args(args).current_dir(self.folder.path())).exited(0);
    }

    pub fn umoci(&self, subcommand: &str, options: &str) {
        let mut args: Vec<&str> = subcommand.split(' ').collect();
        args.extend(["--image", "layout:image"]);
        args.extend(options.split_whitespace());
        self.run_umoci(&args);
    }

    pub fn configure(&self, options: &str) {
        self.umoci("config", options);
    }

    /// Adds a layer with one file.
    pub fn write(&self, path: &str, text: &str) {
        fs::write(self.folder.path().join("file"), text).unwrap();
        self.umoci("insert", &format!("--rootless file {path}"));
    }

    /// Adds a layer that is this archive, whatever it holds.
    pub fn add_layer(&self, archive: &[u8]) {
        fs::write(self.folder.path().join("layer.tar"), archive).unwrap();
        self.umoci("raw add-layer", "layer.tar");
    }
}
