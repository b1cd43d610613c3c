# From the top of the repository: docker build --file manifests/Dockerfile --tag gantry .

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY requirements.txt ./
RUN python -m venv /opt/gantry && /opt/gantry/bin/pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md app.yaml ./
COPY bot bot
RUN /opt/gantry/bin/pip install --no-cache-dir --no-deps .

FROM node:22-bookworm-slim AS agents
ARG AGENTS="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3"
# Claude Code's install script puts its program in place. Newer npm runs only those that are named.
ARG AGENT_SCRIPTS="@anthropic-ai/claude-code"
RUN rm -f /usr/local/bin/yarn* /usr/local/bin/docker-entrypoint.sh \
 && if [ -n "$AGENTS" ]; then \
      npm install --global --no-audit --no-fund --allow-scripts="$AGENT_SCRIPTS" $AGENTS; \
    fi

FROM python:3.11-slim-bookworm
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bubblewrap ca-certificates git git-lfs gpg gpg-agent make openssh-client socat tini \
      tinyproxy-bin \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 1000 --user-group --home-dir /var/lib/gantry --no-create-home gantry \
 && install --directory --owner gantry --group gantry --mode 700 /var/lib/gantry

# The sandbox shows /usr and not /opt: gates and agents find Node and Python, but not Gantry.
COPY --from=agents /usr/local/bin /usr/local/bin
COPY --from=agents /usr/local/lib/node_modules /usr/local/lib/node_modules
COPY --from=build /opt/gantry /opt/gantry
RUN ln --symbolic /opt/gantry/bin/gantry /usr/local/bin/gantry

ENV GANTRY_HOME=/var/lib/gantry GANTRY_HOST=0.0.0.0 PORT=8000
USER 1000:1000
WORKDIR /var/lib/gantry
VOLUME /var/lib/gantry
EXPOSE 8000
# tini reaps the orphans that gates leave, and passes SIGTERM on.
ENTRYPOINT ["tini", "--", "gantry"]
CMD ["serve"]
