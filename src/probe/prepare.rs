//! Gets a server ready, so that it can be listed as often as needed.

use std::collections::BTreeSet;

use super::Prober;
use super::container::{ContainerVariables, NotGranted, container_job};
use super::diagnose::{diagnose_endpoint, diagnose_program};
use super::job::JobBuilder;
use super::local::LocalProgram;
use super::plan::ProbePlan;
use super::project;
use crate::activity::Activity;
use crate::capture::{Failure, ProbeResult, Status};
use crate::mcp::web::EndpointClient;
use crate::mcp::{self, ConnectionSettings, EraHistory, Redactor, ServerListing};
use crate::package::{Image, Installed, OneOff, Resolution};
use crate::sandbox::{Job, Sandbox};
use crate::watchlist::launcher::{
    ContainerOptions, Launch, LaunchError, PackageSpec, own_platform, recognise,
    require_public_registry,
};
use crate::watchlist::{Endpoint, Entry, Program, Target, Transport};

pub enum PreparedServer<'a> {
    Program {
        job: Box<Job>,
        connection: ConnectionSettings,
        /// `None` for a local program.
        installed: Option<Box<Installed>>,
        /// `None` unless the program runs in a container image.
        not_granted: Option<NotGranted>,
    },
    Endpoint {
        site: Box<EndpointClient<'a>>,
        transport: Transport,
        connection: ConnectionSettings,
    },
}

impl PreparedServer<'_> {
    pub async fn list(&self, prober: &Prober) -> Result<ServerListing, Failure> {
        match self {
            Self::Program {
                job,
                connection,
                installed,
                not_granted,
            } => {
                let _permit = prober.start_gate.enter().await;
                let listed = mcp::list_program(&prober.sandbox, job, None, connection).await;
                let mut outcome = listed.map_err(|failure| {
                    diagnose_program(failure, connection, installed.as_deref(), job.network)
                });
                if let Some(not_granted) = not_granted {
                    not_granted.explain(&mut outcome);
                }
                outcome
            }
            Self::Endpoint {
                site,
                transport,
                connection,
            } => {
                let listed = mcp::list_endpoint(site, *transport, connection).await;
                listed.map_err(|failure| diagnose_endpoint(failure, connection))
            }
        }
    }
}

pub struct Preparation<'a, 'r> {
    pub prober: &'a Prober,
    pub entry: &'a Entry,
    pub plan: ProbePlan<'a>,
    /// The sandbox, package and runtime are recorded here, and stay even if a later step fails.
    pub result: &'r mut ProbeResult,
}

impl<'a> Preparation<'a, '_> {
    /// With `version`, that version of the package is installed in place of the entry's own.
    pub async fn prepare(
        &mut self,
        target: &Target,
        version: Option<&str>,
    ) -> Result<PreparedServer<'a>, Failure> {
        match target {
            Target::Program(program) => self.prepare_program(program, version).await,
            Target::Endpoint(endpoint) => self.prepare_endpoint(endpoint).await,
            Target::Unusable { reason, .. } => Err(Failure::new(Status::NotTestable, reason)),
        }
    }

    async fn prepare_endpoint(&self, endpoint: &Endpoint) -> Result<PreparedServer<'a>, Failure> {
        let connection = self.connection_settings(self.prober.secrets.clone());
        let web = &self.prober.web;
        let site = web
            .connect_to(endpoint, self.entry.from_registry, connection.timeout)
            .await?;
        Ok(PreparedServer::Endpoint {
            site: Box::new(site),
            transport: endpoint.transport,
            connection,
        })
    }

    async fn prepare_program(
        &mut self,
        program: &Program,
        version: Option<&str>,
    ) -> Result<PreparedServer<'a>, Failure> {
        let mut launch = recognise(&program.command, &program.args).map_err(not_testable)?;
        self.result.capture.sandbox = Some(self.prober.sandbox.kind());
        if let Launch::Package { spec, .. } = &mut launch
            && let Some(version) = version
        {
            *spec = spec.pinned(version).map_err(not_testable)?;
        }
        if let Launch::Package {
            spec,
            args,
            container: Some(options),
            ..
        } = launch
        {
            return self.prepare_container(program, spec, &options, &args).await;
        }
        let mut builder = self.start_job(program)?;
        let records_runtime = project::records_runtime(&launch);
        let launch = project::resolve(launch, &mut builder)?;

        let installed = match launch {
            Launch::Local { command, args } => {
                let mut program = LocalProgram {
                    builder: &mut builder,
                    interpreters: &self.prober.interpreters,
                };
                let runtime = program.set(&command, &args).await?;
                if records_runtime {
                    self.result.capture.runtime = runtime;
                }
                None
            }
            Launch::Package {
                mut spec,
                executable,
                args,
                ..
            } => {
                spec.file = self.entry.package_file.clone();
                let installed = self.install(&spec).await?;
                builder.set_package(&installed, executable.as_deref(), &args)?;
                Some(Box::new(installed))
            }
        };
        builder.finish();
        Ok(PreparedServer::Program {
            job: Box::new(builder.job),
            connection: self.connection_settings(builder.redactor),
            installed,
            not_granted: None,
        })
    }

    async fn prepare_container(
        &mut self,
        program: &Program,
        mut spec: PackageSpec,
        options: &ContainerOptions,
        args: &[String],
    ) -> Result<PreparedServer<'a>, Failure> {
        if matches!(self.prober.sandbox, Sandbox::None) {
            let detail = "an image runs only in the sandbox; remove --sandbox none";
            return Err(Failure::new(Status::NotTestable, detail));
        }
        let real_values = &self.prober.settings.variables;
        let variables = ContainerVariables::new(options, &program.env, real_values);
        self.result.capture.variables = variables.values.keys().cloned().collect();
        self.result.capture.passed.extend(variables.passed);
        self.result.capture.network = false;

        if self.entry.from_registry {
            require_public_registry(&mut spec);
        }
        let installed = self.install(&spec).await?;
        // An image brings its own runtime. What depends on this machine is the platform.
        self.result.capture.runtime = Some(own_platform());
        let image = Image::open(installed.files())?;
        let mut redactor = self.prober.secrets.clone();
        redactor.path(&image.root, "<image>");
        Ok(PreparedServer::Program {
            job: Box::new(container_job(image, options, args, variables.values)?),
            connection: self.connection_settings(redactor),
            installed: Some(Box::new(installed)),
            not_granted: Some(NotGranted::new(options, self.entry)),
        })
    }

    /// A job with the entry's environment, mounts and working folder, and no program yet.
    fn start_job(&self, program: &Program) -> Result<JobBuilder<'a>, Failure> {
        let prober = self.prober;
        let job = Job {
            env: program.env.clone(),
            network: self.entry.network,
            ..Job::default()
        };
        let mut builder = JobBuilder::new(
            job,
            prober.secrets.clone(),
            &prober.sandbox,
            &prober.off_limits,
            self.entry.workspace(),
        );
        for mount in &self.entry.mounts {
            let path = prober
                .settings
                .variables
                .expand(mount, &mut BTreeSet::new());
            builder.add_mount(&path)?;
        }
        if let Some(cwd) = &program.cwd {
            builder.set_cwd(cwd)?;
        }
        Ok(builder)
    }

    async fn install(&mut self, spec: &PackageSpec) -> Result<Installed, Failure> {
        let _activity = Activity::begin(format!("{} to install", self.plan.subject(self.entry)));
        let installer = self.prober.installer()?;
        let installed = match self.plan {
            ProbePlan::Past(past) => match installer.install_once(spec, past.install).await? {
                OneOff::Installed(installed) => installed,
                OneOff::Known(resolution) => {
                    self.record_resolution(&resolution);
                    return Err(Failure::new(Status::Skipped, "it resolves as before"));
                }
            },
            plan => {
                installer
                    .install(spec, plan.as_of(), plan.cache_priority())
                    .await?
            }
        };
        self.record_resolution(installed.resolution());
        self.result.capture.runtime = Some(installed.runtime.label());
        Ok(installed)
    }

    fn record_resolution(&mut self, resolution: &Resolution) {
        self.result.capture.package = Some(resolution.package.clone());
        self.result.capture.dependencies = Some(resolution.dependencies.digest());
        self.result.dependencies = Some(resolution.dependencies.clone());
    }

    fn connection_settings(&self, redactor: Redactor) -> ConnectionSettings {
        let settings = &self.prober.settings;
        let era = match self.plan {
            ProbePlan::Watch(last_seen) => EraHistory::of(last_seen),
            _ => EraHistory::default(),
        };
        ConnectionSettings {
            startup_timeout: self.entry.timeout.unwrap_or(settings.startup_timeout),
            timeout: self.entry.timeout.unwrap_or(settings.timeout),
            era,
            max_server_megabytes: settings.max_server_megabytes,
            memory: self.prober.memory.clone(),
            redactor,
        }
    }
}

fn not_testable(error: LaunchError) -> Failure {
    Failure::new(Status::NotTestable, error.to_string())
}
