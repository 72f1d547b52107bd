apiVersion: v1
kind: Service
metadata: {{- include "metal-teardown.metadata" . | nindent 2 }}
  # From these, Gardener makes the network policies that let the seed's Prometheus in.
  annotations:
    networking.resources.gardener.cloud/from-all-seed-scrape-targets-allowed-ports: '[{"port":8080,"protocol":"TCP"}]'
    networking.resources.gardener.cloud/namespace-selectors: '[{"matchLabels":{"kubernetes.io/metadata.name":"garden"}}]'
    networking.resources.gardener.cloud/pod-label-selector-namespace-alias: extensions
spec:
  selector: {{- include "metal-teardown.selector" . | nindent 4 }}
  ports:
  - {name: metrics, port: 8080, targetPort: 8080, protocol: TCP}
