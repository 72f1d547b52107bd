# Other controllers expose controller-runtime's metrics too, so rules on those select our job.
groups:
  - name: metal-teardown
    rules:
      - alert: MetalTeardownNeedsOperator
        expr: |
          max without (instance, pod) (metal_teardown_oldest_blocked_seconds{
            cause=~"StaticAddress|ForeignAddress|KeptAddress|MachineAddress|StrandedAddress|HalfFreedNetwork|AmbiguousID|KeyRefused|RoleTooWeak|InvalidConfig|MissingCredentials|UnknownPartition|ShootFailed|Paused|StepFailed|MissingRight"
          }) > 900
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cause }} blocks a teardown and will not pass by itself."
      - alert: MetalTeardownBlocked
        expr: |
          max without (instance, pod) (metal_teardown_oldest_blocked_seconds{
            cause!~"StaticAddress|ForeignAddress|KeptAddress|MachineAddress|StrandedAddress|HalfFreedNetwork|AmbiguousID|KeyRefused|RoleTooWeak|InvalidConfig|MissingCredentials|UnknownPartition|ShootFailed|Paused|StepFailed|MissingRight"
          }) > 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cause }} has blocked a teardown for over an hour."
      - alert: MetalTeardownAbandoned
        expr: |
          sum without (instance, pod, phase) (
            increase(metal_teardown_duration_seconds_count{phase="Abandoned"}[1h])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: A teardown was given up and may have left resources behind.
      - alert: MetalTeardownCannotCollect
        expr: |
          max without (instance, pod) (metal_teardown_abandoned_records) > 0
          unless max without (instance, pod) (metal_teardown_collector_has_credentials) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Abandoned records: {{ $value }}. The collector is off or has no credentials, so their leftovers stay."
      # Longer than the two hours that Gardener gives a drain by default.
      - alert: MetalTeardownDeletionSlow
        expr: max without (instance, pod, standing) (metal_teardown_deletion_age_seconds) > 10800
        labels: {severity: warning}
        annotations:
          summary: "The deletion or migration of {{ $labels.namespace }}/{{ $labels.name }} has lasted over three hours."
      - alert: MetalTeardownMetalApiFailing
        expr: |
          sum without (instance, pod, operation, code) (
            rate(metal_teardown_metal_requests_total{code=~"none|401|403|429|5.."}[10m])
          )
          / sum without (instance, pod, operation, code) (
            rate(metal_teardown_metal_requests_total[10m])
          ) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the requests to metal-api fail.
      - alert: MetalTeardownReconcileErrors
        expr: |
          sum without (instance, pod) (
            rate(controller_runtime_reconcile_errors_total{job=~".*metal-teardown.*"}[30m])
          ) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Reconciles of {{ $labels.controller }} have kept failing for an hour."
      - alert: MetalTeardownWorkerStuck
        expr: |
          max without (instance, pod, name) (
            workqueue_longest_running_processor_seconds{job=~".*metal-teardown.*"}
          ) > 900
        labels: {severity: warning}
        annotations:
          summary: "A reconcile of {{ $labels.controller }} has run for over 15 minutes."
      - alert: MetalTeardownStockControllerActive
        expr: max without (instance, pod) (metal_teardown_stock_controller_active) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The stock Infrastructure controller may be running, so metal-teardown writes nothing.
      - alert: MetalTeardownCollectorInDoubt
        expr: |
          sum without (instance, pod) (increase(metal_teardown_collector_doubts_total{
            reason=~"ListFailed|CacheNotSynced|MetalUnreadable|InvalidRule"
          }[30m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.reason }} has held the collector back for an hour."
      - alert: MetalTeardownCannotSee
        expr: |
          max without (instance, pod) (metal_teardown_watches_failing{kind!~"MetalStackFirewall.*"}) > 0
          or max without (instance, pod) (metal_teardown_unreadable_objects) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} cannot be watched or read, so deletions may wait. The log says why."
      - alert: MetalTeardownNoLeader
        expr: |
          max without (instance, pod, name) (
            leader_election_master_status{job=~".*metal-teardown.*"}
          ) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of metal-teardown holds the lease.
      - alert: MetalTeardownDown
        expr: absent(up{job=~".*metal-teardown.*"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of metal-teardown can be scraped.
