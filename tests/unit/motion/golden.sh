#!/bin/bash
# Builds golden.c and the movement module, with none of the project's flags, and runs it.
# Usage, from the project's root: golden.sh PROGRAM COMPILER [FLAG | ARCHIVE]...
set -euo pipefail
shopt -s extglob

"$2" -o "$1" -std=c11 -I. -Iclient/include client/motion/!(on_world).c tests/support/arena.c \
    tests/unit/motion/golden.c "${@:3}" -lm -pthread
"$1"
