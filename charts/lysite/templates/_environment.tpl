{{- define "lysite.databaseVariables" -}}
{{- if .Values.postgresql.existingSecret -}}
{{ include "lysite.secretVariable" (list "LYSITE_DATABASE_URL" .Values.postgresql.existingSecret "url") }}
{{- else -}}
{{ include "lysite.secretVariable" (list "PGPASSWORD" (include "lysite.secretName" .) "postgres-password") }}
- {name: LYSITE_DATABASE_URL, value: "postgresql://lysite@{{ include "lysite.name" . }}-postgresql:5432/lysite"}
{{- end -}}
{{- end -}}

{{/* (list $ settings) */}}
{{- define "lysite.variables" -}}
{{- $root := first . -}}
{{- $settings := index . 1 -}}
{{- $role := $settings.role -}}
{{- $values := $root.Values -}}
{{- $name := include "lysite.name" $root -}}
{{- $secret := include "lysite.secretName" $root -}}
{{- $plain := dict "LYSITE_HOST" "0.0.0.0" "LYSITE_THREADS" $settings.threads -}}

{{ include "lysite.secretVariable" (list "LYSITE_TOKEN" $secret "token") }}

{{- if $values.tls.existingSecret }}
  {{- $plain = merge $plain (dict "LYSITE_TLS_CERT" "/tls/tls.crt" "LYSITE_TLS_KEY" "/tls/tls.key" "LYSITE_TLS_CA" "/tls/ca.crt" "LYSITE_TLS_SERVER_NAME" (print $name "-gateway")) }}
{{- end }}

{{- if has $role (list "gateway" "jobs" "evolution") }}
{{ include "lysite.databaseVariables" $root }}
{{- end }}

{{- if has $role (list "gateway" "jobs") }}
  {{- $plain = merge $plain (dict "LYSITE_AGGREGATOR_ADDRESS" (print $name "-aggregator:50051") "LYSITE_RETENTION_DAYS" $values.jobs.retentionDays "LYSITE_WEBHOOK_HOSTS" (join "," $values.jobs.webhookHosts) "LYSITE_MAIL_FROM" $values.jobs.mailFrom) }}
{{- else }}
  {{- /* Long enough for callers to look the headless Service up again. */}}
  {{- $_ := set $plain "LYSITE_DRAIN_DELAY" 10 }}
{{- end }}

{{- if eq $role "gateway" }}
{{ include "lysite.secretVariable" (list "SECRET_API_KEYS" $secret "api-keys") }}
  {{- $plain = merge $plain (dict "LYSITE_API_KEYS" (prepend $values.auth.apiKeys "$(SECRET_API_KEYS)" | join ",") "LYSITE_ANONYMOUS" $values.auth.anonymous) }}
{{- else if eq $role "jobs" }}
{{ include "lysite.secretVariable" (list "LYSITE_WEBHOOK_SECRET" $secret "webhook-secret") }}
  {{- with $values.jobs.smtpSecret }}
{{ include "lysite.secretVariable" (list "LYSITE_SMTP_URL" . "url") }}
  {{- end }}
  {{- $_ := set $plain "LYSITE_PUBLIC_URL" ($values.jobs.publicUrl | default (include "lysite.ingressUrl" $root)) }}
{{- else if eq $role "evolution" }}
  {{- $_ := set $plain "LYSITE_DATABASE" (print "/blast/" $values.blast.database) }}
{{- else if eq $role "aggregator" }}
  {{- $classifiers := dict }}
  {{- range $component, $callee := include "lysite.components" $root | fromYaml }}
    {{- $address := printf "%s-%s:50051" $name $component }}
    {{- if $callee.kind }}
      {{- $_ := set $classifiers $callee.kind $address }}
    {{- else if has $component (list "windowing" "evolution") }}
      {{- $_ := set $plain (printf "LYSITE_%s_ADDRESS" (upper $component)) $address }}
    {{- end }}
  {{- end }}
  {{- $_ := set $plain "LYSITE_CLASSIFIER_ADDRESSES" (toJson $classifiers) }}
{{- end }}

{{- range $variable, $value := mergeOverwrite $plain $settings.env }}
{{- if or $value (hasKey $settings.env $variable) }}
{{- /* toJson, because Helm would print a large number as 8.388608e+06. */}}
- {name: {{ $variable }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
{{- end }}
{{- end }}
{{- end -}}

{{- define "lysite.ingressUrl" -}}
{{- if .Values.ingress.enabled -}}
http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}
{{- end -}}
{{- end -}}
