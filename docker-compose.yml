# `docker compose up` trains, with dashboards at http://127.0.0.1:3000. See docs/deployment.md.
name: roam

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-image: &image
  <<: *confined
  image: roam:cpu
  pull_policy: never # The `token` service builds it.
  read_only: true
  tmpfs: [/tmp]
  environment: &environment
    ROAM_TOKEN_FILE: /secrets/token

x-role: &role
  <<: *image
  # A crash is mended, a finished run stays finished, and a mistake is not retried for ever.
  restart: on-failure:5
  stop_grace_period: 15s
  depends_on:
    token: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, /opt/roam/libexec/healthy.sh]
    interval: 5s
    timeout: 5s
    start_period: 60s

x-mounts:
  - &secrets secrets:/secrets:ro
  - &configs ${ROAM_CONFIG_DIR:-.}:/configs:ro
  - &models ${ROAM_MODELS:-./examples/mjcf}:/models:ro

services:
  token:
    <<: *image
    build: {context: ., dockerfile: deploy/Dockerfile}
    entrypoint: [/opt/roam/libexec/make_token.sh]
    network_mode: none
    volumes: ["secrets:/secrets"]

  learner:
    <<: *role
    entrypoint: [/opt/roam/libexec/learner.sh]
    # Lingering lets Prometheus scrape the last epoch, and late actors hear that the run is over.
    command: --listen 0.0.0.0:7000 --metrics 0.0.0.0:9464 --models /models --linger 30
    environment:
      <<: *environment
      ROAM_CONFIG: ${ROAM_CONFIG:-slope}
      ROAM_OPTIONS: ${ROAM_OPTIONS:-}
    volumes: ["runs:/runs", *secrets, *configs, *models]

  actor:
    <<: *role
    command: actor --learner learner:7000 --envserver envserver:7001 --metrics 0.0.0.0:9464
    scale: 2
    volumes: [*secrets]
    depends_on:
      learner: {condition: service_started}
      envserver: {condition: service_started}

  envserver:
    <<: *role
    command: envserver --listen 0.0.0.0:7001 --metrics 0.0.0.0:9464 --models /models
    scale: 2
    volumes: [*secrets, *models]

  # Any other command: docker compose run --rm roam eval runs/slope-0
  roam:
    <<: *image
    profiles: [tools]
    volumes: ["runs:/runs", *secrets, *configs, *models]
    depends_on:
      token: {condition: service_completed_successfully}

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    attach: false
    restart: on-failure:5
    ports: ["127.0.0.1:${ROAM_PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      start_period: 60s

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    attach: false
    restart: on-failure:5
    ports: ["127.0.0.1:${ROAM_GRAFANA_PORT:-3000}:3000"]
    environment:
      # Whoever reaches the port may look. There is no account, and so no password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/learning.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s

volumes:
  runs:
  secrets:
  prometheus:
