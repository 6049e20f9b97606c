# Replace every example.org name. It expects the Prometheus operator, KEDA, a ReadWriteMany storage class,
# and the Secrets lysite-tls, lysite-public-tls, lysite-database and lysite-smtp.
image:
  service: example.org/lysite-service
  evolution: example.org/lysite-evolution
  training: example.org/lysite-training

defaults:
  minReplicas: 2
  maxReplicas: 10
  resources:
    requests: {cpu: "1"}

roles:
  evolution:
    threads: 4
    maxReplicas: 20
    resources:
      requests: {cpu: "4", memory: 32Gi}  # searches are far quicker when the database fits in memory
      limits: {memory: 32Gi}

tls:
  existingSecret: lysite-tls

ingress:
  enabled: true
  className: nginx
  host: lysite.example.org
  grpcHost: grpc.lysite.example.org
  tlsSecret: lysite-public-tls
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/proxy-body-size: 600m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
  grpcAnnotations:
    nginx.ingress.kubernetes.io/backend-protocol: GRPCS
    nginx.ingress.kubernetes.io/proxy-body-size: 600m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"

postgresql:
  existingSecret: lysite-database

jobs:
  retentionDays: 90
  webhookHosts: [lims.example.org]
  mailFrom: lysite@example.org
  smtpSecret: lysite-smtp

blast:
  database: uniref50
  volume: {storageClass: shared}
  buildFromUrl: https://example.org/uniref50.fasta.gz
  keda:
    enabled: true
    prometheusUrl: http://prometheus-operated.monitoring:9090

models:
  enabled: true
  volume: {storageClass: shared}
  kmalSpProteinsUrl: https://example.org/kmal-sp-proteins.fasta

monitoring:
  serviceMonitor: true
  prometheusRule: true
  dashboards: true
