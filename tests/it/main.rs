//! Tests through the real binary, real git repositories and real child processes. One binary links fastest.

mod daily;
mod support;
