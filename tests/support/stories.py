"""Journals of typical runs, to render without running anything."""

from datetime import UTC, datetime, timedelta
from hashlib import sha1

from bot.journal import events as ev
from bot.journal.replay import replay
from bot.journal.values import Chunk, FoldFinding, RunRequest, Usage
from bot.proof.model import CommitSummary, Counts
from bot.report.links import Links

RUN = "4f1c9a7e02bd"
LINKS = Links("https://github.example/acme/shop", f"https://gantry.example/runs/{RUN}/key")
TITLES = ("Add a currency to Price", "Convert at checkout", "Show the currency in the cart")
SUBJECTS = ("Widen the sidebar", "Round tax half to even", "Retry failed payments", "Fix a typo")
ROUNDING = """\
@@ -40,3 +40,3 @@ def total(cart):
     net = sum(line.price for line in cart)
-    tax = round(net * RATE, 2)
+    tax = (net * RATE).quantize(CENT, ROUND_HALF_EVEN)
     return net + tax
"""
CONVERTING = ROUNDING.replace(
    "(net * RATE).quantize(CENT, ROUND_HALF_EVEN)", "convert(net * RATE, cart.currency)"
)
SIDEBAR = "@@ -12,3 +12,3 @@\n .sidebar {\n-  width: 240px;\n+  width: 280px;\n }\n"
RED_GATE = """\
    def test_total_in_euros():
>       assert total(cart, "EUR") == Price("18.40", "EUR")
\x1b[31mE       KeyError: 'EUR'\x1b[0m

FAILED tests/test_checkout.py::test_total_in_euros - KeyError: 'EUR'
1 failed, 211 passed in 8.31s
"""


def sha(name):
    return sha1(ascii(name).encode()).hexdigest()


class Story:
    def __init__(self, titles=TITLES, **request):
        chunks = tuple(Chunk(key=f"c{n}", title=title) for n, title in enumerate(titles))
        asked = {"repository": "acme/shop", "subject": "github:1#7", "by": "writer"}
        asked |= {"base": "main", "branch": "currencies", "chunks": chunks}
        self.request = RunRequest(**asked | request)
        self.events = [ev.RunRequested(request=self.request)]
        self.stages = 0

    @property
    def entries(self):
        start = datetime(2026, 1, 5, 9, tzinfo=UTC)
        numbered = enumerate(self.events, 1)
        return [
            ev.JournalEntry(n, start + timedelta(seconds=11 * n), event) for n, event in numbered
        ]

    @property
    def state(self):
        return replay(RUN, self.entries)

    def then(self, *events):
        self.events += events
        return self

    def begin(self, stage, chunk=None):
        self.stages += 1
        return self.then(ev.StageStarted(number=self.stages, stage=stage, chunk=chunk))

    def stage(self, stage, chunk=None, ending="ok", usd=None):
        self.begin(stage, chunk)
        seconds, usage = 64 if usd else 8.3, Usage(usd=usd)
        ended = ev.StageEnded(number=self.stages, ending=ending, seconds=seconds, usage=usage)
        return self.then(ended)

    def start(self):
        self.then(ev.RunStarted(worktree="/w"), ev.BranchFollowed(cause="start", commit=sha("tip")))
        return self.stage("gate").then(ev.HealthChecked(passed=True))

    def build(self, *keys):
        for n, key in enumerate(keys or [chunk.key for chunk in self.request.chunks]):
            self.stage("execute", key, usd=0.31 + 0.12 * n).stage("gate", key)
            self.then(ev.ChunkCommitted(chunk=key, commit=sha(key)), ev.Pushed(commit=sha(key)))
        return self

    def crash(self, key, paths=("shop/checkout.py", "shop/rates.py")):
        self.begin("execute", key).then(ev.RunStarted(worktree="/w"))
        return self.save(key, "interrupted", paths).then(
            ev.WorktreeReset(commit=self.state.head),
            ev.StageInterrupted(number=self.stages, stage="execute"),
        )

    def save(self, key, reason, paths=("shop/checkout.py",)):
        saved = {"manifest": sha(reason)[:12], "snapshot": sha("snapshot"), "chunk": key}
        return self.then(ev.SalvageSaved(**saved, reason=reason, paths=paths))

    def ask_checks(self, chunk=None):
        number = len(self.state.candidates) + 1
        asked = {"commit": sha(number), "tree": sha("tree"), "branch": f"gantry/try/{RUN}-{number}"}
        asked |= {"checks": ("test", "lint"), "start_minutes": 10, "minutes": 60, "chunk": chunk}
        return self.then(ev.ChecksRequested(**asked), ev.ChecksAwaited())

    def checks_end(self, ending, log=""):
        commit, said = self.state.candidate.request.commit, f"test {ending} in CI."
        return self.then(ev.ChecksEnded(commit=commit, ending=ending, message=said, log=log))

    def halt(self, reason, message, log=""):
        return self.then(ev.RunHalted(reason=reason, message=message, log=log))

    def fold(self, *hunks, subjects=SUBJECTS, source="main"):
        dropped = sum(each.outcome == "restored" for each in hunks)
        counts = {"main": Counts(11, dropped, len(hunks) - dropped), "branch": Counts(17)}
        merge = {"conflicts": tuple({each.path: 0 for each in hunks[:2]}), "counts": counts}
        folded = tuple(CommitSummary(sha(subject), subject) for subject in subjects)
        theirs = {"source": source, "theirs": folded[-1].commit}
        self.then(ev.FoldStarted(**theirs), ev.MergeCommitted(commit=sha("merge"), **merge))
        self.stage("gate")
        return self.then(
            ev.MergeReconciled(**theirs, **merge, merge=sha("merge"), folded=folded, hunks=hunks),
            ev.Pushed(commit=sha("merge")),
        )

    def finish(self):
        return self.then(ev.RunFinished())


def hunk(outcome, path="shop/checkout.py", **fields):
    contested = {"line": 41, "patch": ROUNDING, "commits": (sha(SUBJECTS[1]),), "side": "main"}
    contested |= {"other_patch": CONVERTING, "other_commits": (sha("c1"),)}
    contested |= {"key": sha(path)[:12], "reason": "Both sides rewrote these lines."}
    return FoldFinding(outcome=outcome, path=path, **contested | fields)


def sidebar():
    dropped = {"patch": SIDEBAR, "other_patch": "", "other_commits": (), "reason": ""}
    return hunk("restored", "ui/layout.css", line=13, commits=(sha(SUBJECTS[0]),), **dropped)


def clean():
    return Story().start().build().fold().finish()


def repaired():
    return Story().start().build().fold(sidebar(), hunk("reapplied")).finish()


def judged():
    story = Story().start().build("c0").crash("c1").build("c1", "c2")
    gone = {"message": "The chunk deleted 1 test.", "paths": ("tests/test_cart.py",)}
    story.then(ev.Noticed(kind="tests_deleted", chunk="c2", **gone))
    superseded = hunk("superseded", reason="convert() already rounds half to even.")
    return story.fold(sidebar(), superseded).finish()


def questioned():
    return Story().start().build().fold(sidebar(), hunk("unresolved")).finish()


def halted():
    story = Story().start().build("c0").stage("execute", "c1", usd=0.52)
    story.stage("gate", "c1", "failed").stage("fix", "c1", usd=0.27).stage("gate", "c1", "failed")
    message = "The gate is still red after 1 fix of “Convert at checkout”."
    return story.save("c1", "halted").halt("chunk", message, RED_GATE)


def running():
    return Story().start().build("c0").begin("execute", "c1")


def hostile(text):
    """A run with `text` wherever somebody else chooses the words."""
    chunks = [Chunk(key=f"c{n}", title=text) for n in range(3)]
    story = Story(chunks=chunks, base=text, branch=text, by=text, goal=text).start()
    story.crash("c0", (text,)).build("c0").then(ev.ChunkAlreadyDone(chunk="c1", reason=text))
    story.then(ev.Noticed(kind="sent_back", message=text, chunk="c0", paths=(text,)))
    words = {"patch": text, "other_patch": text, "reason": text, "commits": (sha(text),)}
    hunks = [hunk(outcome, text, **words) for outcome in ("unresolved", "adapted", "restored")]
    return story.fold(*hunks, subjects=[text])


def awaiting_checks():
    """The first try of a chunk has failed in CI, and the second is there now."""
    story = Story().start().build("c0").stage("execute", "c1", usd=0.52).ask_checks("c1")
    story.checks_end("failed", f"test: https://ci.example/1\n{RED_GATE}")
    return story.then(ev.RunStarted(worktree="/w")).stage("fix", "c1", usd=0.27).ask_checks("c1")


def tried(**found):
    """A run whose merge was judged and not pushed."""
    story = Story().start().build()
    story.then(ev.FoldStarted(source="main", theirs=sha("main"), trial="linear"))
    story.stage("gate", ending="failed" if "failure" in found else "ok")
    merge = {"head": sha("c2"), "theirs": sha("main"), "why": "linear"}
    return story.then(ev.MergeTried(**merge | found)).finish()


def outdated():
    return clean().then(ev.BaseMoved(tip=sha("later"), conflicts=("CHANGELOG.md",)))
