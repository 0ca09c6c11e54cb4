# shellcheck shell=bash
# Sourced from the repository's root. Each function installs something under target/peers/mcp, unless it is already
# there at the pinned version, and puts it on PATH.

source peers/programs.sh
MCP_PEERS=$PWD/target/peers/mcp
mkdir -p "$MCP_PEERS"

# Node.js 22, and the packages of package.json in $MCP_PEERS/node_modules.
need_node() {
  need_conda "$MCP_PEERS/node" node nodejs=22.22.3
  export PATH=$MCP_PEERS/node_modules/.bin:$MCP_PEERS/node/bin:$PATH
  need_npm "$MCP_PEERS" peers/mcp/package.json --ignore-scripts
}

# need_python NAME REQUIREMENTS: a virtual environment with those packages.
need_python() {
  local venv=$MCP_PEERS/$1
  if ! cmp -s "$2" "$venv/installed.txt"; then
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
    cp "$2" "$venv/installed.txt"
  fi
  export PATH=$venv/bin:$PATH
}

need_redis() {
  command -v redis-server >/dev/null && return
  need_conda "$MCP_PEERS/redis" redis-server redis-server
  export PATH=$MCP_PEERS/redis/bin:$PATH
}
