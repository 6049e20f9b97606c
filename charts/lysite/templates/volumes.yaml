{{- range $name, $wanted := dict "blast" .Values.blast.database "models" .Values.models.enabled }}
{{- $volume := (index $.Values $name).volume }}
{{- if and $wanted (not $volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "lysite.metadata" (list $ $name) | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteMany]
  {{- with $volume.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: {storage: {{ $volume.size }}}
{{- end }}
{{- end }}
