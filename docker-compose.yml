# docs/deployment.md explains this file. Its variables go in a file called .env beside it.
name: nanometrologia

x-application: &application
  build: .
  init: true
  restart: unless-stopped
  environment:
    NANOMETROLOGIA_DATABASE_URL: postgresql://nanometrologia@database/nanometrologia
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose one, and put it in .env}
    NANOMETROLOGIA_PUBLIC_URL: ${NANOMETROLOGIA_PUBLIC_URL:-}
    NANOMETROLOGIA_ALLOWED_HOSTS: ${NANOMETROLOGIA_ALLOWED_HOSTS:-}
    NANOMETROLOGIA_LABORATORY_NAME: ${NANOMETROLOGIA_LABORATORY_NAME:-}
    NANOMETROLOGIA_THREADS: ${NANOMETROLOGIA_THREADS:-}
  volumes:
    - data:/data
  depends_on:
    database:
      condition: service_healthy

services:
  web:
    <<: *application
    command: [nanometrologia, serve, --host, 0.0.0.0, --port, "8000", --no-browser, --no-link, --no-worker]
    ports:
      - 127.0.0.1:8000:8000  # for a TLS proxy on this machine

  worker:
    <<: *application
    build:
      context: .
      args:
        EXTRAS: ${WORKER_EXTRAS:-}
    command: [nanometrologia, worker]
    scale: 2
    healthcheck:
      disable: true  # the image's check asks the web server; /metrics counts the live workers

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: nanometrologia
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one, and put it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is closed while the image sets the database up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nanometrologia]
      interval: 5s
      start_period: 60s

volumes:
  data:
  database:
