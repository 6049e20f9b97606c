{{- if not .Values.postgresql.existingSecret }}
{{- $this := list . "postgresql" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "lysite.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "lysite.name" . }}-postgresql
  selector:
    matchLabels:
      {{- include "lysite.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "lysite.selector" $this | nindent 8 }}
    spec:
      {{- include "lysite.pod" (list . 999 .Values.defaults) | nindent 6 }}
      terminationGracePeriodSeconds: 120
      containers:
        - name: postgresql
          image: {{ .Values.postgresql.image | quote }}
          {{- include "lysite.containerSecurity" . | nindent 10 }}
          args: [-c, max_connections=300]
          env:
            - {name: POSTGRES_USER, value: lysite}
            - {name: PGDATA, value: /var/lib/postgresql/data/lysite}
            {{- include "lysite.secretVariable" (list "POSTGRES_PASSWORD" (include "lysite.secretName" .) "postgres-password") | nindent 12 }}
          ports:
            - {name: postgresql, containerPort: 5432}
          readinessProbe:
            exec: {command: [pg_isready, --host, 127.0.0.1, --username, lysite]}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.postgresql.resources }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: tmp, mountPath: /tmp}
            - {name: sockets, mountPath: /var/run/postgresql}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: sockets, emptyDir: {}}
  # Helm does not own claims made this way, so they survive an uninstall.
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.postgresql.storageClass }}
        storageClassName: {{ . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.postgresql.size }}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "lysite.metadata" $this | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "lysite.selector" $this | nindent 4 }}
  ports:
    - {name: postgresql, port: 5432}
{{- end }}
