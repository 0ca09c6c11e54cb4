import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const globals = ["Buffer", "Headers", "Response", "URL", "console", "fetch", "process"];

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) } },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
);
