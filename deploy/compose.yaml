# The split services on one machine. docs/deployment.md says how to write the .env file that it needs.
name: lysite

x-role: &role
  image: lysite-service
  build: {context: .., dockerfile: docker/Dockerfile, target: service}
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 60s
  volumes: [/tmp, "${MODEL_FOLDER:-models}:/models:ro"]
  environment: &token
    LYSITE_TOKEN: ${LYSITE_TOKEN:?set it in .env}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
    start_period: 2m

x-database: &database
  LYSITE_DATABASE_URL: postgresql://lysite@postgres:5432/lysite
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}

x-after-database: &after-database
  postgres: {condition: service_healthy}

services:
  gateway:
    <<: *role
    command: [bentoml, serve, "lysite_services.gateway.bento:Lysite", --port, "8000"]
    ports: [127.0.0.1:8000:8000, 127.0.0.1:50051:50051]
    depends_on: *after-database
    environment:
      <<: [*token, *database]
      LYSITE_AGGREGATOR_ADDRESS: aggregator:50051
      LYSITE_API_KEYS: ${LYSITE_API_KEYS:?set it in .env}

  jobs:
    <<: *role
    command: [lysite, serve, jobs]
    depends_on: *after-database
    environment:
      <<: [*token, *database]
      LYSITE_AGGREGATOR_ADDRESS: aggregator:50051

  aggregator:
    <<: *role
    command: [lysite, serve, aggregator]
    environment:
      <<: *token
      LYSITE_WINDOWING_ADDRESS: windowing:50051
      LYSITE_EVOLUTION_ADDRESS: evolution:50051
      LYSITE_CLASSIFIER_ADDRESSES: '{"lightgbm": "lightgbm:50051", "xgboost": "xgboost:50051", "net": "net:50051"}'
      LYSITE_CLASSIFIER_ADDRESS: other-classifiers:50051

  windowing:
    <<: *role
    command: [lysite, serve, windowing]

  evolution:
    <<: *role
    image: lysite-evolution
    build: {context: .., dockerfile: docker/Dockerfile, target: evolution}
    command: [lysite, serve, evolution]
    volumes: [/tmp, "${MODEL_FOLDER:-models}:/models:ro", "${BLAST_FOLDER:-blast}:/blast:ro"]
    depends_on: *after-database
    environment:
      <<: [*token, *database]
      LYSITE_DATABASE: ${BLAST_DATABASE:+/blast/${BLAST_DATABASE}}

  lightgbm:
    <<: *role
    command: [lysite, serve, classifier, --kind, lightgbm]

  xgboost:
    <<: *role
    command: [lysite, serve, classifier, --kind, xgboost]

  net:
    <<: *role
    command: [lysite, serve, classifier, --kind, net]

  other-classifiers:
    <<: *role
    command: [lysite, serve, classifier]

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    volumes: [postgres:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: lysite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lysite]
      interval: 3s
      retries: 40

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: [127.0.0.1:9090:9090]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: [127.0.0.1:3000:3000]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./grafana:/etc/grafana/provisioning:ro
      - ./dashboards:/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  blast:
  grafana:
  models:
  postgres:
  prometheus:
