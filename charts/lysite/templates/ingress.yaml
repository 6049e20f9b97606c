{{- if .Values.ingress.enabled }}
{{- $ingress := .Values.ingress }}
{{- /* Not the whole of "/": metrics need no key, and stay inside the cluster. */}}
{{- $paths := dict "/" "Exact" }}
{{- range list "/v1" "/jobs" "/static" "/viewer" "/docs" "/static-offline-docs" "/openapi.json" "/species.json" }}
{{- $_ := set $paths . (contains "." . | ternary "ImplementationSpecific" "Prefix") }}
{{- end }}
{{- $http := dict "host" (required "The Ingress needs ingress.host" $ingress.host) "annotations" $ingress.annotations "paths" $paths }}
{{- $grpc := dict "host" $ingress.grpcHost "annotations" $ingress.grpcAnnotations "paths" (dict "/" "Prefix") }}
{{- range $port, $rule := dict "http" $http "grpc" $grpc }}
{{- if $rule.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "lysite.metadata" (list $ $port) | nindent 2 }}
  annotations: {{ toJson $rule.annotations }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {hosts: [{{ $rule.host | quote }}], secretName: {{ . }}}
  {{- end }}
  rules:
    - host: {{ $rule.host | quote }}
      http:
        paths:
          {{- range $path, $type := $rule.paths }}
          - path: {{ $path }}
            pathType: {{ $type }}
            backend:
              service: {name: {{ include "lysite.name" $ }}-gateway, port: {name: {{ $port }}}}
          {{- end }}
{{- end }}
{{- end }}
{{- end }}
