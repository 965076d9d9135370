//! The output that the manual shows is what the binary prints.
