#!/bin/bash
# Signing in works against the official SDK's authorization server, over both HTTP transports.
set -euo pipefail
source peers/mcp/setup.sh
need_node
node peers/sign-in/login.mjs
