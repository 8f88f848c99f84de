# shellcheck shell=bash
# Turns the list of ignored words into a C header.
set -euo pipefail
cd "$(dirname "$0")/../src"
sed 's/.*/"&",/' stopwords.txt >stopwords.h
