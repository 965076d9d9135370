//! Why a command line cannot be run.

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LaunchError {
    #[error("of the `{0}` commands, only `{0} run IMAGE` is supported")]
    Container(String),
    #[error("the container is given no image")]
    NoImage,
    #[error("`{0}` is not an image's name, such as ghcr.io/acme/notes:1.2")]
    InvalidImage(String),
    #[error("its image is one that you built or pulled; name one in a registry")]
    LocalImage,
    #[error("it asks for the platform `{0}`, which this machine cannot run")]
    OtherPlatform(String),
    #[error("the launcher option `{0}` is not supported; remove it")]
    UnknownOption(String),
    #[error(
        "`{0}` is not a registry package; git, URL and folder sources run code as they install"
    )]
    NotInRegistry(String),
    #[error("the launcher is given no package")]
    NoPackage,
}
