{{- $tls := .Values.tls.existingSecret }}
{{- range $component, $settings := include "lysite.components" . | fromYaml }}
{{- $this := list $ $component }}
{{- $role := $settings.role }}
{{- $mounted := list "tmp+" }}
{{- if $tls }}{{ $mounted = append $mounted "tls" }}{{ end }}
{{- if eq $role "evolution" }}{{ $mounted = append $mounted "blast" }}{{ end }}
{{- if and $.Values.models.enabled (not (has $role (list "gateway" "jobs"))) }}{{ $mounted = append $mounted "models" }}{{ end }}
---
apiVersion: apps/v1
kind: {{ eq $role "jobs" | ternary "StatefulSet" "Deployment" }}
metadata:
  {{- include "lysite.metadata" $this | nindent 2 }}
spec:
  {{- if eq $role "jobs" }}
  # A replica takes up its own jobs again by its stable name.
  serviceName: {{ include "lysite.name" $ }}-jobs
  podManagementPolicy: Parallel
  replicas: {{ $settings.minReplicas }}
  {{- else }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  {{- end }}
  selector:
    matchLabels:
      {{- include "lysite.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "lysite.selector" $this | nindent 8 }}
      annotations: {{ toJson $settings.podAnnotations }}
    spec:
      {{- include "lysite.pod" (list $ 10001 $settings) | nindent 6 }}
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "lysite.selector" $this | nindent 14 }}
      {{- if eq $role "jobs" }}
      initContainers:
        - name: migrate
          {{- include "lysite.container" (list $ "service") | nindent 10 }}
          args: [lysite, jobs, migrate]
          env:
            {{- include "lysite.databaseVariables" $ | nindent 12 }}
          resources: {{ toJson $settings.resources }}
          {{- include "lysite.mounts" (list $ $mounted) | nindent 10 }}
      {{- else if eq $role "evolution" }}
      initContainers:
        {{- include "lysite.waitForBlast" $ | nindent 8 }}
      {{- end }}
      containers:
        - name: {{ $role }}
          {{- include "lysite.container" (list $ (eq $role "evolution" | ternary "evolution" "service")) | nindent 10 }}
          {{- if eq $role "gateway" }}
          args: [bentoml, serve, "lysite_services.gateway.bento:Lysite", --host, $(LYSITE_HOST), --port, "8000"
            {{- if $tls }}, --ssl-certfile, $(LYSITE_TLS_CERT), --ssl-keyfile, $(LYSITE_TLS_KEY){{ end }}]
          lifecycle:
            # BentoML stops listening at SIGTERM, so the Service must have forgotten this pod by then.
            preStop:
              exec: {command: [sleep, "10"]}
          {{- else }}
          args: [lysite, serve, {{ $role }}{{ with $settings.kind }}, --kind, {{ . }}{{ end }}]
          {{- end }}
          env:
            {{- include "lysite.variables" (list $ $settings) | nindent 12 }}
          ports:
            - {name: http, containerPort: 8000}
            {{- if ne $role "jobs" }}
            - {name: grpc, containerPort: 50051}
            {{- end }}
          {{- $scheme := empty $tls | ternary "HTTP" "HTTPS" }}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 3
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          resources: {{ toJson $settings.resources }}
          {{- include "lysite.mounts" (list $ $mounted) | nindent 10 }}
      {{- include "lysite.volumes" (list $ $mounted) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "lysite.metadata" $this | nindent 2 }}
  {{- if eq $role "gateway" }}
  annotations: {{ toJson $.Values.service.annotations }}
  {{- end }}
spec:
  {{- if eq $role "gateway" }}
  type: {{ $.Values.service.type }}
  {{- else }}
  # Callers see every pod and take turns; behind one address, a gRPC connection would stay with one pod.
  clusterIP: None
  {{- end }}
  selector:
    {{- include "lysite.selector" $this | nindent 4 }}
  ports:
    - {name: http, port: 8000, targetPort: http}
    {{- if ne $role "jobs" }}
    - {name: grpc, port: 50051, targetPort: grpc}
    {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "lysite.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "lysite.selector" $this | nindent 6 }}
{{- end }}
