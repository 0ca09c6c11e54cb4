# shellcheck shell=bash
# Sourced by the scripts that run real programs.

# alone COMMAND...: runs it while no other script is installing anything.
alone() {
  mkdir -p target/peers
  (flock 9 && "$@") 9>target/peers/installing
}

# need_program COMMAND PACKAGE: installs the Debian package, unless the command is already there.
need_program() {
  command -v "$1" >/dev/null || alone install_package "$2"
}

install_package() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1" >/dev/null
}

# need_conda FOLDER PROGRAM PACKAGE...: installs conda-forge's packages there, unless the program is already among them.
need_conda() {
  alone install_conda "$@"
}

install_conda() {
  [ -x "$1/bin/$2" ] || micromamba create -qy -p "$1" -c conda-forge "${@:3}"
}

# need_npm FOLDER MANIFEST [OPTION...]: installs the manifest's packages there, unless they are there already.
need_npm() {
  alone install_npm "$@"
}

install_npm() {
  cmp -s "$2" "$1/installed.json" && return
  mkdir -p "$1" && cp "$2" "$1" &&
    npm install --prefix "$1" --no-audit --no-fund --no-package-lock --loglevel error "${@:3}" &&
    cp "$2" "$1/installed.json"
}
