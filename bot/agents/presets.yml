# The built-in agents. docs/agents.md explains each key; an operator's file takes the same ones.

claude:
  program: claude
  # Without --bare, the repository's own hooks would run. The permission flags work as root too.
  command: >-
    exec claude --print --bare --setting-sources user --strict-mcp-config
    --permission-mode acceptEdits --allowedTools Bash,Edit,Read
    --add-dir "${GANTRY_ANSWER%/*}"
    --output-format stream-json --verbose --no-session-persistence
    ${GANTRY_MODEL:+--model "$GANTRY_MODEL"}
    ${GANTRY_BUDGET_USD:+--max-budget-usd "$GANTRY_BUDGET_USD"}
  keys: [ANTHROPIC_API_KEY]
  inherit: [ANTHROPIC_BASE_URL]
  variables:
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
    DISABLE_AUTOUPDATER: "1"
    DISABLE_ERROR_REPORTING: "1"
    DISABLE_TELEMETRY: "1"
  output:
    - when: {type: result}
      ending: failed
      text: result
      totals: true
      usd: total_cost_usd
      input_tokens:
        - modelUsage.*.inputTokens
        - modelUsage.*.cacheCreationInputTokens
        - modelUsage.*.cacheReadInputTokens
      output_tokens: [modelUsage.*.outputTokens]
    - when: {type: result, subtype: error_.*}
      text: terminal_reason
    # `subtype` says "success" even after a 401.
    - when: {type: result, is_error: "false"}
      ending: ok
    - when: {type: result, is_error: "true", api_error_status: 408|429|5..}
      ending: unavailable
    - when:
        terminal_reason: api_error
        api_error_status: "null"
        result: (?is).*(connect|timed out|overloaded|server).*
      ending: unavailable
    - when: {type: result, is_error: "true", api_error_status: 401|402|403}
      ending: bad_key
    - when: {type: result, is_error: "true", result: "(?is).*credit balance.*"}
      ending: bad_key
    - when: {type: system, subtype: api_retry, error_status: "401"}
      ending: bad_key
      text: error

codex:
  program: codex
  # Its own sandbox stays on unless it is inside Gantry's. With neither flag it edits nothing.
  # It must not load the branch's AGENTS.md: the prompt has the base's, without hidden comments.
  command: >-
    export CODEX_HOME="${GANTRY_ANSWER%/*}/codex" && mkdir "$CODEX_HOME" &&
    if [ "$GANTRY_SANDBOXED" ]; then set -- --dangerously-bypass-approvals-and-sandbox;
    else set -- --sandbox workspace-write --add-dir "${GANTRY_ANSWER%/*}" --add-dir "$GANTRY_CACHE"
    -c sandbox_workspace_write.network_access=true; fi &&
    exec codex exec "$@" --strict-config --json --ephemeral --skip-git-repo-check
    ${GANTRY_MODEL:+--model "$GANTRY_MODEL"}
    -c model_provider=gantry
    -c model_providers.gantry.name=gantry
    -c "model_providers.gantry.base_url=${OPENAI_BASE_URL:-https://api.openai.com/v1}"
    -c model_providers.gantry.env_key=OPENAI_API_KEY
    -c model_providers.gantry.wire_api=responses
    -c 'shell_environment_policy.exclude=["OPENAI_API_KEY"]'
    -c allow_login_shell=false -c approval_policy=never -c project_doc_max_bytes=0
    -c check_for_update_on_startup=false -c web_search=disabled
    -c analytics.enabled=false -c feedback.enabled=false -c otel.metrics_exporter=none
    -c features.plugins=false -c features.remote_plugin=false -c features.apps=false
    -c features.daemon_auto_start=false -c features.daemon_updates=false
    -c features.unbounded_connection_retries=false
  keys: [OPENAI_API_KEY]
  inherit: [OPENAI_BASE_URL]
  output:
    - when: {type: turn.completed}
      ending: ok
      input_tokens: [usage.input_tokens]
      cached_tokens: [usage.cached_input_tokens]
      output_tokens: [usage.output_tokens]
    - when: {type: item.completed, item.type: agent_message}
      text: item.text
    - when: {type: turn.failed}
      ending: failed
      text: error.message
    - when:
        type: turn.failed
        error.message: "(?is).*(status:? (408|429|5..)|rate limit|high demand|at capacity|\
          connection failed|stream disconnected|timed out).*"
      ending: unavailable
    - when: {type: turn.failed, error.message: "(?is).*(status 40[123]|quota exceeded).*"}
      ending: bad_key
    # An `error` line alone may be a warning.
    - when: {type: error, message: "(?s).*status 401.*"}
      ending: bad_key
      text: message
