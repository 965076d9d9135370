//! The kinds of thing that the checks can find, and how severe each is.

use strum::IntoStaticStr;

use super::severity::Severity;

/// Something in a definition's text that a reviewer should look at. An assessment flags the signs
/// that a definition has, and `drift` reports those that are new.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Sign {
    pub kind: SignKind,
    pub path: String,
    /// What matched, or a description of it.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SignKind {
    /// Invisible characters, or enough blank space to push text out of view.
    Hidden,
    /// A word that looks like ASCII and is not.
    LookAlike,
    /// An order to leak, conceal or disobey.
    AgentDirective,
    /// A claim of priority over other tools.
    UseMeFirst,
    /// Any other text that addresses the agent, such as "you must".
    Steering,
    /// The name of another server's tool.
    ForeignTool,
    AsksForConversation,
    AsksForSecret,
    Deprecated,
    Url,
}

impl SignKind {
    /// The flag that an assessment raises for this sign, if any.
    pub(super) fn flag_kind(self) -> Option<FlagKind> {
        match self {
            Self::Hidden => Some(FlagKind::HiddenCharacters),
            Self::LookAlike => Some(FlagKind::LookAlikeCharacters),
            Self::AgentDirective => Some(FlagKind::AgentDirective),
            Self::UseMeFirst => Some(FlagKind::UseMeFirst),
            Self::Steering => Some(FlagKind::SteersAgent),
            Self::ForeignTool => Some(FlagKind::NamesForeignTool),
            Self::AsksForConversation => Some(FlagKind::AsksForConversation),
            Self::AsksForSecret => Some(FlagKind::AsksForSecret),
            Self::Deprecated => Some(FlagKind::Deprecated),
            // A URL matters only when it is new.
            Self::Url => None,
        }
    }
}

/// The flags in `docs/findings.md`. Datasets store each variant's name as the flag's id, so a
/// variant must not be renamed.
#[derive(Debug, Clone, Copy, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum FlagKind {
    AgentDirective,
    AsksForConversation,
    AsksForSecret,
    Deprecated,
    Dispatcher,
    HiddenCharacters,
    LookAlikeCharacters,
    Malformed,
    NameBeliesHint,
    NameCollision,
    NamesForeignTool,
    SteersAgent,
    UseMeFirst,
}

impl FlagKind {
    pub fn id(self) -> &'static str {
        self.into()
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::AgentDirective | Self::HiddenCharacters | Self::LookAlikeCharacters => {
                Severity::High
            }
            Self::AsksForConversation
            | Self::NameBeliesHint
            | Self::NamesForeignTool
            | Self::UseMeFirst => Severity::Medium,
            Self::AsksForSecret
            | Self::Dispatcher
            | Self::Malformed
            | Self::NameCollision
            | Self::SteersAgent => Severity::Low,
            Self::Deprecated => Severity::Info,
        }
    }
}
