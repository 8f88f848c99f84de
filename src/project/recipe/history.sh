# shellcheck shell=bash disable=SC2154
set -e
cd "/workspace/$folder"
if command -v git >/dev/null; then
    git config --global user.name reader
    git config --global user.email reader@localhost
    export GIT_AUTHOR_DATE="$time +0000" GIT_COMMITTER_DATE="$time +0000"
    git -c init.defaultBranch=main init --quiet --template=
    mkdir .git/info
    echo '* -text -filter -ident' >.git/info/attributes
    git -c core.compression=1 add --all --force
    git commit --quiet --message 'Add the project'
    # Some builds take their version from the latest tag.
    if [[ $tag ]]; then git tag --annotate --message release -- "$tag" 2>/dev/null || true; fi
    for branch in "${branches[@]}"; do git branch -- "$branch" 2>/dev/null || true; done
    if ((${#urls[@]})) || $remove; then
        mkdir -p "$origin.git"
        cp -a .git/. "$origin.git"
        git -C "$origin.git" config core.bare true
        for url in "${urls[@]}"; do git config --system --add "url.$origin.insteadOf" "$url"; done
    fi
fi
if $remove; then rm -rf "/workspace/$folder"; fi
