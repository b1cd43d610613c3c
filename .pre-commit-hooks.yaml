- id: gantry-audit
  name: Gantry merge proof
  description: Stop a merge, cherry-pick or commit that drops someone's change.
  entry: gantry audit --staged
  args: [--fail-on, config]
  language: python
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
  # A merge that keeps all of one side stages no file.
  always_run: true
  pass_filenames: false
  # Shows the questions that don't stop a commit.
  verbose: true
