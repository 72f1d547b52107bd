#!/usr/bin/env bash
# guard.sh DIR NAME COMMAND...
# Runs a server for start_server in lib.sh. Kills it when DIR's lifetime is over, when DIR's owner
# has ended or when DIR is removed, so that no crash leaves a server behind.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

dir=$1 name=$2
shift 2
read -r deadline owner <"$dir/limits"

# The caller's pipes, locks and sockets must not live on in the server. Bash reads this file on 255.
for path in "/proc/$$/fd"/*; do
    fd=${path##*/}
    if ((fd > 2 && fd != 255)); then exec {fd}>&-; fi
done

"$@" &
pid=$!
server=$(process_identity "$pid") || server=
trap 'if process_alive "$server"; then kill -KILL "$pid"; fi' EXIT
echo "$server" >"$dir/$name.pid.new"
mv "$dir/$name.pid.new" "$dir/$name.pid"

while process_alive "$server" && [[ -e $dir/limits ]] && ((EPOCHSECONDS < deadline)); do
    [[ -z $owner ]] || process_alive "$owner" || break
    sleep 1
done
