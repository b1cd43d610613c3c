"""A burst of deliveries from 8 senders, a fifth of them repeats, while runs are in progress.

python -m benchmarks.service_deliveries [--database NAME] [--deliveries 5000]
"""

import json
import multiprocessing
import random
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from benchmarks.service_setup import DATABASES, command_line, deployment, judge, timed_request
from tests.support.github import GitHub, eventually
from tests.support.github.pull_request import PullRequest
from tests.support.service import Gantry
from tests.support.webhooks import remark, signed
from tests.support.workload import planned_pull, runnable_repository

SENDERS = 8
RUNS = 2
PULL_REQUESTS = 200
ONE_COMMAND_IN = 100
TARGET_SECONDS = 10 / 20  # GitHub waits for ten seconds.

Post = tuple[bytes, dict[str, str]]


def distinct_posts(github: GitHub, count: int) -> tuple[list[Post], PullRequest]:
    """Remarks on many pull requests, and commands on the one that is returned."""
    template = remark(github)
    pull = github.repositories[-1].pulls[1]
    for _ in range(count // ONE_COMMAND_IN):
        pull.comment("/gantry help")
    payloads = [delivery.payload for delivery in github.deliveries]
    github.courier.log.clear()
    for number in range(count - len(payloads)):
        issue = template["issue"] | {"number": 2 + number % PULL_REQUESTS}
        payloads.append(template | {"issue": issue})
    bodies = [json.dumps(payload).encode() for payload in payloads]
    return [(body, signed(github.webhook_secret, body)) for body in bodies], pull


def start_runs(gantry: Gantry) -> list[PullRequest]:
    """With enough chunks to commit, push and report for as long as the burst lasts."""
    repository = runnable_repository(gantry.github)
    plans = [[f"run{run}-{chunk}" for chunk in range(90)] for run in range(RUNS)]
    pulls = [planned_pull(repository, *plan) for plan in plans]
    for pull in pulls:
        pull.label()
    eventually(lambda: all((state := gantry.run_of(pull)) and state.built for pull in pulls))
    return pulls


def send(url: str, posts: list[Post]) -> list[tuple[int, float]]:
    return [timed_request(url, "/webhook", *post) for post in posts]


def measure(database: str, total: int) -> bool:
    with deployment(database, GANTRY_AGENT='sleep 1; echo built > "$GANTRY_CHUNK.txt"') as gantry:
        chance = random.Random(0)
        distinct, asked = distinct_posts(gantry.github, total * 4 // 5)
        posts = chance.sample(distinct + chance.sample(distinct, total - len(distinct)), total)
        gantry.start("web")
        gantry.start("worker")
        pulls = start_runs(gantry)

        def chunks_built() -> int:
            return sum(len(gantry.run_of(pull).built) for pull in pulls)

        # Processes, so that the stand-in's work in this one doesn't count as Gantry's.
        with ProcessPoolExecutor(SENDERS, multiprocessing.get_context("forkserver")) as senders:
            shares = [posts[sender::SENDERS] for sender in range(SENDERS)]
            chunks, started = -chunks_built(), time.monotonic()
            answers = [
                a for part in senders.map(send, [gantry.url] * SENDERS, shares) for a in part
            ]
            sending = time.monotonic() - started
        chunks += chunks_built()
        running = sum(gantry.run_of(pull).status == "running" for pull in pulls)

        for pull in pulls:
            pull.unlabel()
        gantry.settle(900)
        draining = time.monotonic() - started
        done = Counter(r["delivery"] for r in gantry.logged("Job done") if r["job"] == "delivery")
        handled = [done[headers["X-GitHub-Delivery"]] for _, headers in distinct]
        replies = len(asked.bot_comments)

    statuses = Counter(status for status, _ in answers)
    percentiles = statistics.quantiles([seconds for _, seconds in answers], n=100)
    median, p99, worst = percentiles[49], percentiles[98], max(seconds for _, seconds in answers)
    commands, lost, twice = len(distinct) // ONE_COMMAND_IN, 0 in handled, max(handled) > 1
    print(f"{database:<10} {total} answered in {sending:.0f} s, and handled by {draining:.0f} s")
    return judge(
        database,
        {
            f"{running} runs in progress built {chunks} chunks": running == RUNS and chunks > 0,
            f"answers by status: {dict(statuses)}": statuses
            == {202: len(distinct), 200: total - len(distinct)},
            f"{handled.count(0)} lost": not lost,
            f"{sum(times > 1 for times in handled)} handled twice": not twice,
            f"{replies} replies to {commands} commands": replies == commands,
            f"99th percentile {p99 * 1000:.0f} ms, or 1/{10 / p99:.0f} of GitHub's deadline "
            f"(median {median * 1000:.0f} ms, worst {worst * 1000:.0f} ms)": p99 < TARGET_SECONDS,
        },
    )


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--deliveries", type=int, default=5000)
    options = parser.parse_args()
    met = [measure(database, options.deliveries) for database in options.database or DATABASES]
    sys.exit(not all(met))
