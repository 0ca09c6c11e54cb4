const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { files: ["crates/**", "peers/{approvals,report}/**"], languageOptions: { globals: globals.browser } },
  { files: ["peers/**"], languageOptions: { globals: globals.node } },
];
