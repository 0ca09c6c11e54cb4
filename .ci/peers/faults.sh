#!/bin/bash
# Two replicas keep their promises while gateways, issuers, servers and Redis are killed, even if Redis forgets.
set -euo pipefail
source peers/mcp/setup.sh
need_node
need_redis
node peers/faults/outages.mjs
node peers/faults/kill.mjs "$@"
node peers/faults/kill.mjs --forgetful "$@"
