#!/bin/bash
# docs/walkthrough.md: `analyze`, then `gateway`, in front of the real filesystem server, driven by the official SDK.
set -euo pipefail
source peers/mcp/setup.sh
need_node
NODE_PATH=$MCP_PEERS/node_modules node peers/filesystem/walkthrough.mjs
