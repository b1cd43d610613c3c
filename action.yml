name: Gantry merge proof
description: Report the changes that a pull request, a merge group or a push loses.
branding:
  icon: git-merge
  color: blue

inputs:
  fail-on:
    description: contested, dropped, never, or config to follow proof.mode on the base.
    default: config
  base:
    description: For a push, the branch on which work lands.
    default: ${{ github.event.repository.default_branch }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install Gantry
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the code under audit, which is the current folder, off Python's path.
      run: |
        "$PYTHON" -I -m venv --clear "$RUNNER_TEMP/gantry"
        install=("$RUNNER_TEMP/gantry/bin/python" -I -m pip install --quiet --disable-pip-version-check)
        "${install[@]}" --requirement "$GITHUB_ACTION_PATH/requirements.txt"
        "${install[@]}" --no-deps "$GITHUB_ACTION_PATH"

    - name: Audit
      shell: bash
      # Values reach the script as variables, so that no branch's name can become code.
      env:
        FAIL_ON: ${{ inputs.fail-on }}
        BASE_BRANCH: ${{ github.event.pull_request.base.ref || inputs.base }}
        BASE_SHA: ${{ github.event.merge_group.base_sha }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha || github.event.after }}
        BEFORE: ${{ github.event.before }}
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.id }}
      run: |
        case $GITHUB_EVENT_NAME in
          pull_request | pull_request_target | merge_group | push) ;;
          *) echo "::error::Gantry takes pull_request, merge_group and push events."; exit 2 ;;
        esac
        # An id of zeros stands for a branch that was just made, or deleted.
        [[ $BEFORE == *[!0]* ]] || BEFORE=
        if [[ $HEAD_SHA != *[!0]* ]]; then
          echo "Nothing examined: the branch was deleted."
          exit 0
        fi

        fetch=(git fetch --quiet --no-tags --no-recurse-submodules)
        depth=()
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then depth=(--unshallow); fi
        base=${BASE_SHA:-origin/$BASE_BRANCH}
        "${fetch[@]}" "${depth[@]}" origin "$HEAD_SHA" \
          "${BASE_SHA:-+refs/heads/$BASE_BRANCH:refs/remotes/origin/$BASE_BRANCH}"

        options=(--github --fail-on "$FAIL_ON")
        if [[ $GITHUB_EVENT_NAME == push && $GITHUB_REF == "refs/heads/$BASE_BRANCH" ]]; then
          base=$HEAD_SHA
        fi
        if [[ $BEFORE ]]; then
          options+=(--previous "$BEFORE")
          # The audit reports an old head that is gone.
          if "${fetch[@]}" origin "$BEFORE" && [[ $base == "$HEAD_SHA" ]]; then base=$BEFORE; fi
        fi
        # Anyone can type a trailer in a fork. A deleted fork has no id.
        if [[ $GITHUB_EVENT_NAME == pull_request* && $HEAD_REPOSITORY != "$GITHUB_REPOSITORY_ID" ]]; then
          options+=(--ignore-trailers)
        fi
        "$RUNNER_TEMP/gantry/bin/gantry" audit "${options[@]}" --pr "$base" "$HEAD_SHA"
