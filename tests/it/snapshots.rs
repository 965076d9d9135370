//! The output of every command, held to snapshots.
