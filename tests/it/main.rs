//! Tests through the real binary, real git repositories and real child processes. One binary links fastest.

mod captures;
mod daily;
mod digest;
mod drift;
mod faults;
mod formats;
mod history;
mod hosted;
mod impacts;
mod init;
mod latest;
mod manual;
mod packages;
mod project;
mod report;
mod review;
mod sample;
mod sandbox;
mod scan;
mod sdk;
mod snapshots;
mod stdio;
mod support;
mod toolprint;
mod workflow;
