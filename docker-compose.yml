# GH_TOKEN=… CIHIST_FOLLOW="--repo OWNER/NAME" docker compose up -d --build     (see docs/scheduling.md)
name: cihist

x-locked-down: &locked-down
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-proxies: &proxies
  HTTPS_PROXY: ${HTTPS_PROXY:-${https_proxy:-}}
  HTTP_PROXY: ${HTTP_PROXY:-${http_proxy:-}}
  ALL_PROXY: ${ALL_PROXY:-${all_proxy:-}}
  NO_PROXY: ${NO_PROXY:-${no_proxy:-}}

x-build: &build
  context: .
  dockerfile: docker/Dockerfile
  args:
    <<: *proxies
    PYTHON_VERSION: ${CIHIST_PYTHON:-3.13}

services:
  sync:
    <<: *locked-down
    build: { <<: *build, target: sync }
    command: cihist sync --every 15m ${CIHIST_TOKEN_FILE:+--token-file /run/secrets/token} ${CIHIST_FOLLOW:-}
    environment:
      <<: *proxies
      SSL_CERT_FILE: ${SSL_CERT_FILE:+/run/secrets/ca}
      CIHIST_DB: /data/history.db
      GH_TOKEN: ${GH_TOKEN:-}
      GH_ENTERPRISE_TOKEN: ${GH_ENTERPRISE_TOKEN:-}
      CIHIST_TOKEN_FILE: ${CIHIST_TOKEN_FILE:+/run/secrets/token}
      CIHIST_APP_ID: ${CIHIST_APP_ID:-}
      CIHIST_APP_KEY_FILE: ${CIHIST_APP_KEY_FILE:+/run/secrets/app_key}
      GITHUB_API_URL: ${GITHUB_API_URL:-}
    secrets: [token, app_key, ca]
    volumes: ["history:/data"]
    healthcheck:
      test: cihist check --max-age 1h || exit 1
      interval: 5m
      start_period: 2m

  datasette:
    <<: *locked-down
    build: { <<: *build, target: datasette }
    command: >-
      datasette serve /data/history.db --metadata /etc/datasette.yml --host 0.0.0.0 --port 8001
      --plugins-dir /etc/datasette --template-dir /etc/datasette
      --setting sql_time_limit_ms 10000 --setting facet_time_limit_ms 10000 --setting suggest_facets off
    depends_on: [sync]
    ports: ["127.0.0.1:8001:8001"]
    volumes: ["history:/data:ro"]

secrets: # Compose wants a file for each, used or not
  token:
    file: ${CIHIST_TOKEN_FILE:-./docker/no-secret}
  app_key:
    file: ${CIHIST_APP_KEY_FILE:-./docker/no-secret}
  ca:
    file: ${SSL_CERT_FILE:-./docker/no-secret}

volumes:
  history:
