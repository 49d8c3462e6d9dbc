import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  { files: ["service/**", "client/cli/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["service/**", "client/cli/**"], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
];
