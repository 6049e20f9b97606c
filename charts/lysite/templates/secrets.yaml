{{- if not .Values.secrets.existingSecret }}
{{- /* Made once, then read back at each upgrade. They outlive an uninstall, as the database's volume does. */}}
{{- $servers := (lookup "v1" "Secret" .Release.Namespace (include "lysite.secretName" .)).data | default dict }}
{{- $client := (lookup "v1" "Secret" .Release.Namespace (include "lysite.clientSecretName" .)).data | default dict }}
{{- $key := get $client "api-key" | b64dec | default (print "lysite_" (randAlphaNum 43)) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "lysite.metadata" (list . "") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  token: {{ get $servers "token" | default (randAlphaNum 48 | b64enc) | quote }}
  postgres-password: {{ get $servers "postgres-password" | default (randAlphaNum 48 | b64enc) | quote }}
  webhook-secret: {{ get $servers "webhook-secret" | default (print "whsec_" (randBytes 32) | b64enc) | quote }}
  api-keys: {{ print "admin:" (sha256sum $key) | b64enc | quote }}
---
# Apart from the rest, so that servers see only its digest.
apiVersion: v1
kind: Secret
metadata:
  {{- include "lysite.metadata" (list . "client") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  api-key: {{ b64enc $key | quote }}
{{- end }}
