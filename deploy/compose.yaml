# PostgreSQL, three replicas and nginx. In this folder:
#
#   (umask 077; for name in POSTGRES_PASSWORD TOOLBAY_SECRET_KEY TOOLBAY_METRICS_TOKEN; do
#     echo "$name=$(openssl rand -hex 32)"; done >> .env)
#   docker compose up -d --build
#   docker compose exec toolbay-1 toolbay key create me --admin
#
# Keep .env: the logins in the database cannot be read without its TOOLBAY_SECRET_KEY.
name: toolbay

x-replica: &replica
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment:
    # This PostgreSQL has no certificate, and only the services below are on its network. For one on another machine,
    # use sslmode=verify-full.
    TOOLBAY_DATABASE_URL: postgres://toolbay:${POSTGRES_PASSWORD:?set it in .env}@postgres/toolbay?sslmode=disable
    TOOLBAY_SECRET_KEY: ${TOOLBAY_SECRET_KEY:?set it in .env}
    TOOLBAY_PUBLIC_URL: ${TOOLBAY_PUBLIC_URL:-http://localhost:12005}
    TOOLBAY_METRICS_TOKEN: ${TOOLBAY_METRICS_TOKEN:-}
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped
  # 30 s for calls in flight, and then time to stop the servers and write the log.
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: toolbay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the image first runs a server on its socket alone, to set up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=toolbay]
      interval: 2s
      retries: 30
    restart: unless-stopped

  # Each has its service's name as its host name, so that Prometheus may call it by that.
  toolbay-1:
    <<: *replica
    hostname: toolbay-1
    volumes: ["home-1:/var/lib/toolbay"]
  toolbay-2:
    <<: *replica
    hostname: toolbay-2
    volumes: ["home-2:/var/lib/toolbay"]
  toolbay-3:
    <<: *replica
    hostname: toolbay-3
    volumes: ["home-3:/var/lib/toolbay"]

  # It looks the replicas up as it starts. After replacing one: docker compose exec nginx nginx -s reload
  nginx:
    image: nginx:stable
    # Plain HTTP, so for this machine alone. For others, put TLS in front and set TOOLBAY_PUBLIC_URL.
    ports: ["127.0.0.1:12005:80"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on:
      toolbay-1: { condition: service_healthy }
      toolbay-2: { condition: service_healthy }
      toolbay-3: { condition: service_healthy }
    restart: unless-stopped

volumes:
  database:
  home-1:
  home-2:
  home-3:
