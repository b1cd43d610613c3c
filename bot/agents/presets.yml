# The built-in agents. docs/agents.md explains each key; an operator's file takes the same ones.

claude:
  program: claude
  # Without --bare, the repository's own hooks would run. Only `bypassPermissions` lets it edit
  # files such as .npmrc. That mode is for a sandbox, whose user is never root, as it requires.
  command: >-
    if [ "$GANTRY_SANDBOXED" ]; then mode=bypassPermissions; else mode=acceptEdits; fi &&
    exec claude --print --bare --setting-sources user --strict-mcp-config
    --permission-mode "$mode" --allowedTools Bash,Edit,Read
    --add-dir "${GANTRY_ANSWER%/*}"
    --output-format stream-json --verbose --no-session-persistence
    ${GANTRY_MODEL:+--model "$GANTRY_MODEL"}
    ${GANTRY_BUDGET_USD:+--max-budget-usd "$GANTRY_BUDGET_USD"}
  keys: [ANTHROPIC_API_KEY]
  relay: anthropic
  # What the tested version itself reckons with. It tells its cost only as it ends, and the relay
  # must know before.
  prices:
    claude-haiku-4*: {input: 1, cached_input: 0.1, cache_write: 1.25, output: 5}
    claude-haiku-5*: {input: 0.1, cached_input: 0.01, cache_write: 0.125, output: 0.5}
    claude-sonnet-4*: {input: 3, cached_input: 0.3, cache_write: 3.75, output: 15}
    claude-sonnet-5-[56]*: {input: 2, cached_input: 0.1, cache_write: 2.5, output: 10}
    claude-sonnet-5*: {input: 2, cached_input: 0.2, cache_write: 2.5, output: 10}
    claude-opus-5-[56]*: {input: 4, cached_input: 0.2, cache_write: 5, output: 20}
    claude-opus-[45]*: {input: 5, cached_input: 0.5, cache_write: 6.25, output: 25}
    claude-*-5-2*: {input: 8, cached_input: 0.2, cache_write: 10, output: 40}
    claude-*-5-1*: {input: 10, cached_input: 0.25, cache_write: 12.5, output: 50}
    claude-*-5: {input: 10, cached_input: 1, cache_write: 12.5, output: 50}
    default: {input: 4, cached_input: 0.2, cache_write: 5, output: 20}
  inherit: [ANTHROPIC_BASE_URL, CLAUDE_CODE_USE_BEDROCK, CLAUDE_CODE_USE_VERTEX]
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
    - when:
        terminal_reason: api_error
        result: "(?is).*(usage limits?\\b|disabled organization|\
          organization has been disabled|could not load.*credentials).*"
        api_error_status: 400|null
      ending: bad_key
    - when: {type: system, subtype: api_retry, error_status: "401"}
      ending: bad_key
      text: error
    - when: {type: result, is_error: "true", api_error_status: "404"}
      ending: misconfigured
      advice: &unknown-model Check the model's name in operator.yml, and the endpoint.
    - when:
        terminal_reason: api_error
        result: (?is).*(model identifier|invalid model|invocation of model).*
      ending: misconfigured
      advice: *unknown-model
    # Not every denial: the operator's deny rules are meant, and the model is told how to reword an
    # `rm $(...)`, which is denied for its form in every mode.
    - when:
        subtype: permission_denied
        decision_reason_type: safetyCheck
        decision_reason: (?s)(?!Dangerous rm).*
      ending: misconfigured
      text: message
      advice: &denied >-
        Claude Code edits the files that it guards only in Gantry's sandbox. Turn that on, with
        --sandbox or GANTRY_SANDBOX=bwrap, or make this edit yourself.
    # For a compound command, and in older releases, only the words to the model tell.
    - when:
        type: user
        message.content.*.is_error: "true"
        message.content.*.content: "(?s)(Claude requested permissions to (edit|write to)|\
          This Bash command contains multiple operations).*"
      ending: misconfigured
      text: message.content.*.content
      advice: *denied

codex:
  program: codex
  # Its own sandbox stays on unless it is inside Gantry's. With neither flag it edits nothing.
  # That one would keep three folders read-only, unless they exist and are named.
  # Sub-agents are off, because only the relay counts them, and it is not always in use.
  # It must not load the branch's AGENTS.md: the prompt has the base's, without hidden comments.
  command: >-
    export CODEX_HOME="${GANTRY_ANSWER%/*}/codex" && mkdir "$CODEX_HOME" &&
    if [ "$GANTRY_SANDBOXED" ]; then set -- --dangerously-bypass-approvals-and-sandbox;
    else set -- --sandbox workspace-write --add-dir "${GANTRY_ANSWER%/*}" --add-dir "$GANTRY_CACHE"
    -c sandbox_workspace_write.network_access=true;
    trap 'rmdir .agents .aws .codex 2>/dev/null' EXIT;
    for folder in .agents .aws .codex; do [ -L $folder ] || [ -f $folder ] ||
    { mkdir -p $folder && set -- "$@" --add-dir "$PWD/$folder"; }; done; fi &&
    codex exec "$@" --strict-config --json --ephemeral --skip-git-repo-check
    ${GANTRY_MODEL:+--model "$GANTRY_MODEL"}
    -c model_provider=gantry
    -c model_providers.gantry.name=gantry
    -c "model_providers.gantry.base_url=${OPENAI_BASE_URL:-https://api.openai.com/v1}"
    -c model_providers.gantry.env_key=OPENAI_API_KEY
    -c model_providers.gantry.wire_api=responses
    -c 'shell_environment_policy.exclude=["OPENAI_API_KEY"]'
    -c allow_login_shell=false -c approval_policy=never -c project_doc_max_bytes=0
    -c check_for_update_on_startup=false -c web_search=disabled -c agents.enabled=false
    -c analytics.enabled=false -c feedback.enabled=false -c otel.metrics_exporter=none
    -c features.plugins=false -c features.remote_plugin=false -c features.apps=false
    -c features.daemon_auto_start=false -c features.daemon_updates=false
    -c features.unbounded_connection_retries=false
  keys: [OPENAI_API_KEY]
  relay: openai
  inherit: [OPENAI_BASE_URL]
  output:
    - when: {type: turn.completed}
      ending: ok
      input_tokens: [usage.input_tokens]
      cached_tokens: [usage.cached_input_tokens]
      cache_write_tokens: [usage.cache_write_input_tokens]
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
    - when:
        type: turn.failed
        error.message: "(?is).*(status 40[123]|quota exceeded|usage limit|billing hard limit|\
          (account|organization) has been (disabled|deactivated)).*"
      ending: bad_key
    - when:
        type: turn.failed
        error.message: (?is).*(status 404|model_not_found|model\b.*does not exist|invalid model).*
      ending: misconfigured
      advice: *unknown-model
    # An `error` line alone may be a warning.
    - when: {type: error, message: "(?s).*status 401.*"}
      ending: bad_key
      text: message
