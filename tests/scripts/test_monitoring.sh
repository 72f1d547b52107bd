#!/usr/bin/env bash
# The files in config/monitoring, and hack/promtool.sh.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

RULES=config/monitoring/alerts.yaml

test_the_rules_are_valid() {
    hack/promtool.sh check rules --lint-fatal "$RULES"
}

test_the_alerts_fire_when_they_should() {
    hack/promtool.sh test rules config/monitoring/alerts_test.yaml
}

test_each_alert_is_tested_and_documented() {
    local alerts alert
    alerts=$(grep -oP -- '- alert: \K.*' "$RULES")
    for alert in $alerts; do
        grep -q -- "- alertname: $alert$" config/monitoring/alerts_test.yaml || fail "$alert: no test"
        grep -q "\`$alert\`" docs/monitoring.md || fail "$alert is not in docs/monitoring.md"
    done
}

test_the_alerts_know_which_causes_never_pass() {
    assert_equal "$(grep -oP 'cause[=!]~"\K[^"]*' "$RULES" | uniq | tr '|' '\n' | sort)" \
        "$(sed '/"Interrupted"/q' actuator/rules/blocker.c | tr -d '\n' |
            grep -oP '\] = \{"\K\w+(?=",(?![^}]*MAY_PASS))' | sort)"
}

test_the_queries_of_the_dashboard_parse() {
    jq '{groups: [{name: "dashboard", rules: [.panels[] | "panel:p\(.id)" as $name | .targets[]
        | {record: ($name + .refId), expr: (.expr | gsub("\\$__rate_interval"; "5m"))}]}]}' \
        config/monitoring/dashboard.json >"$scratch/rules.json"
    hack/promtool.sh check rules "$scratch/rules.json"
}

test_the_dashboard_keeps_to_what_plutono_loads() {
    # Plutono is Grafana 7.5: its schema ends at 27, and it knows a data source only by name.
    jq -e '.schemaVersion <= 27
        and ([.. | objects | .datasource | select(. != null)] | unique == ["${datasource}"])
        and ([.panels[].type] | unique == ["timeseries"])
        and ([.panels[].id] | length == (unique | length))' config/monitoring/dashboard.json
}

test_a_promtool_on_the_path_is_preferred() {
    write_program "$scratch/bin/promtool" 'echo "mine $*"'
    assert_equal "$(PATH=$scratch/bin:$PATH hack/promtool.sh check)" "mine check"
}

run_cases
