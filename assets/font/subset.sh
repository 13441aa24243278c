#!/bin/sh
# Cuts NotoSansCJK-Subset.otf from Debian's fonts-noto-cjk. Needs pyftsubset (fonttools) and iconv.
set -eu
cd "$(dirname "$0")"
characters=$(mktemp)
trap 'rm "$characters"' EXIT

# Every two-byte character of an EUC encoding whose first byte lies in a range, as UTF-8.
rows() {
    LC_ALL=C awk -v first="$2" -v last="$3" 'BEGIN {
        for (row = first; row <= last; row++)
            for (cell = 161; cell <= 254; cell++) printf "%c%c\n", row, cell
    }' | iconv -c -f "$1" -t UTF-8 || true
}
rows EUC-JP 161 244 >"$characters"  # symbols, kana, and kanji of JIS levels 1 and 2
rows EUC-KR 176 200 >>"$characters" # the 2,350 common Hangul syllables

pyftsubset /usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc --font-number=0 \
    --text-file="$characters" \
    --unicodes=20-17F,370-4FF,2010-22FF,25A0-25FF,2713,3000-30FF,FF01-FF9F \
    --layout-features='' --no-hinting --name-IDs='*' --output-file=NotoSansCJK-Subset.otf
