#!/bin/bash
# The tests that need a real Redis: the store's contract, kills, replicas, an outage, and a warrant's budget.
set -euo pipefail
source peers/mcp/setup.sh
need_redis
folder=$(mktemp -d)
redis-server --port 0 --unixsocket "$folder/socket" --save '' >/dev/null &
trap 'kill $!; rm -rf "$folder"' EXIT
for _ in $(seq 100); do [ -S "$folder/socket" ] || sleep 0.1; done
WARDSMITH_TEST_REDIS=redis+unix://$folder/socket cargo test --workspace --lib --test gateway redis -- --ignored
