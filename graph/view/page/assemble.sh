#!/usr/bin/env bash
# Prints the page as a C++ string literal. A line of the template that is only {{style}}, {{library}}
# or {{script}} gives way to those files. Usage: assemble.sh TEMPLATE STYLE LICENCE LIBRARY SCRIPT...
set -euo pipefail

printf 'R"sluice('
while IFS= read -r line; do
  case $line in
    '{{style}}') cat "$2" ;;
    '{{library}}') echo '/*' && cat "$3" && echo '*/' && cat "$4" ;;
    '{{script}}') cat "${@:5}" ;;
    *) printf '%s\n' "$line" ;;
  esac
done <"$1"
echo ')sluice"'
