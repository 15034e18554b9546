# shellcheck shell=bash
# Creates conda-forge environments in the user's cache folder. Source this file.
#
# The functions stop at the first failed command, which Bash does not do inside a condition: call
# them as plain commands or in assignments.
#
#   XDG_CACHE_HOME         the user's cache folder (default: ~/.cache)
#   SLUICE_MICROMAMBA_URL  a mirror's copy of the pinned micromamba; file:// addresses work

set -euo pipefail
shopt -s inherit_errexit

user_cache=${XDG_CACHE_HOME:-$HOME/.cache}
sluice_cache=$user_cache/sluice

micromamba_release=2.9.0-0
micromamba_sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

die() {
  echo "error: $*" >&2
  exit 1
}

# Prints a short digest of the files' contents, whole-line comments aside.
digest() {
  sed '/^ *#/d' "$@" | sha256sum | cut -c -12
}

# make_once PATH VERSION COMMAND...
# Runs COMMAND to make PATH afresh, unless it has already succeeded for this VERSION. Concurrent
# callers wait for the first, and what an interrupted one left behind is removed.
make_once() {
  local path=$1 version=$2
  shift 2
  if is_made "$path" "$version"; then return; fi
  mkdir -p "$(dirname "$path")"
  (
    flock 9
    if is_made "$path" "$version"; then exit; fi
    rm -rf "$path.stamp" "$path"
    "$@"
    echo "$version" >"$path.stamp"
  ) 9>"$path.lock" >&2 </dev/null
}

is_made() {
  [[ -e $1 && -e $1.stamp && $(<"$1.stamp") == "$2" ]]
}

download_micromamba() {
  local path=$1
  local releases=https://github.com/mamba-org/micromamba-releases/releases/download
  local url=${SLUICE_MICROMAMBA_URL:-$releases/$micromamba_release/micromamba-linux-64}
  local advice="install micromamba, mamba or conda, or set SLUICE_MICROMAMBA_URL to a mirror"
  echo "Downloading $url"
  if [[ $url == file://* ]]; then
    cp "${url#file://}" "$path"
  elif command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$path" "$url"
  elif command -v wget >/dev/null; then
    wget --quiet --output-document "$path" "$url"
  else
    die "found neither curl nor wget: install one of them, or micromamba, mamba or conda"
  fi || die "cannot download $url: $advice"
  if [[ $(sha256sum <"$path") != "$micromamba_sha256  -" ]]; then
    rm "$path"
    die "$url is not micromamba $micromamba_release, whose SHA-256 is $micromamba_sha256"
  fi
  chmod +x "$path"
}

# listed_under KEY FILE
listed_under() {
  sed -n "/^$1:/,/^[a-z]/ s/^ *- *\([^ ]*\).*/\1/p" "$2"
}

create_environment() {
  local prefix=$1 file=$2 installer packages
  [[ $(uname -sm) == "Linux x86_64" ]] || die "the pinned packages are for Linux on x86-64"
  # The folder ends up in #! lines and in linker flags, which have no way to quote these.
  [[ $prefix == /* && $prefix != *[[:space:],:\$\"\'\\]* ]] ||
    die "cannot install into '$prefix': set XDG_CACHE_HOME to an absolute path" \
      "without spaces, commas, colons, quotes, backslashes or dollar signs"
  if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
    installer=$sluice_cache/bin/micromamba
    make_once "$installer" "$micromamba_sha256" download_micromamba "$installer"
    export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$sluice_cache/micromamba}
  fi
  # The installers and their versions disagree on how `env create` reads a file's channels, but
  # they all take a list of packages in the same way.
  mapfile -t packages < <(listed_under dependencies "$file")
  [[ ${#packages[@]} -gt 0 ]] || die "$file has no '- PACKAGE' lines under 'dependencies:'"
  echo "Installing the packages of $file into $prefix"
  local flags=(--yes --quiet --override-channels --channel conda-forge --prefix "$prefix")
  local failure="$installer could not install the packages of $file"
  "$installer" create "${flags[@]}" "${packages[@]}" || die "$failure"
  mapfile -t packages < <(listed_under without-dependencies "$file")
  [[ ${#packages[@]} -gt 0 ]] || return 0
  "$installer" install --no-deps "${flags[@]}" "${packages[@]}" || die "$failure"
}

# install_environment PREFIX FILE
# Makes PREFIX the environment that FILE describes.
install_environment() {
  local version
  version=$(digest "$2")
  make_once "$1" "$version" create_environment "$1" "$2"
}

# cached_environment NAME FILE
# Prints the folder of the environment that FILE describes. Each version of FILE has a folder of
# its own, so checkouts of different commits never replace one that the other is using.
cached_environment() {
  local prefix
  prefix=$sluice_cache/$1-$(digest "$2")
  install_environment "$prefix" "$2"
  echo "$prefix"
}
