# Shared by the scripts in hack/: messages, waiting, ports and background servers. Linux only.
# shellcheck shell=bash

HACK=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# wait_until SECONDS COMMAND...: fails if COMMAND has not succeeded in time.
wait_until() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

# Prints an unused TCP port. It lies below the range that the kernel hands to clients, so a
# server can be restarted on it.
free_port() {
    local port
    while :; do
        port=$((20000 + SRANDOM % 12000))
        grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6 || break
    done
    echo "$port"
}

# Prints "PID START-TIME" for a live process. Unlike a bare pid, it never names a later process.
process_identity() {
    local stat fields
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
    read -ra fields <<<"${stat##*) }"
    [[ ${fields[0]} != Z ]] && echo "$1 ${fields[19]}"
}

process_alive() {
    [[ -n $1 && $(process_identity "${1%% *}") == "$1" ]]
}

# set_limits DIR SECONDS [PID]: servers started in DIR stop after SECONDS, or when PID ends.
set_limits() {
    local owner=
    [[ $2 =~ ^[1-9][0-9]*$ ]] || die "the lifetime must be a number of seconds, not '$2'"
    if [[ -n ${3:-} ]]; then
        owner=$(process_identity "$3") || die "the owner, process $3, is not running"
    fi
    echo "$((EPOCHSECONDS + $2)) $owner" >"$1/limits"
}

# start_server DIR NAME COMMAND...: runs COMMAND within DIR's limits, logging to DIR/NAME.log.
start_server() {
    rm -f "$1/$2.pid"
    setsid -f "$HACK/guard.sh" "$@" </dev/null >>"$1/$2.log" 2>&1
    wait_until 30 test -e "$1/$2.pid" || die "$2 did not start; see $1/$2.log"
}

server_running() {
    [[ -e $1/$2.pid ]] && process_alive "$(<"$1/$2.pid")"
}

server_stopped() {
    ! server_running "$@"
}

# stop_server DIR NAME [SIGNAL]
stop_server() {
    local pid
    if server_running "$1" "$2"; then
        read -r pid _ <"$1/$2.pid"
        kill "-${3:-KILL}" "$pid" 2>/dev/null || true
        wait_until 10 server_stopped "$1" "$2" || kill -KILL "$pid"
    fi
    rm -f "$1/$2.pid"
}
