// Uses the site of the three-year history in tests/it/site/history.rs, from files and by keyboard.
// `tests/it/site/mod.rs` starts it in that dataset's folder. The cases share one start of Chromium.

import "./finding.mjs";
import "./figures.mjs";
import "./access.mjs";
