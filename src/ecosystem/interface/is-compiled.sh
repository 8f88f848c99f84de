# shellcheck shell=bash
# Succeeds if $1, a program or library, is compiled code that has at least $2 of the lines of $3 in it.
fail() {
    echo "$1"
    exit 1
}
product=$1
[[ -e $product ]] || product=$(command -v -- "$1") || fail "there is no $1"
# libtool puts a script in the place of a program, and the program beside its libraries.
beside=$(dirname -- "$product")/.libs
[[ ! -e $beside/${product##*/} ]] || product=$beside/${product##*/}
case $(head -c 4 -- "$product" | tr -d '\0') in
?ELF | '!<ar') ;;
*) fail "$1 is not compiled" ;;
esac
sum=$(md5sum <"$product")
! grep -qs "^${sum%% *}" /var/lib/dpkg/info/*.md5sums || fail "$1 is a file of a Debian package"
(($2 > 0)) || exit 0
mapfile -t libraries < <(LD_LIBRARY_PATH=$beside ldd "$product" 2>/dev/null | grep -o '/[^ ]*' | grep -Ev '/(ld-|libc\.|libm\.|libgcc|libstdc)')
found=$(cat -- "$product" "${libraries[@]}" | LC_ALL=C grep -aoF -e "$3" | sort -u | wc -l)
((found >= $2)) || fail "$1 has nothing of the sources in it"
