// ESLint's recommended rules. The `lint` suite copies the manager's page to `web/`.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  { ignores: ["web/**"], languageOptions: { globals: globals.node } },
  { files: ["web/**", "browser/**"], languageOptions: { globals: globals.browser } },
];
