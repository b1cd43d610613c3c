"""A repository's own CI: Actions' jobs, another service's statuses, and their API."""

import subprocess
import time
from dataclasses import dataclass

from flask import request

from tests.support.github import shapes
from tests.support.github.records import CheckRun
from tests.support.github.repository_api import under_repository
from tests.support.github.routing import found, page
from tests.support.repos import Checkout


@dataclass
class Job(CheckRun):
    log: str = ""
    attempt: int = 1

    def finish(self, conclusion, log=""):
        with self.repo.github.lock:
            self.status, self.conclusion, self.log = "completed", conclusion, log
            self.completed_at = shapes.now(time.time())
            self.announce("completed", "github-actions[bot]")
        return self


class Ci:
    def __init__(self, repo):
        self.repo = repo
        self.workflow = {}  # Shell commands by job. They run in a clone of each new try branch.
        self.tried = []  # Every try branch that was pushed, with its commit.
        self.statuses = []
        self.instead = {}  # By a try's number, the one job that it gets, and its conclusion.

    @property
    def branches(self):
        listing = ("for-each-ref", "--format=%(refname:short)", "refs/heads/gantry/try")
        return self.repo.git(*listing).split()

    def start(self, name, suite=2, attempt=1):
        """A job on the newest try branch."""
        repo, (branch, sha) = self.repo, self.tried[-1]
        job = Job(repo, next(repo.github.ids), name, sha, status="in_progress", attempt=attempt)
        job.app, job.suite, job.branch = "github-actions", suite, branch
        with repo.github.lock:
            repo.check_runs[job.id] = job
        return job

    def set_status(self, context, state, description=None):
        repo, (branch, sha) = self.repo, self.tried[-1]
        status = shapes.status(repo, next(repo.github.ids), context, state, description)
        self.statuses.append((sha, status))
        repo.announce("status", None, "writer", **shapes.status_event(repo, status, branch, sha))

    def notice_pushes(self, tips):
        for pushed in tips.items():
            if pushed[0].startswith("gantry/try/") and pushed not in self.tried:
                self.tried.append(pushed)
                self._run_workflow()

    def _run_workflow(self):
        if instead := self.instead.get(len(self.tried)):
            self.start(instead[0]).finish(instead[1])
            return
        for name, command in self.workflow.items():
            self._run(self.start(name), command)

    def _run(self, job, command):
        clone = Checkout.init(self.repo.github.folder / f"job-{job.id}")
        clone.git("fetch", "-q", str(self.repo.path), job.head_sha)
        clone.git("checkout", "-q", job.head_sha)
        ran = subprocess.run(["sh", "-c", command], cwd=clone.path, capture_output=True, text=True)
        error = f"##[error]Process completed with exit code {ran.returncode}.\n"
        log = f"{ran.stdout}{error if ran.returncode else ''}Post job cleanup.\n"
        job.finish("failure" if ran.returncode else "success", log)


@under_repository("GET /commits/{ref}/status", "statuses:read")
def get_combined_status(repo, ref):
    latest = {one["context"]: one for sha, one in repo.ci.statuses if sha == ref}
    listed, status, headers = page(repo.github, list(latest.values()), dict, "statuses")
    described = {"state": "pending", "sha": ref, "repository": shapes.repository(repo)}
    return listed | described | {"commit_url": request.url, "url": request.url}, status, headers


@under_repository("GET /actions/jobs/{job_id}", "actions:read")
def get_job(repo, job_id):
    job = found(repo.check_runs.get(job_id))
    as_check = shapes.check_run(job)
    shared = "id node_id head_sha name url html_url status conclusion started_at completed_at"
    unknown = "workflow_name runner_id runner_name runner_group_id runner_group_name"
    return {
        **{name: as_check[name] for name in shared.split()},
        **dict.fromkeys(unknown.split()),
        "run_id": job.suite,
        "run_url": request.url,
        "run_attempt": job.attempt,
        "check_run_url": as_check["url"],
        "head_branch": job.branch,
        "labels": [],
        "created_at": as_check["started_at"],
    }


@under_repository("GET /actions/jobs/{job_id}/logs", "actions:read")
def get_job_log(repo, job_id):
    found(repo.check_runs.get(job_id))
    return None, 302, {"Location": f"{repo.github.web_url}/job-logs/{job_id}"}


def add_logs(site, github):
    @site.get("/job-logs/<int:job_id>")
    def download(job_id):
        if "Authorization" in request.headers:
            github.violations.append("a token was sent to the host of the logs")
        [job] = (r.check_runs[job_id] for r in github.repositories if job_id in r.check_runs)
        return "".join(f"2026-01-01T00:00:00.1234567Z {line}\n" for line in job.log.splitlines())
