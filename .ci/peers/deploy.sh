#!/bin/bash
# The examples in deploy/ are well formed, and the Compose one runs, as plain processes on loopback addresses.
set -euo pipefail
source .ci/programs.sh
source peers/mcp/setup.sh
need_program openssl openssl
need_node
need_redis
need_python kubernetes peers/deploy/requirements.txt
tools=$PWD/target/peers/deploy
[ -x "$tools/bin/kustomize" ] || micromamba create -qy -p "$tools" -c conda-forge docker-compose=5.5.1 kustomize
PATH=$PATH:$tools/bin node peers/deploy/topology.mjs
