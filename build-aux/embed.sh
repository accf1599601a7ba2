#!/bin/sh
# Prints C that defines one table of src/support/embedded.h.
# Usage: embed.sh TABLE ROOT FILE...
# A file's name in the table is what follows ROOT in its path, less a leading include/.
set -eu
table=$1 root=$2
shift 2

echo '#include "support/embedded.h"'
entries=''
number=0
for file; do
    symbol=${table}_$((number += 1))
    cat <<EOF
extern const char ${symbol}[];
__asm__(".pushsection .rodata\n$symbol: .incbin \"$file\"\n.byte 0\n.popsection");
EOF
    name=${file##*"$root"}
    entries="$entries
    {\"${name#include/}\", $symbol, $(wc -c <"$file")},"
done
printf 'const EmbeddedFile %s[] = {%s\n    {0},\n};\n' "$table" "$entries"
