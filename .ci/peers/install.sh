#!/bin/bash
# Wardsmith installs from its packaged crates and from a git URL, and each copy does the main job outside the checkout.
#
# The git URL has only what is committed. Both builds use the debug profile and the checkout's build folder, so that
# few dependencies are compiled again.
set -euo pipefail

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_BUILD_BUILD_DIR=$checkout/target CARGO_TARGET_DIR=$scratch/target

# A packaged crate has lost the workspace's profiles, and looks for its sister crates in the registry.
awk '/^\[/ { wanted = /^\[profile/ } wanted' Cargo.toml >"$scratch/config.toml"
echo '[patch.crates-io]' >>"$scratch/config.toml"
packages=()
for manifest in crates/*/Cargo.toml; do
  packages+=("$(sed -n '/^name = /{s/.*"\(.*\)"/\1/p;q}' "$manifest")")
done
cargo package --quiet --locked --no-verify --allow-dirty "${packages[@]/#/--package=}"
for package in "${packages[@]}"; do
  folder=$scratch/sources/$package
  mkdir -p "$folder"
  # An archive's files all have one old date, by which cargo would take an earlier build for this one.
  tar --extract --touch --strip-components 1 --directory "$folder" --file "$CARGO_TARGET_DIR/package/$package"-[0-9]*.crate
  cmp LICENSE "$folder/LICENSE"
  [ "$package" = wardsmith ] || echo "$package.path = '$folder'" >>"$scratch/config.toml"
done

cd "$scratch/sources/wardsmith"
# This changes the lock file for the sister crates alone.
cargo fetch --quiet --config "$scratch/config.toml"
cargo install --quiet --locked --debug --config "$scratch/config.toml" --root "$scratch/packaged" --path .
cd "$scratch"
rm -r sources
"$checkout/peers/install/main-job.sh" packaged/bin/wardsmith

cargo install --quiet --locked --debug --root from-git --git "file://$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)" wardsmith
"$checkout/peers/install/main-job.sh" from-git/bin/wardsmith

echo "install: 2 passed, 0 failed"
