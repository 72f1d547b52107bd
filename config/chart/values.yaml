image:
  # No image is published: build one and name it here.
  repository: metal-teardown
  # The chart's appVersion if empty. A value that starts with "sha256:" is a digest.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# gardener, or clusterAPI to run beside the metal-stack Cluster API provider.
mode: gardener

replicaCount: 2

# Log each plan and write nothing. This is safe beside the stock controller.
dryRun: false
ignoreOperationAnnotation: false
concurrentReconciles: 5
logLevel: info
# More flags. They come last, so they win.
extraArgs: []

metal:
  # For the collector and for Cluster API clusters. A shoot always uses its `cloudprovider` Secret.
  # Either name a Secret with the keys METAL_API_URL and METAL_API_HMAC (with
  # METAL_API_HMAC_AUTH_TYPE) or METAL_API_TOKEN, or give the values below.
  existingSecret: ""
  url: ""
  hmac: ""
  hmacAuthType: ""
  token: ""
  # PEM certificates that replace the system's for every metal-api, the shoots' included.
  caBundle: ""

rbac:
  # Lets Migrate take the finalizer off machine-class Secrets; without that a migration hangs. Their
  # names are not known in advance, so this grants access to every Secret. Only in mode gardener.
  machineClassSecrets: true
  # Lets policy steps reach Cluster API workload clusters through their <name>-kubeconfig Secrets.
  # RBAC has no name patterns, so this grants get on every Secret; extraRules can name them instead.
  kubeconfigSecrets: false
  # Lets the controller keep a finalizer on Cluster API firewall templates that are in use. The
  # metal-stack provider never frees a firewall whose template went first.
  firewallTemplates: true
  # More rules, granted in the whole cluster.
  extraRules: []

# TeardownPolicies and OrphanRules, each as NAME: SPEC.
policies: {}
orphanRules: {}

# Only in mode gardener.
networkPolicy:
  # Where the pods may connect to when Helm installs them; one empty rule means anywhere.
  # gardenlet's own policies apply where it installs them.
  egress: [{}]
  # The pods of a metal-api inside the seed, or of the ingress controller in front of it.
  metalAPI:
    namespace: ""
    podLabels: {}
    # The pods' port, not the Service's. 0 means any.
    port: 0

monitoring:
  # A PrometheusRule and a ServiceMonitor; in mode gardener, for the seed's aggregate Prometheus.
  alerts: false
  # A ConfigMap; in mode gardener, for the seed's Plutono.
  dashboard: false
  # More labels on these objects, for another Prometheus or Grafana to select them by.
  labels: {}

resources:
  requests: {cpu: 20m, memory: 64Mi}
  # Room for each of five workers to tear down a shoot with 2,000 addresses. Other clusters'
  # addresses cost nothing, since lists are filtered as they arrive.
  limits: {cpu: "2", memory: 256Mi}

podLabels: {}
podAnnotations: {}
# If empty: gardener-system-900 where gardenlet installs the chart, and none elsewhere.
priorityClassName: ""
nodeSelector: {}
tolerations: []

# Filled in by gardenlet.
gardener: {}
