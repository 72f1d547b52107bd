#!/usr/bin/env bash
# check-layers.sh FILE...
# Checks that includes point one way. FILEs are named from the repository's root.
set -euo pipefail

CORE="base kubeclient metalclient webhooks policy"
declare -A MAY_INCLUDE=(
    [base]=""
    [kubeclient]="base"
    [metalclient]="base"
    [controller]="base kubeclient"
    [webhooks]="base kubeclient"
    [policy]="base kubeclient"
    [actuator]="$CORE"
    [collector]="$CORE controller actuator"
    [providers]="$CORE controller actuator collector"
    [cmd]="$CORE controller actuator collector providers"
)

status=0
complain() {
    echo "$1" >&2
    status=1
}

# check_include FILE LINE HEADER
check_include() {
    local layer=${1%%/*} target=${3%%/*}
    if [[ $3 != */* || /$3 == */../* || /$3 == */./* ]]; then
        complain "$1:$2: name $3 from the repository's root"
    elif [[ " $layer ${MAY_INCLUDE[$layer]} " != *" $target "* ]]; then
        complain "$1:$2: $layer/ may not include $3"
    fi
}

for file; do
    layer=${file%%/*}
    [[ $layer != tests && $layer != hack ]] || continue
    if [[ ! -v MAY_INCLUDE[$layer] ]]; then
        complain "$file: $layer/ is not in the table of ${0##*/}"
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
exit "$status"
