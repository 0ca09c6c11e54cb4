# shellcheck shell=bash
# Sourced by the tests that drive a browser. It installs both browsers, the driver and the linters.
source .ci/programs.sh
source peers/mcp/setup.sh
need_program chromium chromium
need_program firefox-esr firefox-esr
need_node
own=$PWD/target/peers/approvals
if ! cmp -s peers/approvals/package.json "$own/installed.json"; then
  mkdir -p "$own" && cp peers/approvals/package.json "$own"
  npm install --prefix "$own" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel error
  cp peers/approvals/package.json "$own/installed.json"
fi
export NODE_PATH=$MCP_PEERS/node_modules:$own/node_modules PATH=$own/node_modules/.bin:$PATH
