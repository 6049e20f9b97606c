{{- define "lysite.monitoringMetadata" -}}
{{- $metadata := include "lysite.metadata" (list (first .) (index . 1)) | fromYaml -}}
{{- mergeOverwrite $metadata (dict "labels" (index . 2)) | toYaml -}}
{{- end }}

{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "lysite.monitoringMetadata" (list . "" .Values.monitoring.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "lysite.selector" (list . "") | nindent 6 }}
  endpoints:
    - port: http
      interval: 30s
      relabelings:
        - {sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_component], targetLabel: component}
      {{- with .Values.tls.existingSecret }}
      scheme: https
      tlsConfig:
        serverName: {{ include "lysite.name" $ }}-gateway
        ca:
          secret: {name: {{ . }}, key: ca.crt}
      {{- end }}
{{- end }}

{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "lysite.monitoringMetadata" (list . "" .Values.monitoring.labels) | nindent 2 }}
spec:
  {{- /* Held to this namespace, so that two installations do not each raise the other's alerts. */}}
  {{- .Files.Get "files/alerts.yaml" | replace `job="lysite"` (printf `job="lysite", namespace="%s"` .Release.Namespace) | nindent 2 }}
{{- end }}

{{- if .Values.monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lysite.monitoringMetadata" (list . "dashboards" (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  {{- (.Files.Glob "files/dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
