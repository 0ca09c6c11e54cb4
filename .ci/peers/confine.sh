#!/usr/bin/env bash
# Real projects build and pass their tests under `wardsmith confine`, and what is planted in them reaches nothing.
set -euo pipefail
source peers/mcp/setup.sh
need_python confine peers/confine/requirements.txt
python -B -m pytest --quiet -p no:cacheprovider peers/confine
