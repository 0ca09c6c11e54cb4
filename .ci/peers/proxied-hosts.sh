#!/usr/bin/env bash
# Four real coding agents, each through the model proxy to a scripted model: observed first, then guarded.
set -euo pipefail
source peers/hosts/setup.sh
need_hosts
offline python3 peers/hosts/proxied.py "${WARDSMITH:-target/debug/wardsmith}"
