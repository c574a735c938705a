# Temporal has no authentication here, so every port is published on loopback only.
name: subagents

services:
  worker:
    build: { context: ../.., dockerfile: examples/deployed-worker/Dockerfile }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:?Set ANTHROPIC_API_KEY}
      OTEL_EXPORTER_OTLP_ENDPOINT:
    ports: ['127.0.0.1:8080:8080', '127.0.0.1:9464:9464']
    init: true
    restart: unless-stopped
    # The worker lets calls in flight finish for 25 seconds.
    stop_grace_period: 40s
    depends_on:
      namespace: { condition: service_completed_successfully }

  postgres:
    image: postgres:16
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes: ['postgres:/var/lib/postgresql/data']
    restart: unless-stopped
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username temporal
      interval: 2s
      retries: 60

  schema:
    image: &admin-tools temporalio/admin-tools:1.31.0
    environment:
      SQL_PASSWORD: *password
    entrypoint: [sh, -euc]
    command:
      - |
        sql() { temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal "$$@"; }
        for store in temporal temporal_visibility; do
          sql --db $$store create
          sql --db $$store setup-schema -v 0.0
          sql --db $$store update-schema -d /etc/temporal/schema/postgresql/v12/$${store#temporal_}/versioned
        done
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic-config.yaml
    volumes: ['./dynamic-config.yaml:/etc/temporal/dynamic-config.yaml:ro']
    ports: ['127.0.0.1:7233:7233']
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }

  namespace:
    image: *admin-tools
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [sh, -euc]
    command:
      - |
        for attempt in $$(seq 60); do
          temporal operator namespace describe --namespace default && exit
          temporal operator namespace create --namespace default --retention 90d || sleep 2
        done
        exit 1
    depends_on: [temporal]

  ui:
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:8233:8080']
    depends_on: [temporal]

volumes:
  postgres:
