{{- /* (list $ component url mounts): a pod that runs files/COMPONENT.sh. */}}
{{- define "lysite.fillPod" -}}
{{- $root := first . }}
{{- $component := index . 1 }}
{{- $mounted := index . 3 -}}
metadata:
  labels:
    {{- include "lysite.selector" (list $root $component) | nindent 4 }}
spec:
  {{- include "lysite.pod" (list $root 10001 $root.Values.defaults) | nindent 2 }}
  restartPolicy: OnFailure
  {{- if has "blast" $mounted }}
  initContainers:
    {{- include "lysite.waitForBlast" $root | nindent 4 }}
  {{- end }}
  containers:
    - name: {{ $component }}
      {{- include "lysite.container" (list $root "training") | nindent 6 }}
      args: [sh, -c, {{ $root.Files.Get (printf "files/%s.sh" $component) | quote }}]
      env:
        - {name: FASTA_URL, value: {{ index . 2 | quote }}}
        - {name: LYSITE_DATABASE, value: /blast/{{ required "The Jobs that fill volumes need blast.database" $root.Values.blast.database }}}
        - {name: LYSITE_THREADS, value: {{ $root.Values.fillJobs.threads | quote }}}
        {{- if has "models+" $mounted }}
        {{- include "lysite.databaseVariables" $root | nindent 8 }}
        {{- end }}
      resources: {{ toJson $root.Values.fillJobs.resources }}
      {{- include "lysite.mounts" (list $root $mounted) | nindent 6 }}
  {{- include "lysite.volumes" (list $root $mounted) | nindent 2 }}
{{- end }}

{{- $pods := list }}
{{- with .Values.blast.buildFromUrl }}
{{- $pods = append $pods (list $ "build-blast" . (list "tmp+" "blast+")) }}
{{- end }}
{{- with .Values.models.kmalSpProteinsUrl }}
{{- if not $.Values.models.enabled }}{{ fail "models.kmalSpProteinsUrl needs models.enabled" }}{{ end }}
{{- $pods = append $pods (list $ "train-kmal-sp" . (list "tmp+" "blast" "models+")) }}
{{- end }}
{{- range $pods }}
{{- $pod := include "lysite.fillPod" . }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A Job cannot be changed, so a changed one gets a new name. */}}
  {{- include "lysite.metadata" (list $ (print (index . 1) "-" (sha256sum $pod | trunc 8))) | nindent 2 }}
spec:
  template:
    {{- $pod | nindent 4 }}
{{- end }}
