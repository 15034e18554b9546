#!/usr/bin/env bash
# Runs tools/bazel with stand-ins for the installers and for Bazel. Nothing uses the network.
set -euo pipefail
sources=$PWD
scratch=$(mktemp -d "${TEST_TMPDIR:-/tmp}/wrapper.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# Logs its name to $CASE/installs, and installs a Bazel that prints one argument a line.
cat >"$scratch/installer" <<'EOF'
#!/usr/bin/env bash
basename "$0" >>"$CASE/installs"
while [[ $1 != --prefix ]]; do shift; done
mkdir "$2" "$2/bin" || exit
echo "${@:3}" >"$CASE/packages"
case ${INSTALLER_MOOD:-} in
  slow) sleep 0.5 ;;
  failing) exit 1 ;;
  killed) kill -KILL "$PPID" $$ ;;
esac
printf '%s\n' '#!/bin/sh' 'printf "%s\n" "$SLUICE_PREFIX" "$@"' >"$2/bin/bazel-real"
chmod +x "$2/bin/bazel-real"
EOF
chmod +x "$scratch/installer"

# A checkout, a cache and a PATH that holds no installer, and no curl or wget.
set_up() {
  export CASE=$scratch/$1
  export XDG_CACHE_HOME=$CASE/cache SLUICE_MICROMAMBA_URL=file://$scratch/installer
  checkout="$CASE/a checkout"
  mkdir -p "$checkout/tools/build" "$CASE/bin"
  touch "$CASE/installs"
  printf '%s\n' channels: '  - conda-forge' dependencies: '  - bazel=1' >"$checkout/environment.yml"
  cp "$sources/tools/bazel" "$checkout/tools/"
  cp "$sources/tools/build/environment.sh" "$checkout/tools/build/"
  for tool in basename bash chmod cp cut dirname flock mkdir readlink rm sed sha256sum sleep \
    uname; do
    ln -s "$(type -P "$tool")" "$CASE/bin/"
  done
}

provide() { cp "$scratch/installer" "$CASE/bin/$1"; }

pin_the_stand_in() {
  local sum
  read -r sum _ < <(sha256sum "$scratch/installer")
  sed -i "s/^micromamba_sha256=.*/micromamba_sha256=$sum/" "$checkout/tools/build/environment.sh"
}

bazel() { PATH=$CASE/bin "$checkout/tools/bazel" "$@"; }

expect_equal() {
  [[ $1 == "$2" ]] || { echo "got '$1', expected '$2'" && exit 1; }
}

expect_installs() { expect_equal "$(xargs <"$CASE/installs")" "$*"; }

expect_bazel_runs() { expect_equal "$(bazel info | tail -n 1)" info; }

expect_error() {
  local output
  if output=$(bazel info 2>&1); then echo "succeeded: $output" && exit 1; fi
  [[ $output == *"$1"* ]] || { echo "'$1' is not in: $output" && exit 1; }
}

test_arguments_arrive_whole() {
  provide micromamba
  expect_equal "$(bazel run 'two words' | tail -n 2)" $'run\ntwo words'
}

test_the_listed_packages_are_installed() {
  provide micromamba
  printf '%s\n' '  # - old=1' '  - onednn=3=threadpool*  # why' >>"$checkout/environment.yml"
  expect_bazel_runs
  expect_equal "$(<"$CASE/packages")" 'bazel=1 onednn=3=threadpool*'
}

test_installers_in_order_of_preference() {
  for installer in conda mamba micromamba; do
    provide $installer
    rm -rf "$XDG_CACHE_HOME"
    expect_bazel_runs
  done
  expect_installs conda mamba micromamba
}

test_only_a_change_of_packages_installs_again() {
  provide micromamba
  local first
  first=$(bazel info)
  echo "# A comment." >>"$checkout/environment.yml"
  expect_equal "$(bazel info)" "$first"
  expect_installs micromamba
  echo "  - cli11=2" >>"$checkout/environment.yml"
  expect_bazel_runs
  expect_installs micromamba micromamba
}

test_micromamba_is_downloaded_once() {
  pin_the_stand_in
  expect_bazel_runs
  echo "  - cli11=2" >>"$checkout/environment.yml"
  SLUICE_MICROMAMBA_URL=file://$CASE/missing expect_bazel_runs
  expect_installs micromamba micromamba
}

test_a_download_with_another_checksum_is_not_run() {
  expect_error "is not micromamba"
  expect_installs
}

test_a_failed_download_is_tried_again() {
  pin_the_stand_in
  SLUICE_MICROMAMBA_URL=file://$CASE/missing expect_error "cannot download"
  expect_bazel_runs
}

test_no_way_to_download() {
  SLUICE_MICROMAMBA_URL='' expect_error "neither curl nor wget"
}

test_concurrent_first_uses_install_once() {
  pin_the_stand_in
  local jobs=()
  for _ in 1 2 3; do
    INSTALLER_MOOD=slow expect_bazel_runs &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
  expect_installs micromamba
}

test_an_unfinished_install_starts_over() {
  provide micromamba
  INSTALLER_MOOD=failing expect_error "could not install"
  INSTALLER_MOOD=killed expect_error "Installing"
  expect_bazel_runs
  expect_installs micromamba micromamba micromamba
}

test_a_cache_folder_with_a_space_is_refused() {
  provide micromamba
  XDG_CACHE_HOME="$CASE/my cache" expect_error "set XDG_CACHE_HOME"
  expect_installs
}

for name in $(compgen -A function test_); do
  echo "== $name"
  (
    set_up "$name"
    "$name"
  )
done
