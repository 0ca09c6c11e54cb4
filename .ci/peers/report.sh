#!/bin/bash
# report.html in headless Chromium, with hostile text in every field. An argument names a folder for screenshots.
set -euo pipefail
source .ci/programs.sh
source peers/mcp/setup.sh
need_program chromium chromium
need_node
npm install --prefix target/peers/report --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel error \
  playwright-core@1.64.1
CHROMIUM=$(command -v chromium) NODE_PATH=$MCP_PEERS/node_modules:$PWD/target/peers/report/node_modules \
  node peers/report/page.mjs "$@"
