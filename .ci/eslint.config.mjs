import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  { files: ["service/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["service/**"], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
];
