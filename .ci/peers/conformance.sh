#!/bin/bash
# The official MCP conformance suite gives the same results through the gateway as direct.
set -euo pipefail
source peers/mcp/setup.sh
need_node
node peers/conformance/compare.mjs "$@"
