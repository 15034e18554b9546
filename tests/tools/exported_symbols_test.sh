#!/usr/bin/env bash
# The shared library exports the public API and nothing else. Usage: NM LIBRARY
set -euo pipefail
nm=$1 library=$2
status=0

reject() {
  [[ -n $2 ]] || return 0
  printf '%s:\n%s\n' "$1" "$2"
  status=1
}

# Mangled names, because a template's demangled name starts with its return type.
mangled=$("$nm" --dynamic --defined-only --just-symbols "$library")
ours='^_Z(T[ISTV])?N[KRO]*6sluice'
reject "Exported from outside namespace sluice" "$(grep -Ev "$ours" <<<"$mangled")"
# Only a namespace has a name in lower case.
reject "Exported from a private namespace" \
  "$(grep -E "${ours}[0-9]+([a-jl-z]|k[a-z])" <<<"$mangled")"

exported=$("$nm" --dynamic --defined-only --just-symbols --demangle "$library")
for symbol in 'typeinfo for sluice::Error' 'vtable for sluice::Error' 'sluice::Session::Run(' \
  'sluice::Placeholder(' 'sluice::LoadGraph(' 'sluice::operator+('; do
  grep -qF "$symbol" <<<"$exported" || reject "Not exported" "$symbol"
done

imported=$("$nm" --dynamic --undefined-only --just-symbols --demangle "$library")
reject "Taken from a shared Protocol Buffers" "$(grep -F google::protobuf <<<"$imported")"

exit $status
