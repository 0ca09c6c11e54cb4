#!/bin/bash
# Compiles Wardsmith for other systems, on Debian. It takes longer than CI may, so it is run before a release.
#
#   scripts/cross.sh windows    Builds the program with MinGW, and runs it under Wine.
#   scripts/cross.sh macos      Compiles the workspace, with Zig for the C code. To link would need Apple's SDK.
set -euo pipefail
cd "$(dirname "$0")/.."
source peers/programs.sh
tools=$PWD/target/peers/cross
export CARGO_TARGET_DIR=$PWD/target/cross CARGO_INCREMENTAL=0

# The standard library is built from its source, since no package has it for both systems.
library=$tools/rust/lib/rustlib/src/rust/library
[ -d "$library" ] ||
  micromamba create -qy -p "$tools/rust" -c conda-forge --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library

windows() {
  local target=x86_64-pc-windows-gnu
  need_program x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
  need_program wine wine
  [ -x /usr/lib/wine/wine64 ] || alone install_package wine64
  cargo build --locked -Zbuild-std --target $target --package wardsmith --lib
  # The two objects that start and end a program come with a packaged standard library alone.
  local built=$CARGO_TARGET_DIR/$target/debug
  for object in rsbegin rsend; do
    rustc --target $target --emit obj --crate-type rlib --cap-lints allow -o "$built/$object.o" "$library/rtstartup/$object.rs"
  done
  cargo rustc --locked -Zbuild-std --target $target --package wardsmith --bin wardsmith -- -Clink-arg="-B$built" -L "$built"
  python3 -B peers/wine/program.py "$built/wardsmith.exe"
}

macos() {
  need_conda "$tools/zig" x86_64-conda-linux-gnu-zig zig=0.15.2
  local zig=$tools/zig/bin/x86_64-conda-linux-gnu-zig
  # Zig has names of its own for targets, and for the flags that choose one.
  cat >"$tools/cc" <<END
#!/bin/bash
words=()
while [ \$# -gt 0 ]; do
  case \$1 in -arch) shift ;; --target=* | -mmacosx-version-min=*) ;; *) words+=("\$1") ;; esac
  shift
done
exec "$zig" cc -target aarch64-macos "\${words[@]}"
END
  chmod +x "$tools/cc"
  CC_aarch64_apple_darwin=$tools/cc AR_aarch64_apple_darwin="$zig ar" \
    cargo check --locked -Zbuild-std --target aarch64-apple-darwin --workspace
}

case ${1:-} in
  windows | macos) "$1" ;;
  *) echo "usage: $0 windows|macos" >&2 && exit 2 ;;
esac
