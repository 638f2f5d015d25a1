import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", ".bench/", "cdprecorder-demo/"] },
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  // These share one scope, so a name may be used only in another file.
  { files: ["cdprecorder/capture/scripts/dom/*.js"], rules: { "no-unused-vars": ["error", { vars: "local" }] } },
  { files: ["**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
