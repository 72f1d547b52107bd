{{- $inline := include "metal-teardown.credentials" . -}}
{{- $clusterAPI := eq .Values.mode "clusterAPI" -}}
{{- if and $clusterAPI (not (or $inline .Values.metal.existingSecret)) -}}
{{- fail "mode clusterAPI needs metal credentials: metal.existingSecret, or metal.url with metal.hmac or metal.token" -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "metal-teardown.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  revisionHistoryLimit: 2
  selector:
    matchLabels: {{- include "metal-teardown.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "metal-teardown.labels" . | nindent 8 }}
        {{- if not $clusterAPI }}
        networking.gardener.cloud/to-dns: allowed
        networking.gardener.cloud/to-runtime-apiserver: allowed
        networking.gardener.cloud/to-public-networks: allowed
        networking.gardener.cloud/to-private-networks: allowed
        networking.resources.gardener.cloud/to-all-shoots-kube-apiserver-tcp-443: allowed
        {{- end }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        prometheus.io/name: metal-teardown
        # Credentials are read at start-up, so a change must replace the pods.
        checksum/metal: {{ toJson .Values.metal | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: metal-teardown
      {{- if or .Values.priorityClassName .Values.gardener }}
      priorityClassName: {{ .Values.priorityClassName | default "gardener-system-900" | quote }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "metal-teardown.selector" . | nindent 12 }}
      containers:
      - name: metal-teardown
        image: {{ include "metal-teardown.image" . | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        {{- if $clusterAPI }}
        - --controllers=metalstackcluster,collector
        {{- end }}
        - --infrastructure-max-concurrent-reconciles={{ .Values.concurrentReconciles }}
        - --log-level={{ .Values.logLevel }}
        {{- if .Values.dryRun }}
        - --dry-run
        {{- end }}
        {{- if .Values.ignoreOperationAnnotation }}
        - --ignore-operation-annotation
        {{- end }}
        {{- if .Values.metal.caBundle }}
        - --metal-ca-file=/etc/metal-teardown/ca.crt
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        {{- if or $inline .Values.metal.existingSecret }}
        env:
        {{- range $key := list "METAL_API_URL" "METAL_API_HMAC" "METAL_API_HMAC_AUTH_TYPE" "METAL_API_TOKEN" }}
        - name: {{ $key }}
          valueFrom:
            secretKeyRef:
              name: {{ $.Values.metal.existingSecret | default "metal-teardown" | quote }}
              key: {{ $key }}
              optional: {{ ne $key "METAL_API_URL" }}
        {{- end }}
        {{- end }}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
          timeoutSeconds: 5
        resources: {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
      {{- if .Values.metal.caBundle }}
        volumeMounts:
        - {name: metal-ca, mountPath: /etc/metal-teardown, readOnly: true}
      volumes:
      - name: metal-ca
        configMap: {name: metal-teardown}
      {{- end }}
