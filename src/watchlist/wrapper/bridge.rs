//! Reads a bridge, such as `mcp-remote URL`, as the endpoint that it connects to.

use std::collections::BTreeMap;

use super::invocation::Invocation;
use crate::watchlist::entry::{Endpoint, Target, Transport};
use crate::watchlist::launcher::{Launch, program_name, recognise};

/// The names of packages, programs and images, without a scope or a registry.
const BRIDGES: [&str; 5] = [
    "mcp-remote",
    "mcp-proxy",
    "supergateway",
    "fastmcp",
    ADAPTER,
];
/// It takes all of its settings from variables.
const ADAPTER: &str = "mcp-stdio-to-streamable-http-adapter";
/// Options whose value is a URL, but not the endpoint's.
const OTHER_URL_OPTIONS: [&str; 8] = [
    "--resource",
    "--token-url",
    "--token-endpoint",
    "--auth-success-url",
    "--client-metadata-url",
    "--baseUrl",
    "--cors",
    "--allow-origin",
];

/// `None` unless the command is a bridge that names an endpoint.
pub fn endpoint_of(invocation: &Invocation) -> Option<Target> {
    let (name, args) = bridge_and_arguments(&invocation.words)?;
    let mut bridge = Bridge {
        invocation,
        // Only PyPI's `mcp-proxy` assumes the older transport.
        transport: if name == "mcp-proxy" {
            Transport::Sse
        } else {
            Transport::Http
        },
        url: None,
        headers: BTreeMap::new(),
        has_header_file: false,
    };
    bridge.read_arguments(&args);
    match name.as_str() {
        "mcp-proxy" => bridge.read_variables("SSE_URL", "API_ACCESS_TOKEN"),
        ADAPTER => bridge.read_variables("URI", "BEARER_TOKEN"),
        "fastmcp" if args.first()? != "run" => return None,
        _ => {}
    }
    let url = bridge.url?;
    if bridge.has_header_file {
        let reason = "--header-file is never read; give each header with --header";
        return Some(Target::unusable_endpoint(reason));
    }
    Some(Target::Endpoint(Endpoint {
        transport: bridge.transport,
        url,
        headers: bridge.headers,
    }))
}

fn bridge_and_arguments(words: &[String]) -> Option<(String, Vec<String>)> {
    let (command, args) = words.split_first()?;
    let program = program_name(command);
    if let Ok(Launch::Package { spec, args, .. }) = recognise(command, args) {
        return Some((bridge_name(&spec.main.name)?, args));
    }
    if matches!(program.as_str(), "docker" | "podman" | "nerdctl" | "uv") {
        let position = (0..args.len()).find(|index| is_bridge_operand(args, *index))?;
        return Some((bridge_name(&args[position])?, args[position + 1..].to_vec()));
    }
    Some((bridge_name(&program)?, args.to_vec()))
}

/// In `--name mcp-proxy` and `--with fastmcp`, the word is not what runs.
fn is_bridge_operand(args: &[String], index: usize) -> bool {
    let previous = args[..index].last().map_or("", String::as_str);
    let is_option_value = matches!(previous, "--name" | "--with" | "--directory" | "--project");
    !is_option_value && bridge_name(&args[index]).is_some()
}

/// `supergateway` from `supercorp/supergateway:uvx` or `@scope/supergateway`.
fn bridge_name(text: &str) -> Option<String> {
    let last_part = text.rsplit('/').next()?;
    let name = last_part.split([':', '@']).next()?;
    BRIDGES.contains(&name).then(|| name.to_owned())
}

/// What has been read of a bridge's settings. The bridges' options do not clash, so one reader
/// serves them all. Those for signing in, logging and time-outs are passed over.
struct Bridge<'a> {
    invocation: &'a Invocation,
    transport: Transport,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    has_header_file: bool,
}

impl Bridge<'_> {
    fn read_arguments(&mut self, args: &[String]) {
        let mut words = Vec::new();
        for arg in args {
            match arg.split_once('=') {
                Some((option, value)) if option.starts_with("--") => words.extend([option, value]),
                _ => words.push(arg.as_str()),
            }
        }
        let mut words = words.into_iter();
        let mut previous = "";
        while let Some(word) = words.next() {
            if self.read_option(word, &mut words).is_none() && self.url.is_none() {
                self.read_operand(word, previous);
            }
            previous = word;
        }
    }

    /// `None` if the word is not an option that says where or how to connect.
    fn read_option<'w>(
        &mut self,
        option: &str,
        rest: &mut impl Iterator<Item = &'w str>,
    ) -> Option<()> {
        match option {
            "--header" => {
                let (name, value) = rest.next()?.split_once(':')?;
                self.add_header(name, value);
            }
            "-H" | "--headers" => self.add_header(rest.next()?, rest.next()?),
            "--oauth2Bearer" => self.add_bearer_token(rest.next()?),
            "--header-file" => self.has_header_file = true,
            "--transport" if rest.next()?.starts_with("sse") => self.transport = Transport::Sse,
            "--transport" => self.transport = Transport::Http,
            "--sse" | "--sse-url" => self.set_address(Transport::Sse, rest.next()?),
            "--streamableHttp" => self.set_address(Transport::Http, rest.next()?),
            _ => return None,
        }
        Some(())
    }

    fn read_operand(&mut self, word: &str, previous: &str) {
        let value = self.invocation.substitute(word, &[]);
        let is_url = value.starts_with("http://") || value.starts_with("https://");
        let is_first_reference = previous.is_empty() && value.starts_with("${");
        if (is_url && !OTHER_URL_OPTIONS.contains(&previous)) || is_first_reference {
            self.url = Some(value);
        }
    }

    fn read_variables(&mut self, url_variable: &str, token_variable: &str) {
        let env = &self.invocation.env;
        if self.url.is_none() {
            self.url = env.get(url_variable).cloned();
        }
        if let Some(token) = env.get(token_variable) {
            self.add_bearer_token(token);
        }
    }

    fn set_address(&mut self, transport: Transport, url: &str) {
        self.transport = transport;
        self.url = Some(self.invocation.substitute(url, &[]));
    }

    fn add_bearer_token(&mut self, token: &str) {
        self.add_header("Authorization", &format!("Bearer {token}"));
    }

    fn add_header(&mut self, name: &str, value: &str) {
        let value = self.invocation.substitute(value.trim(), &[]);
        self.headers.insert(name.trim().to_owned(), value);
    }
}
