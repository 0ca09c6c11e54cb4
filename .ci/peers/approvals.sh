#!/bin/bash
# A person answers held calls on the page, in headless Chromium, and at a terminal. The agent cannot.
set -euo pipefail
source .ci/programs.sh
source peers/mcp/setup.sh
need_program chromium chromium
need_program script bsdutils
need_node
npm install --prefix target/peers/approvals --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel error \
  playwright-core@1.64.1
CHROMIUM=$(command -v chromium) NODE_PATH=$MCP_PEERS/node_modules:$PWD/target/peers/approvals/node_modules \
  node peers/approvals/answer.mjs "$@"
