//! Why a command line cannot be run.

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LaunchError {
    #[error(
        "`{0}` starts a container, which driftlog does not run; use the server's npm or PyPI package"
    )]
    Container(String),
    #[error("the launcher option `{0}` is not supported; remove it")]
    UnknownOption(String),
    #[error(
        "`{0}` is not a registry package; git, URL and folder sources run code as they install"
    )]
    NotInRegistry(String),
    #[error("the launcher is given no package")]
    NoPackage,
}
