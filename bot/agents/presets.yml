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
      usd: total_cost_usd
      input_tokens:
        - usage.input_tokens
        - usage.cache_creation_input_tokens
        - usage.cache_read_input_tokens
      output_tokens: [usage.output_tokens]
    # `subtype` says "success" even after a 401.
    - when: {type: result, is_error: "false"}
      ending: ok
