//! What one surface looks like on its own: its cost, its effects and its warning signs.
