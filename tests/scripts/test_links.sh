#!/usr/bin/env bash
# The manual's links lead somewhere, and the README leads to each page.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

# shellcheck disable=SC2016 # the backticks are Markdown's
prose_of() {
    sed '/^ *```/,/^ *```/d' "$1"
}

# As GitHub makes them from the headings.
anchors_of() {
    prose_of "$1" | sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/; p}'
}

test_each_link_leads_to_a_file_and_a_heading() {
    local page link file broken=() links=0
    for page in *.md docs/*.md; do
        for link in $(prose_of "$page" | grep -oE '\]\([^):]+\)' | tr -d '])('); do
            links=$((links + 1))
            file=$(dirname "$page")/${link%%#*}
            [[ $link != '#'* ]] || file=$page
            if [[ ! -e $file ]] || { [[ $link == *'#'* ]] && ! grep -qxF -e "${link#*#}" <(anchors_of "$file"); }; then
                broken+=("$page: $link")
            fi
        done
    done
    ((links > 0)) || fail "found no link"
    assert_equal "$(printf '%s\n' "${broken[@]}")" ""
}

test_each_page_that_the_sources_name_exists() {
    local page pages
    pages=$(grep -rIohE --exclude-dir={build,.git,released} '(^|[^/])docs/[a-z-]+\.md' . | grep -o 'docs/.*' | sort -u)
    for page in $pages; do
        [[ -e $page ]] || fail "$page is named, but does not exist"
    done
}

test_the_readme_leads_to_each_page() {
    local page
    for page in docs/*.md; do assert_contains "$(<README.md)" "]($page)"; done
}

run_cases
