//! Why an image cannot be pulled, and the status that each reason has.

use std::io;

use crate::capture::{Failure, Status};
use crate::watchlist::launcher::own_platform;

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("its image's name holds a variable without a value; write the name out")]
    UnfilledName,
    #[error("its registry cannot be reached: {0}")]
    Unreachable(String),
    #[error("its registry answered HTTP {0}; try again later")]
    Busy(u16),
    #[error("its registry answered HTTP {0}")]
    Unexpected(u16),
    #[error("its registry does not have this image or tag")]
    NotFound,
    #[error(
        "its registry does not have this image, or gives it only after a sign-in; \
         driftlog pulls anonymously, and does not see images that you built"
    )]
    Denied,
    #[error("its registry has no version tag, such as 1.2.3, whose image has a date")]
    NoVersionTags,
    #[error("its registry has a private address, which an entry from an MCP registry may not use")]
    PrivateRegistry,
    #[error("its registry pointed to a private or plain HTTP address, which is not followed")]
    UnsafeAddress,
    #[error("its registry sent {0}")]
    BadReply(&'static str),
    #[error("its registry sent a manifest or a config that is not valid")]
    Malformed(#[from] serde_json::Error),
    #[error("its registry sent {0} that does not match its digest")]
    WrongDigest(&'static str),
    #[error("it uses a digest other than SHA-256, which is not supported")]
    UnknownDigest,
    #[error("it is not a container image, or its layers are of an unknown kind")]
    NotAnImage,
    #[error("it has no image for {}", own_platform())]
    OtherPlatform,
    #[error("a layer of its image is not a valid archive")]
    BrokenLayer,
    #[error("a layer of its image has the path `{0}`, which leads out of the image")]
    EscapingPath(String),
    #[error("a layer of its image has the link `{0}`, which leads to no file of the image")]
    BrokenLink(String),
    #[error("its image is larger than {} GB", .0 >> 30)]
    TooManyBytes(u64),
    #[error("its image has more than {0} {1}")]
    TooMany(u64, &'static str),
    #[error("its registry sent a manifest, a config or a list of more than {} MB", .0 >> 20)]
    DocumentTooLarge(usize),
    #[error("its image was not pulled and unpacked within the time for an install")]
    TooSlow,
    #[error("its image cannot be written to the package cache: {}", .0.kind())]
    Cache(#[from] io::Error),
}

impl From<ImageError> for Failure {
    fn from(error: ImageError) -> Self {
        let detail = error.to_string();
        let status = match error {
            ImageError::Unreachable(_) | ImageError::Busy(_) => {
                return Failure::transient(Status::Unreachable, detail);
            }
            ImageError::NotFound | ImageError::Denied | ImageError::NoVersionTags => {
                Status::PackageMissing
            }
            ImageError::UnfilledName | ImageError::PrivateRegistry | ImageError::OtherPlatform => {
                Status::NotTestable
            }
            ImageError::TooManyBytes(_)
            | ImageError::TooMany(..)
            | ImageError::DocumentTooLarge(_) => Status::TooLarge,
            _ => Status::InstallFailed,
        };
        Failure::new(status, detail)
    }
}
