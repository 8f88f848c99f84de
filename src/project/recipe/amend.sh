# shellcheck shell=bash disable=SC2154
# Makes the checkout, its clones and their history look as if they had always had the documents
# that are in the folder $staged.
set -euo pipefail
# Each file gets the owner of its folder.
put_in() {
    for path in "${paths[@]}"; do
        [[ -f $1/$path ]] || continue
        cp --remove-destination --preserve=timestamps "$staged/$path" "$1/$path"
        chown --reference="$(dirname "$1/$path")" "$1/$path"
    done
}
amend() (
    export GIT_DIR=$1 GIT_INDEX_FILE=$staged.index
    export GIT_AUTHOR_DATE="$time +0000" GIT_COMMITTER_DATE="$time +0000"
    git read-tree "$old"
    for path in "${paths[@]}"; do
        git update-index --cacheinfo 100644 "$(git hash-object -w --no-filters "$staged/$path")" "$path"
    done
    new=$(git commit-tree -m 'Add the project' "$(git write-tree)")
    git for-each-ref --format='%(objecttype) %(refname) %(symref)' | while read -r type name target; do
        if [[ $type == tag ]]; then
            git tag --force --annotate --message release -- "${name#refs/tags/}" "$new" >/dev/null
        elif [[ ! $target ]]; then
            git update-ref "$name" "$new"
        fi
    done
    git symbolic-ref --quiet HEAD >/dev/null || git update-ref --no-deref HEAD "$new"
    rm "$GIT_INDEX_FILE"
)
put_in "$root"
if command -v git >/dev/null; then
    first=$origin.git
    [[ -d $first ]] || first=$root/.git
    old=$(git --git-dir="$first" rev-parse HEAD)
    { echo "$origin.git"; find /workspace /root /home /tmp /opt /srv /usr/src /usr/local/src -maxdepth 4 -type d -name .git || :; } | while read -r repository; do
        [[ $(git --git-dir="$repository" rev-parse HEAD 2>/dev/null) == "$old" ]] || continue
        amend "$repository"
        if [[ $repository == */.git ]]; then
            put_in "${repository%/*}"
            (cd "${repository%/*}" && git --git-dir=.git reset --quiet -- "${paths[@]}")
        fi
        chown -R --reference="$repository" "$repository"
    done
fi
rm -r "$staged"
