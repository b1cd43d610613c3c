"""`make pictures`: photograph the real service's pages for docs/images.

    python -m tests.pictures [--into FOLDER] [--width PIXELS] [--dark] [SCENE...]

A scene is a function in `SCENES`. It brings the service into some state, and takes pictures.
"""

import argparse
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import scenario
from tests.support.browser import open_chromium
from tests.support.console import sign_in
from tests.support.github import GitHub, eventually
from tests.support.history import store_history
from tests.support.programs import PROJECT
from tests.support.service import Gantry

IMAGES = PROJECT / "docs/images"


@dataclass
class Studio:
    """`gantry` is serving, and all scenes share it."""

    gantry: Gantry
    tab: object
    folder: Path

    def take(self, name, url=None, *, above=None):
        """The page at `url`, or the open one. It ends `above` an element, if one is named."""
        if url:
            self.tab.goto(url)
        last = self.tab.locator(above or "main").first.bounding_box()
        height = self.tab.evaluate("scrollY") + last["y"] + (0 if above else last["height"] + 16)
        clip = {"x": 0, "y": 0, "width": self.tab.viewport_size["width"], "height": height}
        self.tab.screenshot(path=self.folder / f"{name}.png", clip=clip, full_page=True)
        print(self.folder / f"{name}.png", flush=True)


def run(studio):
    pull = scenario.stage(studio.gantry.github).pull
    pull.label("gantry")
    studio.gantry.settle()
    studio.tab.goto(pull.check("Gantry").details_url)
    studio.tab.locator(".change > summary").last.click()
    studio.take("run", above="#timeline")


def live(studio):
    """A scripted agent prints Claude Code's stream, waits to be photographed, and fails."""
    gantry, tab, release = studio.gantry, studio.tab, studio.gantry.folder / "release"
    pull = scenario.failing_chunk(gantry.github, release)
    pull.label("gantry")
    url = eventually(lambda: pull.check("Gantry")).details_url
    tab.goto(url)
    tab.locator("#now .says").nth(1).wait_for(timeout=120_000)
    studio.take("live", above="#timeline")
    release.touch()
    gantry.settle()
    if studio.folder != IMAGES:
        studio.take("halt", url)
        for name, link in {"log": "whole log", "steps": "execute", "saved": "Diff"}.items():
            tab.goto(url)
            tab.get_by_role("link", name=link).last.click()
            studio.take(name, tab.url)


def setup(studio):
    with Gantry(studio.gantry.folder / "new", GANTRY_PUBLIC_URL=None) as new:
        studio.take("setup", new.start("web").setup_link, above="h2")


def console(studio):
    """Made-up runs, under a real service's health. The manual shows only the overview."""
    folder, tab = studio.gantry.folder / "console", studio.tab
    settings = {"GANTRY_AGENT": scenario.AGENT, "GANTRY_SANDBOX": "bwrap"}
    with GitHub(folder / "github") as github, Gantry(folder, github, **settings) as gantry:
        gantry.start()
        store_history(gantry.journal.engine, 90, days=12)
        github.create_repository()
        gantry.settle()
        sign_in(gantry, tab)
        eventually(lambda: tab.reload() and "has tried it" not in tab.inner_text("main"))
        studio.take("console", above="footer")
        if studio.folder != IMAGES:
            for page in ("runs", "halts", "queue", "costs", "losses", "health", ".."):
                studio.take(f"console-{page.strip('.') or 'front'}", f"{gantry.url}/console/{page}")


def proof(studio):
    pull = scenario.careless_merge(studio.gantry.github)
    studio.gantry.settle()
    studio.take("proof", pull.check("Gantry merge proof").details_url, above=".change + .change")


SCENES = [
    setup,
    run,
    live,
    console,
    proof,
]


def main():
    scenes = {scene.__name__: scene for scene in SCENES}
    parser = argparse.ArgumentParser()
    parser.add_argument("scenes", nargs="*", help=", ".join(scenes))
    parser.add_argument("--into", type=Path, default=IMAGES)
    parser.add_argument("--width", type=int, default=1000)
    parser.add_argument("--dark", action="store_true")
    asked = parser.parse_args()
    if unknown := set(asked.scenes) - scenes.keys():
        parser.error(f"no such scene: {', '.join(unknown)}")
    for name in [name for name in os.environ if name.startswith(("GANTRY_", "GITHUB_", "GIT_"))]:
        del os.environ[name]
    logging.disable(logging.WARNING)  # The queue's client warns of Playwright's event loop.
    with (
        TemporaryDirectory() as folder,
        GitHub(Path(folder, "github")) as github,
        Gantry(Path(folder, "gantry"), github, GANTRY_AGENT=scenario.AGENT) as gantry,
        open_chromium() as chromium,
    ):
        gantry.start()
        tab = chromium.new_page(
            viewport={"width": asked.width, "height": 800},
            color_scheme="dark" if asked.dark else "light",
        )
        for name in asked.scenes or scenes:
            scenes[name](Studio(gantry, tab, asked.into))


if __name__ == "__main__":
    main()
