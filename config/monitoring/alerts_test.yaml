# Run by `promtool test rules`. A check without exp_alerts expects silence.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a lasting cause calls an operator early
    interval: 1m
    input_series:
      - series: 'metal_teardown_oldest_blocked_seconds{job="metal-teardown",pod="a",cause="StaticAddress"}'
        values: 0+60x70
      - series: 'metal_teardown_oldest_blocked_seconds{job="metal-teardown",pod="a",cause="MachineAllocated"}'
        values: 0+60x70
    alert_rule_test:
      - {alertname: MetalTeardownNeedsOperator, eval_time: 14m}
      - alertname: MetalTeardownNeedsOperator
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, job: metal-teardown, cause: StaticAddress}
            exp_annotations:
              summary: StaticAddress blocks a teardown and will not pass by itself.

  - name: a passing cause gets an hour
    interval: 1m
    input_series:
      - series: 'metal_teardown_oldest_blocked_seconds{job="metal-teardown",pod="a",cause="StaticAddress"}'
        values: 0+60x70
      - series: 'metal_teardown_oldest_blocked_seconds{job="metal-teardown",pod="a",cause="MachineAllocated"}'
        values: 0+60x70
    alert_rule_test:
      - {alertname: MetalTeardownBlocked, eval_time: 59m}
      - alertname: MetalTeardownBlocked
        eval_time: 62m
        exp_alerts:
          - exp_labels: {severity: warning, job: metal-teardown, cause: MachineAllocated}
            exp_annotations:
              summary: MachineAllocated has blocked a teardown for over an hour.

  - name: the first abandoned teardown fires for an hour
    interval: 1m
    input_series:
      - series: 'metal_teardown_duration_seconds_count{job="metal-teardown",phase="Abandoned"}'
        values: 0x10 1x70
      - series: 'metal_teardown_duration_seconds_count{job="metal-teardown",phase="Done"}'
        values: 0+1x80
    alert_rule_test:
      - {alertname: MetalTeardownAbandoned, eval_time: 9m}
      - {alertname: MetalTeardownAbandoned, eval_time: 75m}
      - alertname: MetalTeardownAbandoned
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: metal-teardown}
            exp_annotations:
              summary: A teardown was given up and may have left resources behind.

  - name: missing answers are failures and 404 is not
    interval: 1m
    input_series:
      - series: 'metal_teardown_metal_requests_total{job="metal-teardown",operation="a",code="404"}'
        values: 0+5x60
      - series: 'metal_teardown_metal_requests_total{job="metal-teardown",operation="b",code="none"}'
        values: 0x30 5+5x30
    alert_rule_test:
      - {alertname: MetalTeardownMetalApiFailing, eval_time: 30m}
      - {alertname: MetalTeardownMetalApiFailing, eval_time: 42m}
      - alertname: MetalTeardownMetalApiFailing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, job: metal-teardown}
            exp_annotations:
              summary: Over a quarter of the requests to metal-api fail.

  - name: only our own lasting reconcile errors count
    interval: 1m
    input_series:
      - series: 'controller_runtime_reconcile_errors_total{job="metal-teardown",controller="infrastructure"}'
        values: 0+1x70
      - series: 'controller_runtime_reconcile_errors_total{job="other",controller="infrastructure"}'
        values: 0+1x70
    alert_rule_test:
      - {alertname: MetalTeardownReconcileErrors, eval_time: 55m}
      - alertname: MetalTeardownReconcileErrors
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: info, job: metal-teardown, controller: infrastructure}
            exp_annotations:
              summary: Reconciles of infrastructure have kept failing for an hour.

  - name: a reconcile that never ends is noticed
    interval: 1m
    input_series:
      - series: 'workqueue_longest_running_processor_seconds{job="metal-teardown",controller="infrastructure"}'
        values: 0+60x20
      - series: 'workqueue_longest_running_processor_seconds{job="other",controller="worker"}'
        values: 5000x20
    alert_rule_test:
      - {alertname: MetalTeardownWorkerStuck, eval_time: 14m}
      - alertname: MetalTeardownWorkerStuck
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, job: metal-teardown, controller: infrastructure}
            exp_annotations:
              summary: A reconcile of infrastructure has run for over 15 minutes.

  - name: the stock controller may overlap for a rollout
    interval: 1m
    input_series:
      - series: 'metal_teardown_stock_controller_active{job="metal-teardown",pod="a"}'
        values: 1x40 0x10
    alert_rule_test:
      - {alertname: MetalTeardownStockControllerActive, eval_time: 25m}
      - {alertname: MetalTeardownStockControllerActive, eval_time: 45m}
      - alertname: MetalTeardownStockControllerActive
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: metal-teardown}
            exp_annotations:
              summary: The stock Infrastructure controller may be running, so metal-teardown writes nothing.

  - name: a watch that keeps failing is told
    interval: 1m
    input_series:
      - series: 'metal_teardown_watches_failing{kind="Infrastructure",pod="a"}'
        values: 0x4 1x30
    alert_rule_test:
      - {alertname: MetalTeardownCannotSee, eval_time: 15m}
      - alertname: MetalTeardownCannotSee
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Infrastructure}
            exp_annotations:
              summary: Infrastructure cannot be watched or read, so deletions may wait. The log says why.

  - name: a standby is fine while there is a leader
    interval: 1m
    input_series:
      - series: 'leader_election_master_status{job="metal-teardown",pod="a"}'
        values: 1x10 0x10
      - series: 'leader_election_master_status{job="metal-teardown",pod="b"}'
        values: 0x20
      - series: 'leader_election_master_status{job="other"}'
        values: 1x20
    alert_rule_test:
      - {alertname: MetalTeardownNoLeader, eval_time: 10m}
      - {alertname: MetalTeardownNoLeader, eval_time: 13m}
      - alertname: MetalTeardownNoLeader
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical, job: metal-teardown}
            exp_annotations:
              summary: No replica of metal-teardown holds the lease.

  - name: one replica is enough
    interval: 1m
    input_series:
      - series: 'up{job="metal-teardown",pod="a"}'
        values: 1x10 0x10
      - series: 'up{job="metal-teardown",pod="b"}'
        values: 0x20
      - series: 'up{job="other"}'
        values: 1x20
    alert_rule_test:
      - {alertname: MetalTeardownDown, eval_time: 10m}
      - {alertname: MetalTeardownDown, eval_time: 13m}
      - alertname: MetalTeardownDown
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of metal-teardown can be scraped.

  - name: only lasting doubts that come from a fault alert
    interval: 1m
    input_series:
      - series: 'metal_teardown_collector_doubts_total{reason="MetalUnreadable",pod="a"}'
        values: 0+1x90
      - series: 'metal_teardown_collector_doubts_total{reason="ListFailed",pod="a"}'
        values: 0x5 1x85
      - series: 'metal_teardown_collector_doubts_total{reason="OtherEndpoint",pod="a"}'
        values: 0+1x90
    alert_rule_test:
      - {alertname: MetalTeardownCollectorInDoubt, eval_time: 50m}
      - alertname: MetalTeardownCollectorInDoubt
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, reason: MetalUnreadable}
            exp_annotations:
              summary: MetalUnreadable has held the collector back for an hour.

  - name: abandoned records alert only where nothing can collect them
    interval: 1m
    input_series:
      - {series: 'metal_teardown_abandoned_records{job="without",pod="leader"}', values: 2x40}
      - {series: 'metal_teardown_abandoned_records{job="without",pod="standby"}', values: 0x40}
      - {series: 'metal_teardown_collector_has_credentials{job="without",pod="leader"}', values: 0x40}
      - {series: 'metal_teardown_abandoned_records{job="collector-off"}', values: 1x40}
      - {series: 'metal_teardown_abandoned_records{job="with"}', values: 2x40}
      - {series: 'metal_teardown_collector_has_credentials{job="with"}', values: 1x40}
      - {series: 'metal_teardown_abandoned_records{job="clean"}', values: 0x40}
      - {series: 'metal_teardown_collector_has_credentials{job="clean"}', values: 0x40}
    alert_rule_test:
      - {alertname: MetalTeardownCannotCollect, eval_time: 14m}
      - alertname: MetalTeardownCannotCollect
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: without}
            exp_annotations:
              summary: "Abandoned records: 2. The collector is off or has no credentials, so their leftovers stay."
          - exp_labels: {severity: warning, job: collector-off}
            exp_annotations:
              summary: "Abandoned records: 1. The collector is off or has no credentials, so their leftovers stay."

  - name: a deletion that hangs before our turn is named, and stays one alert as it moves on
    interval: 1m
    input_series:
      - series: 'metal_teardown_deletion_age_seconds{pod="a",kind="Infrastructure",namespace="shoot--a--b",name="b",standing="Awaited"}'
        values: 0+60x184 stale
      - series: 'metal_teardown_deletion_age_seconds{pod="a",kind="Infrastructure",namespace="shoot--a--b",name="b",standing="Deleting"}'
        values: _x185 11100+60x10
    alert_rule_test:
      - {alertname: MetalTeardownDeletionSlow, eval_time: 179m}
      - alertname: MetalTeardownDeletionSlow
        eval_time: 182m
        exp_alerts: &slow
          - exp_labels: {severity: warning, kind: Infrastructure, namespace: shoot--a--b, name: b}
            exp_annotations:
              summary: The deletion or migration of shoot--a--b/b has lasted over three hours.
      - {alertname: MetalTeardownDeletionSlow, eval_time: 190m, exp_alerts: *slow}
