# Gantry and PostgreSQL on one machine. Settings go in .env beside this file: docs/deployment.md.
name: gantry

x-gantry: &gantry
  build:
    context: ..
    dockerfile: manifests/Dockerfile
  env_file: .env
  environment:
    GANTRY_DATABASE_URL: postgresql://gantry:${POSTGRES_PASSWORD:?set it in manifests/.env}@database/gantry
    PORT: "8000"
  # Shared, so that the worker finds the credentials that the set-up page stores.
  volumes: ["home:/var/lib/gantry"]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    database: {condition: service_healthy}
  restart: unless-stopped

services:
  web:
    <<: *gantry
    command: [web]
    ports: ["127.0.0.1:8000:8000"] # For a proxy or a tunnel on this machine.
    security_opt: ["no-new-privileges:true"]
    mem_limit: 1g
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import os, urllib.request as u; u.urlopen(f"http://127.0.0.1:{os.environ['PORT']}/readyz")
      timeout: 10s
      start_period: 1m

  worker:
    <<: *gantry
    command: [worker]
    # bubblewrap makes user namespaces and mounts a /proc of its own. It needs no capability.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=${WORKER_APPARMOR:-unconfined} # Ubuntu 24.04 needs apparmor/gantry-worker.
      - systempaths=unconfined
    mem_limit: 10g
    pids_limit: 4096
    stop_grace_period: 40s # Longer than GANTRY_SHUTDOWN_SECONDS, in which runs are handed over.
    healthcheck:
      test:
        - CMD
        - sh
        - -c
        - find "$$GANTRY_HOME/workers" -name "$$(uname -n)-*" -mmin -1 | grep -q .
      start_period: 1m

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: gantry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in manifests/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      # Over TCP: while it makes the database, the image runs a server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gantry]
      interval: 5s
      start_period: 1m

volumes:
  home:
  database:
