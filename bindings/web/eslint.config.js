import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist", "page/dist", "src/module", "target"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  {
    files: ["**/*.ts"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.nodeBuiltin, ...globals.browser } } },
  { rules: { "max-len": ["error", 120] } },
];
