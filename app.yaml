# The GitHub App's manifest: the one list of what Gantry may do and what it hears about.
# The set-up page adds the addresses of your installation and sends it to GitHub.
name: Gantry
description: Builds a pull request's plan in tested commits, and proves that merges lose nothing.
public: false

default_permissions:
  actions: read # The log of a job that failed on a try branch, for the fix agent.
  checks: write # The `Gantry` and `Gantry merge proof` checks.
  contents: write # Fetching, and pushing to a pull request's branch, a repair's or a try branch.
  issues: write # To read is to hear of comments, on pull requests too; to write, to answer on issues.
  merge_queues: read # Answering for the merge proof in a merge queue.
  metadata: read # Asking who has write permission, and what rules a branch has.
  pull_requests: write # Reading the plan and review threads; comments, replies, drafts.
  statuses: read # CI that reports commit statuses, where the config names one as a check.

# Every App gets `installation` and `installation_repositories`; naming them voids the manifest.
default_events:
  - check_run
  - check_suite
  - issue_comment
  - issues
  - merge_group
  - pull_request
  - pull_request_review
  - pull_request_review_comment
  - push
  - status
