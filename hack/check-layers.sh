#!/usr/bin/env bash
# check-layers.sh FILE...
# Checks that includes point one way: between folders by the table, and between modules (a .c with
# its .h) by having no circle. FILEs are named from the repository's root.
set -euo pipefail

# A folder may include itself, its subfolders that have no row, what its row names, and all that
# those may. A * stands for one name, so providers may not include each other.
declare -A MAY_INCLUDE=(
    [base]=""
    [kubeclient]="base"
    [metalclient]="base"
    [controller]="kubeclient"
    [webhooks]="kubeclient"
    [policy]="kubeclient"
    [actuator/rules]="base metalclient/metal.h"
    [actuator/release]="actuator/rules metalclient"
    [actuator/record]="actuator/release kubeclient policy"
    [actuator]="actuator/record webhooks"
    [collector]="actuator controller"
    [providers]="actuator controller"
    ["providers/*"]="providers"
    [providers/registry.c]="providers providers/*/provider.h"
    [inspect]="actuator controller providers/registry.h"
    [intervene]="inspect"
    [cmd]="intervene collector"
)

status=0
complain() {
    echo "$1" >&2
    status=1
}

# find_row PATH: sets `row` to the most specific row, and `home` to the folder that it stands for.
find_row() {
    for ((depth = 2; depth > 0; depth--)); do
        IFS=/ read -ra parts <<<"$1"
        home=${parts[0]}
        ((depth == 1)) || home+=/${parts[1]}
        for row in "$home" "${parts[0]}/*"; do
            [[ $row != *'*' || ${#parts[@]} -gt 2 ]] || continue
            [[ ${MAY_INCLUDE[$row]+set} ]] && return
        done
    done
    row=
}

# reaches ROW HEADER HEADER-ROW
reaches() {
    local allowed list
    read -ra list <<<"${MAY_INCLUDE[$1]-}"
    for allowed in "${list[@]}"; do
        # shellcheck disable=SC2053 # a row may hold a pattern
        if [[ $allowed == "$3" || $2 == $allowed ]] || reaches "$allowed" "$2" "$3"; then return; fi
    done
    return 1
}

# check_include FILE LINE HEADER
check_include() {
    if [[ $3 != */* || /$3 == */../* || /$3 == */./* ]]; then
        complain "$1:$2: name $3 from the repository's root"
        return
    fi
    edges+="${1%.*} ${3%.*}"$'\n'
    find_row "$3"
    [[ $home == "$own_home" ]] || reaches "$own_row" "$3" "$row" ||
        complain "$1:$2: $own_home/ may not include $3"
}

edges=
for file; do
    [[ $file != tests/* ]] || continue
    find_row "$file"
    own_row=$row own_home=$home
    if [[ -z $row ]]; then
        complain "$file: $home/ is not in the table of ${0##*/}"
        continue
    fi
    while IFS=: read -r line text; do
        [[ $text =~ ([\"\<])([^\"\>]+) ]] || continue
        header=${BASH_REMATCH[2]}
        # Angle brackets would find our headers too.
        if [[ ${BASH_REMATCH[1]} == '"' || -e $header ]]; then
            check_include "$file" "$line" "$header"
        fi
    done < <(grep -nE '^\s*#\s*include' "$file")
done
circle=$(LC_ALL=C tsort <<<"$edges" 2>&1 >/dev/null) ||
    complain "${circle//tsort: -: input contains a loop/these modules include each other in a circle}"
exit "$status"
