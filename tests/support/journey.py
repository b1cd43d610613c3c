"""From a labelled issue, through a question and a review, to a pull request that is ready."""

import json
import shlex
from contextlib import nullcontext

_PLAN = {"chunks": [{"title": "Add prices"}, {"title": "Add totals"}]}
_AGENT = f"""
prompt=$(cat)
answer() {{ printf %s "$1" > "$GANTRY_ANSWER"; }}
told() {{ printf %s "$prompt" | grep -q "$1"; }}
told "Customers want to see what they owe" || exit 1
case "$GANTRY_CHUNK" in
"") answer {shlex.quote(json.dumps(_PLAN))} ;;
"Add prices") echo "price = 1" > prices.py; answer '{{"summary": "Prices are whole numbers."}}' ;;
"Add totals")
  told "Prices are whole numbers" || exit 1
  if told "answered: Euros"; then echo 'total = "EUR"' > totals.py
  else answer '{{"blocked": "Which currency?"}}'; fi ;;
prices.py*)
  told "+price = 1" || exit 1
  echo "price = 100" > prices.py
  answer '{{"summary": "Count prices in cents\\nSums stay exact."}}' ;;
totals.py*) answer '{{"disagreement": "The answer above chose euros."}}' ;;
esac
"""


def journey(gantry, owner, seed=None):
    """What went wrong. With a seed, a fifth of the API's calls fail and deliveries are shuffled."""
    github, problems = gantry.github, []
    files = {".github/gantry.yml": "gate: 'true'\n", "scripts/agent.sh": _AGENT}
    repo = github.create_repository(f"{owner}/till", files)
    issue = repo.open_issue("Show totals", "Customers want to see what they owe.", by="stranger")
    main = repo.tip("main")

    def step(act):
        with nullcontext() if seed is None else github.courier.scrambled(seed):
            result = act()
        gantry.settle()
        return result

    def expect(what, holds):
        if not holds:
            problems.append(what)

    github.faults.seed(seed)
    github.faults.rate = 0 if seed is None else 0.2
    try:
        step(issue.label)
        pull = next(iter(repo.pulls.values()))
        top = pull.bot_comments[0].body.split("\n")[:3]
        expect("the question tops the comment", "Which currency?" in top[-1])
        expect("a draft while it waits", pull.draft)
        step(lambda: pull.comment("/gantry resume Euros"))
        expect("ready once it is done", not pull.draft)
        taken = pull.review_thread("prices.py", 1, "Why not cents?")
        doubted = pull.review_thread("totals.py", 1, "Use dollars")
        step(lambda: pull.comment("/gantry revise"))
    finally:
        github.faults.rate = 0

    branches = repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    subjects = repo.git("log", "--reverse", "--format=%s", f"main..{pull.head}").split("\n")
    expect("one branch", branches == ["gantry/issue-1", "main"] and repo.tip("main") == main)
    expect("one pull request", len(repo.pulls) == 1 and pull.body.startswith("Closes #1\n"))
    expect(
        "each commit once", subjects[1:] == ["Add prices", "Add totals", "Count prices in cents"]
    )
    expect("one comment on the issue", len(issue.bot_comments) == 1)
    expect("one report", len(pull.bot_comments) == 1)
    expect("one reply in each thread", [len(taken.answers), len(doubted.answers)] == [1, 1])
    expect("the commit", pull.head in str(taken.answers) and "stay exact" in str(taken.answers))
    expect("the disagreement", "chose euros" in str(doubted.answers))
    expect("still ready", not pull.draft)
    expect("green", pull.check("Gantry").conclusion == "success")
    expect("no check left open", all(check.status == "completed" for check in repo.checks()))
    return problems
