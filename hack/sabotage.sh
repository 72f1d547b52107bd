#!/usr/bin/env bash
# Breaks one rule at a time in a copy of its source file, and fails unless the simulation notices.
# `make sabotage` runs it as: sabotage.sh SIMULATION COMPILER ARGUMENTS-THAT-LINK-THE-SIMULATION...
set -euo pipefail

if (($# < 3)); then
    echo "usage: make sabotage" >&2
    exit 2
fi
simulation=$1 compiler=$2
shift 2
arguments=("$@")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# A run ends at its first failure, so only a rule that is missed takes all the seeds.
export SIM_SEED='' SIM_SEEDS=1000 SIM_JOBS=''
missed=0

# sabotage RULE FILE TEXT REPLACEMENT
sabotage() {
    local rule=$1 file=$2 text=$3 replacement=$4 source verdict
    source=$(<"$file")
    if [[ $source != *"$text"* ]]; then
        echo "$file no longer contains '$text': update $0" >&2
        exit 1
    fi
    printf '%s\n' "${source/"$text"/"$replacement"}" >"$work/broken.c"
    # The copy comes first, so the linker leaves the library's own object out.
    "$compiler" -o "$work/simulation" "$work/broken.c" "${arguments[@]}"
    "$work/simulation" >"$work/log" 2>&1 || true
    if verdict=$(grep -m1 '^seed [0-9]* failed: ' "$work/log"); then
        printf 'caught  %-44s %s\n' "$rule" "$verdict"
    else
        printf 'MISSED  %s\n' "$rule"
        missed=$((missed + 1))
    fi
}

if ! SIM_JOBS=$(nproc) "$simulation" >"$work/log" 2>&1; then
    cat "$work/log" >&2
    echo "the simulation fails even with nothing broken" >&2
    exit 1
fi

rules=actuator/rules/ownership.c
sabotage "a static address stays" $rules 'if (ip->is_static)' 'if (false)'
sabotage "a marked address stays" $rules 'if (marks.keep != NULL)' 'if (false)'
sabotage "a shared address stays" $rules 'if (marks.foreign)' 'if (false)'
sabotage "another project's address stays" $rules \
    '!text_equal(ip->project_id, target->project_id)' false
sabotage "an unclaimed one in a shared network stays" $rules '!entry->network.shared' true
sabotage "another cluster's network stays" $rules 'label != NULL && !ours' false
sabotage "a network in use stays" $rules 'entry->users.count > 0' false
sabotage "a newer network stays" $rules 'is_newer(network->created, target->deletion_began)' false
sabotage "our own network is remembered" $rules 'target->saw_own_network ||' ''
sabotage "ids are compared whole" actuator/rules/tags.c 'target_has_id(target, claim.id, claim.length)' \
    'text_has_prefix(claim.id, target->cluster_id)'
sabotage "an untag keeps other tags" actuator/rules/tags.c 'if (!is_our_claim(target, *tag))' 'if (false)'
sabotage "machines go first" actuator/rules/plan.c 'put_machines_first(&planning);' ''
sabotage "the read before a write counts" actuator/release/apply.c 'if (found != LOOK_AS_PLANNED)' 'if (false)'
sabotage "only an empty network is freed" actuator/release/look.c 'in_use == 0' true
sabotage "teardowns lock what they write" actuator/release/locks.c 'is_same_line(rival, lock)' false
sabotage "a stranded address is reported" actuator/release/ledger.c 'result->outcome == APPLIED_STRANDED' false
sabotage "no write rests on a stale read" metalclient/client.c 'METAL_LOOK_LIFE;' 'HOURS(1);'
sabotage "IPAM is read before a free" actuator/release/look.c \
    'look->ipam != NULL && !ipam_answered(look->ipam, err)' false
sabotage "frees pause after a stranding" metalclient/endpoints.c \
    'if (until > endpoint->frees.paused_until)' 'if (false)'
sabotage "a crash hides no stranding" actuator/release/stranding.c '!failed && !entry->is_announced' '!failed'
sabotage "a 403 leaves no doubt" metalclient/refusal.c 'status == 403 || status == 429' 'status == 429'
sabotage "a 429 is honoured" metalclient/endpoints.c 'now < endpoint->rests_until' false
sabotage "SIGTERM lets a sent write finish" metalclient/client.c 'now + WRITE_GRACE' now

driver=actuator/reconcile.c
sabotage "a stored phase does not let go" actuator/teardown.c 'reopen(&attempt.state);' \
    'if (phase_has_ended(attempt.state.phase)) return set_outcome(&attempt), attempt;'
sabotage "only an end lets go" $driver 'attempt.outcome == ATTEMPT_ENDED' true
sabotage "a move releases nothing" $driver 'let_go(drive, err)' 'advance(drive, err)'
sabotage "a move voids the record" actuator/record/records.c \
    'text_equal(record->target.source.uid, source->uid)' false
sabotage "a hold releases nothing" $driver 'hold(drive);' 'advance(drive, err);'
sabotage "an unseen move proves nothing" $driver '!record->state.turn_came;' 'false;'
sabotage "a stripped record is closed" collector/janitor.c 'provider == NULL ||' 'true ||'
sabotage "an unsynced cache is not trusted" actuator/provider.c 'users, err))' 'users, err) * 0)'
collector=collector/leftovers/leftovers.c
sabotage "clusterMayLive is heeded" actuator/record/record.c 'json_is_true(status, "clusterMayLive")' false
sabotage "the collector heeds a live id" $collector 'make_target(pass, &ctx, here,' \
    'make_target(pass, &ctx, (struct roster){0},'
sabotage "the collector heeds every skip" $collector 'VECTOR_PUSH(arena, pass->skips, *skip);' ''
sabotage "the collector lists skips before it writes" collector/leftovers/revisit.c \
    '!revisit->has_fresh_skips' false

if ((missed > 0)); then
    echo "the simulation missed $missed broken rule(s)" >&2
    exit 1
fi
