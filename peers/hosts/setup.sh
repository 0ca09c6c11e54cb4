# shellcheck shell=bash
# Sourced from the repository's root by whatever runs real coding agents.

source peers/programs.sh

# Installs the agents of package.json, unless they are there already.
need_hosts() {
  local folder=$PWD/target/peers/hosts
  export HOST_PROGRAMS=$folder/node_modules/.bin PYTHONDONTWRITEBYTECODE=1
  need_program ip iproute2
  need_npm "$folder" peers/hosts/package.json
}

# offline COMMAND...: runs it with a loopback of its own, and no other network.
offline() {
  unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' offline "$@"
}
