{{/* Short enough that the longest component, and a StatefulSet's revision hash, still fit in 63 characters. */}}
{{- define "lysite.name" -}}
{{- $name := contains "lysite" .Release.Name | ternary .Release.Name (printf "%s-lysite" .Release.Name) -}}
{{- if gt (len $name) 34 -}}
{{- printf "%s-%s" (trunc 27 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end -}}

{{/* These take (list $ component). Without a component they cover the whole release. */}}
{{- define "lysite.selector" -}}
app.kubernetes.io/name: lysite
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with index . 1 }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end -}}

{{- define "lysite.metadata" -}}
{{- $root := first . -}}
name: {{ list (include "lysite.name" $root) (index . 1) | compact | join "-" }}
namespace: {{ $root.Release.Namespace }}
labels:
  {{- include "lysite.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end -}}

{{/* Every workload of lysite's own, by component, with its settings merged. */}}
{{- define "lysite.components" -}}
{{- $all := dict -}}
{{- range $role, $own := .Values.roles -}}
  {{- $settings := mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $own) (dict "role" $role) -}}
  {{- if eq $role "classifier" -}}
    {{- range $kind, $ofKind := $.Values.classifiers -}}
      {{- if dig "enabled" true $ofKind -}}
        {{- $_ := set $all (print "classifier-" $kind) (mergeOverwrite (deepCopy $settings) (deepCopy $ofKind) (dict "kind" $kind)) -}}
      {{- end -}}
    {{- end -}}
  {{- else if or (ne $role "evolution") $.Values.blast.database -}}
    {{- $_ := set $all $role $settings -}}
  {{- end -}}
{{- end -}}
{{- toYaml $all -}}
{{- end -}}

{{- define "lysite.secretName" -}}
{{- .Values.secrets.existingSecret | default (include "lysite.name" .) -}}
{{- end -}}

{{- define "lysite.clientSecretName" -}}
{{- .Values.secrets.existingSecret | default (printf "%s-client" (include "lysite.name" .)) -}}
{{- end -}}

{{/* (list variable secret key) */}}
{{- define "lysite.secretVariable" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}
{{- end -}}

{{/* (list $ target) */}}
{{- define "lysite.container" -}}
{{- $root := first . -}}
image: "{{ index $root.Values.image (index . 1) }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}"
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
{{ include "lysite.containerSecurity" $root }}
{{- end -}}

{{- define "lysite.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{/* (list $ user settings) */}}
{{- define "lysite.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false  # they would become LYSITE_ variables
securityContext:
  runAsNonRoot: true
  runAsUser: {{ index . 1 }}
  runAsGroup: {{ index . 1 }}
  fsGroup: {{ index . 1 }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson (first .).Values.image.pullSecrets }}
nodeSelector: {{ toJson (index . 2).nodeSelector }}
tolerations: {{ toJson (index . 2).tolerations }}
{{- end -}}

{{/* (list $ names). Each name is mounted at /NAME; one that ends in "+" may be written. */}}
{{- define "lysite.mounts" -}}
volumeMounts:
  {{- range index . 1 }}
  - {name: {{ trimSuffix "+" . }}, mountPath: /{{ trimSuffix "+" . }}, readOnly: {{ not (hasSuffix "+" .) }}}
  {{- end }}
{{- end -}}

{{- define "lysite.volumes" -}}
{{- $root := first . -}}
volumes:
  {{- range index . 1 }}
  {{- $name := trimSuffix "+" . }}
  - name: {{ $name }}
    {{- if eq $name "tmp" }}
    emptyDir: {}
    {{- else if eq $name "tls" }}
    secret: {secretName: {{ $root.Values.tls.existingSecret | quote }}}
    {{- else }}
    persistentVolumeClaim:
      claimName: {{ (index $root.Values $name).volume.existingClaim | default (printf "%s-%s" (include "lysite.name" $root) $name) }}
    {{- end }}
  {{- end }}
{{- end -}}

{{- define "lysite.waitForBlast" -}}
- name: wait-for-blast
  {{- include "lysite.container" (list . "evolution") | nindent 2 }}
  command: [sh, -c, 'until blastdbcmd -db "$0" -info; do sleep 30; done', /blast/{{ .Values.blast.database }}]
  resources:
    requests: {cpu: 10m, memory: 64Mi}
  {{- include "lysite.mounts" (list . (list "blast")) | nindent 2 }}
{{- end -}}
