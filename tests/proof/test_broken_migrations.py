"""Migrations of two sides that claim one number or one place. Alembic checks its own cases."""

import subprocess
import warnings

import pytest
from alembic.script import ScriptDirectory

from tests.support.broken import merged, reasons, search
from tests.support.merges import store

pytestmark = pytest.mark.slow


def files(folder, names):
    return {f"{folder}/{name}": f"-- {name}\n" for name in names.split()}


@pytest.mark.parametrize(
    ("folder", "branch", "main", "number"),
    [
        ("migrations", "0004_tags.sql", "0004_notes.sql", "0004"),
        ("schema", "04-tags.sql", "04-notes.sql", "04"),
        ("db/migrate", "20240105093000_tags.rb", "20240105093000_notes.rb", "20240105093000"),
        ("sql", "V1_2__tags.sql", "V1.2__notes.sql", "1_2"),
        ("migrations", "4_tags.up.sql 4_tags.down.sql", "4_notes.up.sql 4_notes.down.sql", "4"),
        ("migrations", "0004_tags/up.sql", "0004_notes/up.sql", "0004"),
        ("migrations", "0004_tags.sql", "0005_notes.sql", None),
        ("migrations", "0004_tags.up.sql", "0004_tags.down.sql", None),
        ("migrations", "0004_tags_up.sql", "0004_tags_down.sql", None),
        ("migrations", "2024-01-05-tags.sql", "2024-01-05-notes.sql", None),
        ("migrations", "2024_01_05_0930_tags.php", "2024_01_05_1100_notes.php", None),
        ("sql", "V2__tags.sql", "U2__untag.sql", None),
        ("sql", "V1_1__tags.sql", "V1_2__notes.sql", None),
        ("migrations", "4_tags.json", "4_notes.json", "4"),
        ("db/versions", "004_tags.py", "004_notes.py", "004"),
        ("data/versions", "4-linux.json", "4-mac.json", None),
        ("api/versions", "4_linux.js", "4_mac.js", None),
        ("tests/migrate/fixtures", "4_tags.json", "4_notes.json", None),
        ("changelog", "1234.bugfix.rst", "1234.feature.rst", None),
        ("docs/migration", "04-tags.md", "04-notes.md", None),
    ],
)
def test_numbers(checkout, folder, branch, main, number):
    sides = (files(folder, names) for names in ("0001_start.sql", branch, main))
    found = reasons(merged(checkout, *sides))
    assert [reason.partition(" both ")[2] for reason in found] == (
        [f"have the number {number}."] if number else []
    )


def test_a_migration_that_the_resolver_renumbered(checkout):
    base, branch, main = (files("migrations", n) for n in ("1_a.sql", "2_b.sql", "2_c.sql"))
    result = main | {"migrations/3_b.sql": branch["migrations/2_b.sql"]}
    assert reasons(merged(checkout, base, branch, main, result)) == []


def django(name, *follows, replaces=()):
    dependencies = [("auth", "0001_initial"), *(("shop", one) for one in follows)]
    text = f"class Migration(migrations.Migration):\n    dependencies = {dependencies}\n"
    text += f"    replaces = {[('shop', one) for one in replaces]}\n"
    return {f"shop/migrations/{name}.py": f"from django.db import migrations\n# {name}\n{text}"}


START = django("0001_initial")
TAGS, NOTES = django("0002_tags", "0001_initial"), django("0002_notes", "0001_initial")


def test_two_last_migrations_in_django(checkout):
    assert reasons(merged(checkout, START, TAGS, NOTES | django("0003_more", "0002_notes"))) == [
        "The migrations `0002_tags.py` (B) and `0002_notes.py` (M) both follow `0001_initial`, "
        "and nothing joins them."
    ]


def test_a_later_migration_keeps_the_clash_and_its_key(checkout):
    merge = merged(checkout, START, TAGS, NOTES)
    later = store(checkout, START | TAGS | NOTES | django("0003_more", "0002_tags"))
    assert search(merge, result=later).findings == search(merge).findings != ()


def test_a_merge_migration_joins_them(checkout):
    result = TAGS | NOTES | django("0003_merge", "0002_tags", "0002_notes")
    assert reasons(merged(checkout, START, TAGS, NOTES, result)) == []


def test_one_number_is_fine_in_django_if_there_is_an_order(checkout):
    result = NOTES | django("0002_tags", "0002_notes")
    assert reasons(merged(checkout, START, TAGS, NOTES, result)) == []


def test_following_a_squashed_migration(checkout):
    squashed = django("0001_squashed", replaces=("0001_initial", "0002_notes"))
    assert reasons(merged(checkout, START | NOTES, django("0003_a", "0002_notes"), squashed)) == []


def test_following_a_removed_migration(checkout):
    merge = merged(checkout, START | NOTES, django("0003_a", "0002_notes"), dict.fromkeys(NOTES))
    assert reasons(merge) == [
        "`0002_notes` is used in `shop/migrations/0003_a.py:4` (B), but main removed "
        "`shop/migrations/0002_notes.py` (M)."
    ]


def alembic(name, revision, follows):
    return {
        f"db/versions/{name}.py": f"revision: str = {revision!r}\ndown_revision = {follows!r}\n"
    }


ROOT, ONE, OTHER = alembic("a", "aa", None), alembic("b", "bb", "aa"), alembic("c", "cc", "aa")


@pytest.mark.parametrize(
    ("main", "result", "claim"),
    [
        (OTHER, None, "follow `aa`, and nothing joins them."),
        (alembic("c", "bb", "aa"), None, "have the revision `bb`."),
        (OTHER, ONE | OTHER | alembic("d", "dd", ("bb", "cc")), None),
        (OTHER, OTHER | alembic("b", "bb", "cc"), None),
    ],
)
def test_alembic(checkout, tmp_path, main, result, claim):
    merge = merged(checkout, ROOT, ONE, main, result)
    assert [reason.partition(" both ")[2] for reason in reasons(merge)] == [claim] * bool(claim)
    archive = merge.repo.run("archive", merge.commit).stdout
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive, check=True)
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always", UserWarning)
        heads = ScriptDirectory(tmp_path / "db").get_heads()
    assert (len(heads) > 1 or bool(complaints)) == bool(claim)
