//! Reads a `docker run` command line: its options, the image, and the server's arguments.
//!
//! Options are allowed by name. An unknown one may or may not take a value, so the image could not
//! be told from it.

use std::collections::{BTreeMap, BTreeSet};

use super::Launch;
use super::error::LaunchError;
use super::image::{image_spec, own_platform};

pub(super) const CONTAINER_PROGRAMS: [&str; 3] = ["docker", "podman", "nerdctl"];

/// Options without a value that change nothing for one unattended listing.
const IGNORED_FLAGS: &str = "-i --interactive -t --tty -d --detach -q --quiet --rm --rmi --init \
    --read-only --read-only-tmpfs --replace --sig-proxy --no-healthcheck --oom-kill-disable \
    --disable-content-trust --tls-verify --no-hosts";
/// Like [`IGNORED_FLAGS`], but each takes a value.
const IGNORED_OPTIONS: &str = "-a --attach --name -l --label --annotation -h --hostname \
    --domainname -m --memory --memory-swap --memory-reservation --memory-swappiness -c \
    --cpu-shares --cpus --cpu-period --cpu-quota --cpuset-cpus --cpuset-mems --pids-limit --ulimit \
    --shm-size --oom-score-adj --cap-drop --restart --stop-signal --stop-timeout --log-driver \
    --log-opt --log-level --expose --detach-keys --cidfile --health-cmd --health-interval \
    --health-retries --health-start-period --health-timeout --storage-opt";
/// Options without a value that ask for more than the sandbox gives.
const REFUSED_FLAGS: &str = "--privileged -P --publish-all --env-host --use-api-socket";
/// Like [`REFUSED_FLAGS`], but each takes a value.
const REFUSED_OPTIONS: &str = "-v --volume --volumes-from --volume-driver --mount --tmpfs \
    --env-file --label-file --secret --network --net --network-alias --link --add-host --dns \
    --dns-search --dns-option --ip --ip6 --mac-address -p --publish --pod --cap-add --security-opt \
    --sysctl --device --device-cgroup-rule --gpus --runtime -u --user --group-add --userns --pid \
    --ipc --uts --cgroupns --cgroup-parent";
/// Options before `run` that choose the engine. Each takes a value.
const ENGINE_OPTIONS: &str = "-c --context -H --host --config -l --log-level --connection --url";

/// What a command line says about the container, apart from its image and arguments.
#[derive(Debug, Default, PartialEq)]
pub struct ContainerOptions {
    /// `None` for `-e NAME`, which takes its value from the entry's `env`.
    pub variables: BTreeMap<String, Option<String>>,
    /// Empty for `--entrypoint ""`, which removes the image's.
    pub entrypoint: Option<Vec<String>>,
    pub working_folder: Option<String>,
    /// The options that ask for a volume, a privilege, a device or the network.
    pub not_granted: BTreeSet<String>,
}

/// `words` are those that follow `program`.
pub(super) fn read(program: &str, words: &[String]) -> Result<Launch, LaunchError> {
    let Some(words) = words_after_run(words) else {
        return Err(LaunchError::Container(program.to_owned()));
    };
    let mut options = ContainerOptions::default();
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if word == "--" {
            continue;
        }
        if word.starts_with("--") {
            options.read_long(word, &mut words)?;
        } else if let Some(letters) = word.strip_prefix('-') {
            options.read_short(letters, &mut words)?;
        } else {
            return Ok(Launch::Package {
                spec: image_spec(word)?,
                executable: None,
                args: words.map(str::to_owned).collect(),
                container: Some(Box::new(options)),
            });
        }
    }
    Err(LaunchError::NoImage)
}

/// Adds `-e NAME` to the arguments of a container's command, which passes on no variable without it.
/// Any other arguments, and those that name the variable already, are left as they are.
pub fn forward_variable(command: &str, args: &mut Vec<String>, name: &str) {
    let Ok(Launch::Package {
        container: Some(options),
        ..
    }) = read(command, args)
    else {
        return;
    };
    let is_container = CONTAINER_PROGRAMS
        .iter()
        .any(|program| command.ends_with(program));
    if is_container
        && !options.variables.contains_key(name)
        && let Some(rest) = words_after_run(args)
    {
        let index = args.len() - rest.len();
        args.splice(index..index, ["-e".to_owned(), name.to_owned()]);
    }
}

/// `None` for any other subcommand, such as `exec` or `compose`.
fn words_after_run(mut words: &[String]) -> Option<&[String]> {
    loop {
        let (word, rest) = words.split_first()?;
        words = match word.as_str() {
            "run" => return Some(rest),
            "container" => rest,
            option if lists(ENGINE_OPTIONS, option) => rest.get(1..)?,
            option if option.starts_with('-') => rest,
            _ => return None,
        };
    }
}

impl ContainerOptions {
    /// `--rm`, `--rm=true`, `--env NAME` or `--env=NAME`.
    fn read_long<'a>(
        &mut self,
        word: &'a str,
        following: &mut impl Iterator<Item = &'a str>,
    ) -> Result<(), LaunchError> {
        let (option, attached_value) = match word.split_once('=') {
            Some((option, value)) => (option, Some(value)),
            None => (word, None),
        };
        if is_flag(option) {
            self.add_flag(option);
            return Ok(());
        }
        self.add_option(option, attached_value.or_else(|| following.next()))
    }

    /// The letters of `-it`, `-ie NAME`, `-eNAME` or `-e=NAME`.
    fn read_short<'a>(
        &mut self,
        letters: &'a str,
        following: &mut impl Iterator<Item = &'a str>,
    ) -> Result<(), LaunchError> {
        for (index, letter) in letters.char_indices() {
            let option = format!("-{letter}");
            let rest = &letters[index + letter.len_utf8()..];
            if !is_flag(&option) {
                let value = match rest {
                    "" => following.next(),
                    _ => Some(rest.strip_prefix('=').unwrap_or(rest)),
                };
                return self.add_option(&option, value);
            }
            self.add_flag(&option);
            if rest.starts_with('=') {
                break;
            }
        }
        Ok(())
    }

    fn add_flag(&mut self, flag: &str) {
        if lists(REFUSED_FLAGS, flag) {
            self.not_granted.insert(flag.to_owned());
        }
    }

    fn add_option(&mut self, option: &str, value: Option<&str>) -> Result<(), LaunchError> {
        let value = value.ok_or(LaunchError::NoImage)?;
        match option {
            "-e" | "--env" => self.add_variable(value),
            "--entrypoint" => self.entrypoint = Some(entrypoint_words(value)),
            "-w" | "--workdir" => self.working_folder = Some(value.to_owned()),
            "--platform" => check_platform(value)?,
            "--pull" if value == "never" => return Err(LaunchError::LocalImage),
            "--pull" => {}
            // These ask for what the sandbox does anyway.
            "--network" | "--net" if value == "none" => {}
            "--security-opt" if value.starts_with("no-new-privileges") => {}
            _ if lists(IGNORED_OPTIONS, option) => {}
            _ if lists(REFUSED_OPTIONS, option) => {
                self.not_granted.insert(option.to_owned());
            }
            _ => return Err(LaunchError::UnknownOption(option.to_owned())),
        }
        Ok(())
    }

    /// `NAME` or `NAME=VALUE`. Docker too drops spaces before the name.
    fn add_variable(&mut self, text: &str) {
        let text = text.trim_start();
        let (name, value) = match text.split_once('=') {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (text, None),
        };
        self.variables.insert(name.to_owned(), value);
    }
}

/// One program, or Podman's JSON list of words.
fn entrypoint_words(value: &str) -> Vec<String> {
    if value.is_empty() {
        return Vec::new();
    }
    serde_json::from_str(value).unwrap_or_else(|_| vec![value.to_owned()])
}

/// Takes `amd64`, `linux/amd64`, `linux/x86_64` and `linux/amd64/v2` alike.
fn check_platform(platform: &str) -> Result<(), LaunchError> {
    let without_system = platform.strip_prefix("linux/").unwrap_or(platform);
    let processor = without_system.split('/').next().unwrap_or_default();
    let is_own = platform == "linux"
        || processor == std::env::consts::ARCH
        || format!("linux/{processor}") == own_platform();
    if is_own {
        Ok(())
    } else {
        Err(LaunchError::OtherPlatform(platform.to_owned()))
    }
}

fn is_flag(option: &str) -> bool {
    lists(IGNORED_FLAGS, option) || lists(REFUSED_FLAGS, option)
}

fn lists(options: &str, option: &str) -> bool {
    options.split_whitespace().any(|listed| listed == option)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(line: &str) -> Result<Launch, LaunchError> {
        read("docker", &shlex::split(line).unwrap())
    }

    fn options(line: &str) -> ContainerOptions {
        let Ok(Launch::Package {
            spec,
            args,
            container,
            ..
        }) = launch(&format!("{line} a/b -e stdio"))
        else {
            panic!("{line} is not read");
        };
        assert_eq!(spec.main.name, "docker.io/a/b", "{line}");
        assert_eq!(args, ["-e", "stdio"], "{line}");
        *container.unwrap()
    }

    #[test]
    fn every_spelling_of_an_option_has_one_meaning() {
        let expected = options("run -e A=b=c");
        assert_eq!(expected.variables["A"].as_deref(), Some("b=c"));
        for line in [
            "run -i --rm --env A=b=c",
            "run --rm=true --env=A=b=c --",
            "run -iteA=b=c --network none",
            "run -i=true -e=A=b=c --pull always",
            "container run -ie A=b=c --name run",
            "--context run -D run -e A -e A=b=c",
        ] {
            assert_eq!(options(line), expected, "{line}");
        }
        let own = format!("run --platform {}", own_platform());
        assert_eq!(options(&own), ContainerOptions::default());
    }

    #[test]
    fn what_reaches_outside_is_noted_without_its_value() {
        let line =
            "run -v/a:/b --mount type=bind,src=/a --privileged --net=host -iP --env-file .env";
        assert_eq!(
            Vec::from_iter(options(line).not_granted),
            ["--env-file", "--mount", "--net", "--privileged", "-P", "-v"]
        );
    }

    #[test]
    fn a_variable_is_forwarded_once_and_only_to_a_container() {
        let cases = [
            ("docker", "run -i a/b -e A", "run -e A -i a/b -e A"),
            ("/bin/podman", "run -e A=1 a/b", "run -e A=1 a/b"),
            ("uv", "run server", "run server"),
        ];
        for (command, before, after) in cases {
            let mut args = shlex::split(before).unwrap();
            forward_variable(command, &mut args, "A");
            assert_eq!(args.join(" "), after);
        }
    }

    #[test]
    fn what_cannot_be_run_says_why() {
        let cases = [
            ("exec -i a", LaunchError::Container("docker".into())),
            ("compose run a", LaunchError::Container("docker".into())),
            ("run -i", LaunchError::NoImage),
            ("run -e", LaunchError::NoImage),
            ("run --new a b", LaunchError::UnknownOption("--new".into())),
            ("run -ié a b", LaunchError::UnknownOption("-é".into())),
            ("run --pull=never a", LaunchError::LocalImage),
            (
                "run --platform windows/amd64 a",
                LaunchError::OtherPlatform("windows/amd64".into()),
            ),
        ];
        for (line, error) in cases {
            assert_eq!(launch(line), Err(error), "{line}");
        }
    }
}
