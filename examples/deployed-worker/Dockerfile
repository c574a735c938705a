# Built from the repository's root. In your own project, drop this stage and run `npm ci --omit=dev` in the next.
FROM node:24-slim AS package
WORKDIR /source
COPY package.json package-lock.json tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm ci && npm pack

# Temporal's worker needs glibc, so not Alpine, and the system's certificates for TLS.
FROM node:24-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=package /source/durable-subagents-*.tgz ./
RUN npm install ./durable-subagents-*.tgz @ai-sdk/anthropic@4 @opentelemetry/sdk-node@0.302 zod@4
COPY examples/deployed-worker/subagents.config.ts examples/deployed-worker/tracing.mjs ./

USER node
ENV NODE_ENV=production OTEL_SERVICE_NAME=subagents-worker
EXPOSE 8080 9464
HEALTHCHECK --start-period=30s CMD ["node", "-e", "fetch('http://127.0.0.1:8080/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]
CMD ["node", "--import", "./tracing.mjs", "node_modules/.bin/subagents", "worker", "--log-format", "json", "--host", "0.0.0.0", "--health-port", "8080", "--metrics-port", "9464"]
