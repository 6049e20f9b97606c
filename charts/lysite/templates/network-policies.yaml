{{- /* (list $ components) */}}
{{- define "lysite.pods" -}}
matchLabels:
  {{- include "lysite.selector" (list (first .) "") | nindent 2 }}
matchExpressions:
  - {key: app.kubernetes.io/component, operator: In, values: {{ toJson (index . 1) }}}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $workers := keys (omit (include "lysite.components" . | fromYaml) "gateway" "jobs" "aggregator") | sortAlpha }}
{{- $databaseUsers := list "gateway" "jobs" "evolution" "train-kmal-sp" }}

{{- /* Calls within the release: name -> callers, callees, ports. */}}
{{- $calls := dict
  "aggregator" (list (list "gateway" "jobs") (list "aggregator") (list 50051))
  "workers" (list (list "aggregator") $workers (list 50051))
  "test" (list (list "test") (list "gateway") (list 8000 50051)) }}
{{- /* Calls out of it: name -> callers, ports (none for any). */}}
{{- $outward := dict "downloads" (list (list "build-blast" "train-kmal-sp") list) }}
{{- if .Values.postgresql.existingSecret }}
{{- $_ := set $outward "database" (list $databaseUsers (list .Values.postgresql.port)) }}
{{- else }}
{{- $_ := set $calls "database" (list $databaseUsers (list "postgresql") (list 5432)) }}
{{- end }}
{{- if or .Values.jobs.webhookHosts .Values.jobs.smtpSecret }}
{{- $_ := set $outward "deliveries" (list (list "jobs") list) }}
{{- end }}

{{- $rules := dict }}
{{- range $name, $call := $calls }}
{{- $callers := include "lysite.pods" (list $ (index $call 0)) | fromYaml }}
{{- $callees := include "lysite.pods" (list $ (index $call 1)) | fromYaml }}
{{- $ports := list }}{{ range index $call 2 }}{{ $ports = append $ports (dict "port" .) }}{{ end }}
{{- $_ := set $rules (print $name "-in") (dict "podSelector" $callees "policyTypes" (list "Ingress") "ingress" (list (dict "from" (list (dict "podSelector" $callers)) "ports" $ports))) }}
{{- $_ := set $rules (print $name "-out") (dict "podSelector" $callers "policyTypes" (list "Egress") "egress" (list (dict "to" (list (dict "podSelector" $callees)) "ports" $ports))) }}
{{- end }}
{{- range $name, $call := $outward }}
{{- $rule := dict }}{{ range index $call 1 }}{{ $rule = dict "ports" (list (dict "port" .)) }}{{ end }}
{{- $_ := set $rules (print $name "-out") (dict "podSelector" (include "lysite.pods" (list $ (first $call)) | fromYaml) "policyTypes" (list "Egress") "egress" (list $rule)) }}
{{- end }}

# Closes every pod of the release to all but DNS and monitoring. The others each open one path.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "lysite.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "lysite.selector" (list . "") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with $policy.monitoringFrom }}
  ingress:
    - from: {{ toJson . }}
      ports: [{port: 8000}]
  {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range $policy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "lysite.metadata" (list . "gateway-in") | nindent 2 }}
spec:
  podSelector:
    {{- include "lysite.pods" (list . (list "gateway")) | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson $policy.gatewayFrom }}
      ports: [{port: 8000}, {port: 50051}]
{{- range $name, $spec := $rules }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "lysite.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}
