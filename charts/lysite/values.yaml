# The targets of docker/Dockerfile, wherever you pushed them.
image:
  service: lysite-service
  evolution: lysite-evolution
  training: lysite-training
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# For every role. An entry under `roles`, and then one under `classifiers`, overrides it.
defaults:
  minReplicas: 1
  maxReplicas: 4
  targetCPU: 70  # per cent of the request
  threads: 1
  resources:
    requests: {cpu: 250m, memory: 384Mi}
    limits: {memory: 1Gi}
  env: {}  # further variables, such as LYSITE_LOG_LEVEL
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

roles:
  gateway:
    resources:
      requests: {memory: 512Mi}
      limits: {memory: 2Gi}
  aggregator:  # holds the features of every batch in flight
    threads: 2
    resources:
      limits: {memory: 2Gi}
  windowing: {}
  classifier: {}
  evolution:  # runs only if blast.database is set
    threads: 2  # searches at once
    resources:
      requests: {cpu: "2", memory: 1Gi}
      limits: {memory: 4Gi}
  jobs:  # does not autoscale: minReplicas is its size
    resources:
      requests: {memory: 512Mi}
      limits: {memory: 2Gi}

# One Deployment for each kind. The aggregator itself scores a kind that has `enabled: false`.
classifiers:
  lightgbm: {}
  xgboost: {}
  net: {}
  random-forest: {}
  extra-trees: {}
  gradient-boosting: {}
  adaboost: {}
  svm: {}
  knn: {}
  logistic: {}

auth:
  anonymous: false  # let anyone call the gateway without a key
  apiKeys: []  # NAME:DIGEST lines from `lysite keys new`, beside the generated `admin` key

secrets:
  # A Secret of yours in place of the generated ones, with token, api-keys, postgres-password and
  # webhook-secret; `helm test` also reads api-key from it. Needed where `helm template` does the rendering.
  existingSecret: ""

tls:
  # A Secret with tls.crt, tls.key and ca.crt turns TLS on for every role.
  # The certificate must name the gateway's Service, such as lysite-gateway.
  existingSecret: ""

service:
  type: ClusterIP
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  annotations: {}
  grpcHost: ""  # a second Ingress, for public gRPC
  grpcAnnotations: {}
  tlsSecret: ""

postgresql:
  existingSecret: ""  # a Secret whose `url` names an external server; otherwise one is bundled
  port: 5432  # of an external server, for the network policy
  image: postgres:17-bookworm
  size: 50Gi
  storageClass: ""
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}

jobs:
  retentionDays: 0  # 0 keeps results until they are deleted
  webhookHosts: []
  mailFrom: ""
  smtpSecret: ""  # a Secret whose `url` is the SMTP server
  publicUrl: ""  # for links in mail; default: the Ingress

blast:
  database: ""  # its name on the volume, such as uniref50; setting it brings up the evolution pool
  volume:
    existingClaim: ""
    size: 100Gi
    storageClass: ""  # must offer ReadWriteMany
  buildFromUrl: ""  # a FASTA file; a Job builds the database from it, unless it is already there
  keda:  # scale evolution on the number of searches, not on CPU
    enabled: false
    prometheusUrl: ""

models:  # users' bundles
  enabled: false
  volume:
    existingClaim: ""
    size: 5Gi
    storageClass: ""  # must offer ReadWriteMany
  kmalSpProteinsUrl: ""  # FASTA of the paper's proteins; a Job then trains and installs kmal-sp

fillJobs:
  threads: 4
  resources:
    requests: {cpu: "4", memory: 4Gi}
    limits: {memory: 16Gi}

networkPolicy:
  enabled: true
  gatewayFrom: []  # peers that may call the gateway; default: any
  monitoringFrom:  # peers that may read metrics
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  extraEgress: []  # rules for every role, such as one for a trace collector

monitoring:
  serviceMonitor: false  # these two need the Prometheus operator
  prometheusRule: false
  labels: {}  # by which your Prometheus selects them
  dashboards: false  # a ConfigMap for Grafana's sidecar
