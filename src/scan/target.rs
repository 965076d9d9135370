//! What an entry's target points to.

use crate::watchlist::Target;
use crate::watchlist::launcher::{Ecosystem, Launch, recognise};

/// A package's server, whatever its version and arguments.
#[derive(PartialEq)]
struct PackagedServer {
    ecosystem: Ecosystem,
    package: String,
    executable: Option<String>,
}

/// `None` unless the target is a program that driftlog can run.
pub fn launch_of(target: &Target) -> Option<Launch> {
    let Target::Program(program) = target.unwrapped() else {
        return None;
    };
    recognise(&program.command, &program.args).ok()
}

/// Whether both are the same package or address, whatever their versions and settings.
pub fn is_same_server(a: &Target, b: &Target) -> bool {
    let a = &a.unwrapped();
    let b = &b.unwrapped();
    if let (Target::Endpoint(a), Target::Endpoint(b)) = (a, b) {
        return a.url.trim_end_matches('/') == b.url.trim_end_matches('/');
    }
    match (packaged_server(a), packaged_server(b)) {
        (Some(a), Some(b)) => a == b,
        _ => a == b,
    }
}

fn packaged_server(target: &Target) -> Option<PackagedServer> {
    match launch_of(target)? {
        Launch::Package {
            spec, executable, ..
        } => Some(PackagedServer {
            ecosystem: spec.ecosystem,
            package: spec.main.name,
            executable,
        }),
        Launch::Local { .. } => None,
    }
}
