//! What differs between two surfaces, and how much it matters.
