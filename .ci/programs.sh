# shellcheck shell=bash
# Sourced by the scripts under .ci.

# need_program COMMAND PACKAGE: installs the Debian package, unless the command is already there.
need_program() {
  command -v "$1" >/dev/null && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >/dev/null
}
