#!/bin/bash
# The official Python and TypeScript clients work with four real servers behind the gateway.
set -euo pipefail
source peers/mcp/setup.sh
need_node
need_python python peers/mcp/requirements.txt
export NODE_PATH=$MCP_PEERS/node_modules
node peers/clients/together.mjs "$@"
