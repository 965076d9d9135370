import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["src/report/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["src/package/**"], languageOptions: { globals: globals.node } },
  // A browser test also holds functions that run in the page.
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
