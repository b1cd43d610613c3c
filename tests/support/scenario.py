"""Gantry's whole job, as a story that the demo tells and the end-to-end tests assert on.

A pull request plans two chunks. Main meanwhile changes the same file three times, and the agent
resolves the conflict that follows by keeping its own side, as careless resolvers do.
"""

import json
import shlex
from dataclasses import dataclass

AGENT = "sh scripts/agent.sh"

PRICING = '''\
"""What an order costs."""

TAX_RATE = 0.19


def subtotal(prices):
    return sum(prices)


def shipping(weight):
    return 4 + weight


def total(prices, weight):
    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)
'''

_SCRIPT = r"""
edit() { sed "$1" pricing.py > edited && mv edited pricing.py; }

case "$GANTRY_STAGE: $GANTRY_CHUNK" in
"execute: Round the total"*)
  edit 's/return \(subtotal.*\)/return round(\1, 2)/' ;;
"execute: Explain"*)
  echo 'Totals are rounded to cents.' >> README.md ;;
resolve:*)
  git show :2:pricing.py > pricing.py ;;
adjudicate:*)
  edit 's/return round(\(.*\), 2)/return round(max(\1, 0), 2)/'
  key=$(sed -n 's/^## Hunk //p' | head -n 1)
  why="The total is now floored at zero, and then rounded."
  printf '{"hunks": [{"key": "%s", "verdict": "reapplied", "reason": "%s"}]}' "$key" "$why" \
    > "$GANTRY_ANSWER" ;;
esac
"""

_PLAN = """\
Customers see totals such as 12.299999.

## Plan
- [ ] Round the total to cents
- [ ] Explain rounding in the README
"""


@dataclass
class Scenario:
    repo: object
    pull: object
    main_commits: list


def stage(github, full_name="acme/shop"):
    """Everything up to the moment at which somebody adds the label."""
    files = {
        ".github/gantry.yml": "gate: python3 -B -c 'import pricing; pricing.total([1], 1)'\n",
        "README.md": "# Shop\n",
        "pricing.py": PRICING,
        "scripts/agent.sh": _SCRIPT,
    }
    repo = github.create_repository(full_name, files)
    repo.commit("rounding", "Start on rounding")
    pull = repo.open_pull("rounding", title="Round totals", body=_PLAN)

    pricing, commits = PRICING, []
    for subject, old, new in [
        ("Raise the tax rate", "0.19", "0.21"),
        ("Cap the price of shipping", "4 + weight", "min(4 + weight, 20)"),
        (
            "Never charge a negative total",
            "subtotal(prices) * (1 + TAX_RATE) + shipping(weight)",
            "max(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 0)",
        ),
    ]:
        pricing = pricing.replace(old, new)
        commits.append(repo.commit("main", subject, {"pricing.py": pricing}))
    return Scenario(repo, pull, commits)


def careless_merge(github, full_name="acme/checkout"):
    """A person's pull request, whose merge of main kept the branch's whole file."""
    repo = github.create_repository(full_name, {"pricing.py": PRICING})
    total = "subtotal(prices) * (1 + TAX_RATE) + shipping(weight)"
    ours = PRICING.replace(total, f"round({total}, 2)")
    theirs = PRICING.replace("0.19", "0.21")
    repo.commit("rounding", "Round the total to cents", {"pricing.py": ours})
    repo.commit("main", "Raise the tax rate", {"pricing.py": theirs})
    floored = theirs.replace(total, f"max({total}, 0)")
    repo.commit("main", "Never charge a negative total", {"pricing.py": floored})
    repo.switch("rounding").git("merge", "-q", "--strategy=ours", "-m", "Merge main", "main")
    repo.push("rounding")
    return repo.open_pull("rounding", title="Round totals")


def failing_chunk(github, release, full_name="acme/billing"):
    """Its agent prints Claude Code's stream, waits for the file `release`, and breaks a test."""
    blocks = [
        {"type": "text", "text": "I'll look at how the total is worked out."},
        {"type": "tool_use", "name": "Read", "input": {"file_path": "pricing.py"}},
        {"type": "tool_use", "name": "Bash", "input": {"command": "grep -rn 'shipping(' ."}},
        {
            "type": "tool_result",
            "content": "./pricing.py:10:def shipping(weight):\n./pricing.py:15",
        },
        {"type": "text", "text": "Only total() calls it, so the threshold belongs there."},
        {"type": "tool_use", "name": "Bash", "input": {"command": "python3 -m unittest"}},
    ]
    stream = (json.dumps({"type": "assistant", "message": {"content": [one]}}) for one in blocks)
    files = {
        ".github/gantry.yml": "gate: python3 -B -m unittest\nfix_attempts: 1\n",
        "pricing.py": PRICING,
        "test_pricing.py": (
            "import unittest, pricing\n\nclass Totals(unittest.TestCase):\n"
            "    def test_shipping(self):\n        self.assertEqual(pricing.total([], 1), 5)\n"
        ),
        "scripts/stream.jsonl": "\n".join(stream) + "\n",
        "scripts/agent.sh": (
            "cat scripts/stream.jsonl\n"
            f"until [ -e {shlex.quote(str(release))} ]; do sleep 0.1; done\n"
            "sed -i 's/4 + weight/0 * weight/' pricing.py; echo '# Free' >> pricing.py\n"
        ),
    }
    repo = github.create_repository(full_name, files)
    repo.commit("free-shipping", "Start on free shipping")
    plan = "## Plan\n- [ ] Ship orders over 50 for free\n- [ ] Show the saving in the cart\n"
    return repo.open_pull("free-shipping", title="Free shipping", body=plan)
