#!/bin/bash
# Two replicas keep their promises while gateways, servers and Redis are killed at random under load.
set -euo pipefail
source peers/mcp/setup.sh
need_node
need_redis
node peers/faults/kill.mjs "$@"
