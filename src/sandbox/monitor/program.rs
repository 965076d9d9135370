//! The monitor's own process: `driftlog --as-monitor FOLDER DECOYS COMMAND…`.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitCode, ExitStatus};

use tokio::net::unix::pipe::Receiver;
use tokio::process::Command;

use super::files::DecoyWatch;
use super::network::NetworkWatch;
use super::report::ReportWriter;
use crate::startup::{StartupKind, TOO_MANY};

/// It is no part of the command line that people use.
pub const MONITOR_OPTION: &str = "--as-monitor";

/// Runs the command with this process's own pipes, and exits as it does.
pub fn run_monitor(args: &[OsString]) -> io::Result<ExitCode> {
    let [folder, decoys, program, args @ ..] = args else {
        return Err(io::Error::other("only driftlog itself starts a monitor"));
    };
    let decoys = decoys.to_string_lossy();
    let decoys: Vec<&str> = decoys.split(',').collect();
    let mut command = Command::new(program);
    command.args(args).env_clear();

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let status = runtime.block_on(watch(Path::new(folder), &decoys, command))?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

async fn watch(folder: &Path, decoys: &[&str], mut command: Command) -> io::Result<ExitStatus> {
    let mut report = ReportWriter::open(folder)?;
    let files = DecoyWatch::start(folder, decoys).ok();
    let network = NetworkWatch::start().ok();
    report.watching(StartupKind::File, files.is_some())?;
    report.watching(StartupKind::Host, network.is_some())?;

    let mut child = command.spawn()?;
    loop {
        let exit = tokio::select! {
            status = child.wait() => Some(status?),
            () = has_news(files.as_ref().map(|watch| &watch.events)) => None,
            () = has_news(network.as_ref().map(|watch| &watch.packets)) => None,
        };
        for name in files.iter().flat_map(DecoyWatch::take_opened) {
            report.file(name)?;
        }
        if let Some(network) = &network {
            report_burst(network, &mut report)?;
        }
        if let Some(status) = exit {
            return Ok(status);
        }
    }
}

fn report_burst(network: &NetworkWatch, report: &mut ReportWriter) -> io::Result<()> {
    let burst = network.take_burst();
    for host in &burst.hosts {
        report.host(host)?;
    }
    if burst.may_have_overflowed {
        report.host(TOO_MANY)?;
    }
    Ok(())
}

/// Returns when more has arrived since it last returned, which is never without a source. Tokio's
/// end of a pipe can wait on any descriptor.
async fn has_news(source: Option<&Receiver>) {
    if let Some(source) = source
        && source.readable().await.is_ok()
    {
        // This tells Tokio to wait again. The caller then reads all that there is.
        let _ = source.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
        return;
    }
    std::future::pending().await
}
