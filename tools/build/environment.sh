# shellcheck shell=bash
# Creates conda-forge environments in the user's cache folder. Source this file.

sluice_cache=${SLUICE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sluice}

# Prints the folder of the environment that FILE describes, after creating it if need be.
ensure_environment() {
  local name=$1 file=$2 digest prefix
  digest=$(grep -v '^ *#' "$file" | sha256sum)
  prefix=$sluice_cache/$name-${digest:0:12}
  if [[ ! -e $prefix/.complete ]]; then
    mkdir -p "$sluice_cache"
    (
      flock 9
      [[ -e $prefix/.complete ]] && exit
      rm -rf "$prefix"
      micromamba create --yes --quiet --prefix "$prefix" --file "$file" && touch "$prefix/.complete"
    ) 9>"$sluice_cache/lock" >&2 </dev/null || return
  fi
  echo "$prefix"
}
