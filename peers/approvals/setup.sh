# shellcheck shell=bash
# Sourced by the tests that drive a browser. It installs both browsers, the driver and the linters.
source peers/mcp/setup.sh
need_program chromium chromium
need_program firefox-esr firefox-esr
need_node
own=$PWD/target/peers/approvals
need_npm "$own" peers/approvals/package.json --ignore-scripts
export NODE_PATH=$MCP_PEERS/node_modules:$own/node_modules PATH=$own/node_modules/.bin:$PATH
