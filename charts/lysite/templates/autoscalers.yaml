{{- range $component, $settings := omit (include "lysite.components" . | fromYaml) "jobs" }}
{{- $target := dict "apiVersion" "apps/v1" "kind" "Deployment" "name" (print (include "lysite.name" $) "-" $component) }}
{{- $most := max $settings.minReplicas $settings.maxReplicas }}
---
{{- if and (eq $component "evolution") $.Values.blast.keda.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "lysite.metadata" (list $ $component) | nindent 2 }}
spec:
  scaleTargetRef: {{ toJson $target }}
  minReplicaCount: {{ $settings.minReplicas }}
  maxReplicaCount: {{ $most }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "blast.keda needs blast.keda.prometheusUrl" $.Values.blast.keda.prometheusUrl | quote }}
        query: sum(lysite_searches_queued{namespace="{{ $.Release.Namespace }}"} + lysite_searches_running)
        threshold: {{ $settings.threads | quote }}
{{- else }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "lysite.metadata" (list $ $component) | nindent 2 }}
spec:
  scaleTargetRef: {{ toJson $target }}
  minReplicas: {{ $settings.minReplicas }}
  maxReplicas: {{ $most }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $settings.targetCPU }}}
{{- end }}
{{- end }}
