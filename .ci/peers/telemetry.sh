#!/bin/bash
# Traces, metrics and logs reach the OpenTelemetry Collector's own OTLP receiver, as otel-tui builds it in.
set -euo pipefail
source .ci/programs.sh
source peers/mcp/setup.sh
need_program tmux tmux
need_node
tools=$PWD/target/peers/telemetry
[ -x "$tools/bin/otel-tui" ] || micromamba create -qy -p "$tools" -c conda-forge otel-tui=0.7.1
PATH=$PATH:$tools/bin node peers/telemetry/collect.mjs
