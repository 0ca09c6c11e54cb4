#!/bin/bash
# The commands of docs/install.md take an editor's real servers from observed to guarded, and back.
set -euo pipefail
source peers/mcp/setup.sh
need_node
need_python python peers/mcp/requirements.txt
export NODE_PATH=$MCP_PEERS/node_modules
node peers/clients/editor.mjs
