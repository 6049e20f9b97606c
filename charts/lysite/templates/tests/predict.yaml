{{- $tls := .Values.tls.existingSecret }}
{{- $mounted := empty $tls | ternary (list "tmp+") (list "tmp+" "tls") }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "lysite.metadata" (list . "test") | nindent 2 }}
  annotations: {helm.sh/hook: test}
spec:
  {{- include "lysite.pod" (list . 10001 .Values.defaults) | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: predict
      {{- include "lysite.container" (list . "service") | nindent 6 }}
      args:
        - bash
        - -ec
        - |
          set -o pipefail
          for server in {{ range list "http%s://%s-gateway:8000" "grpc%s://%s-gateway:50051" }} {{ printf . (empty $tls | ternary "" "s") (include "lysite.name" $) }}{{ end }}; do
            echo MAKEGLTRVLDAAKSGDTEALR | lysite predict - --species ecoli --server $server | grep VLDAAKSGDTEALR
          done
      env:
        {{- include "lysite.secretVariable" (list "LYSITE_API_KEY" (include "lysite.clientSecretName" .) "api-key") | nindent 8 }}
        {{- if $tls }}
        - {name: LYSITE_TLS_CA, value: /tls/ca.crt}
        {{- end }}
      resources: {{ toJson .Values.defaults.resources }}
      {{- include "lysite.mounts" (list . $mounted) | nindent 6 }}
  {{- include "lysite.volumes" (list . $mounted) | nindent 2 }}
