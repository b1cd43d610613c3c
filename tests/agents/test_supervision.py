import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.agents.disk import DiskFullError
from tests.agents.bench import DAEMON, Bench, daemon_is_alive, wait_until
from tests.support.programs import PROJECT, program

pytestmark = pytest.mark.slow


def owner_of(bench, command):
    """The command line of a process that runs `command` on the bench."""
    script = (
        "import sys, pathlib; from tests.agents.bench import Bench; "
        "Bench(pathlib.Path(sys.argv[1]), sys.argv[2]).command(sys.argv[3])"
    )
    return [sys.executable, "-c", script, bench.folder, bench.kind, command]


def test_a_command_gives_its_status_and_both_streams_in_order(bench):
    outcome = bench.command(
        'echo "$1"; echo "$WORD" >&2; pwd; exit 3', args=["a $b"], env={"WORD": "c"}
    )

    assert (outcome.ending, outcome.exit_status) == ("failed", 3)
    assert outcome.tail == bench.log.read_text() == f"a $b\nc\n{bench.worktree}\n"


def test_a_command_that_reads_its_input_does_not_wait(bench):
    assert bench.command("cat").ending == "ok"


def test_a_command_killed_by_a_signal_has_the_status_a_shell_would_give(bench):
    assert bench.command("kill -9 $$").exit_status == 137


def test_a_daemon_dies_when_its_command_ends(bench):
    assert bench.command(f"{DAEMON}; sleep 600 &").ending == "ok"
    assert not daemon_is_alive(bench.worktree)


def test_a_hanging_command_times_out_and_says_so(bench):
    outcome = bench.command("exec >&- 2>&-; sleep 600", seconds=0.3)

    assert (outcome.ending, outcome.exit_status) == ("timeout", None)
    assert outcome.tail == "gantry: It ran past its time limit of 0.3 s.\n"


def test_stop_ends_a_family_that_ignores_sigterm_and_never_stops_printing(bench):
    outcome = bench.command(
        f"trap '' TERM; {DAEMON}; yes", stop=(bench.worktree / "daemon.up").exists
    )

    assert outcome.ending == "stopped"
    assert not daemon_is_alive(bench.worktree)


def test_a_stopped_command_may_clean_up_first(plain):
    command = "trap ': > cleaned; exit' TERM; : > up; sleep 600 & wait"
    plain.command(command, stop=(plain.worktree / "up").exists)

    assert (plain.worktree / "cleaned").exists()


def test_an_error_in_the_owner_ends_the_family(bench):
    def stop():
        if (bench.worktree / "daemon.up").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bench.command(f"{DAEMON}; sleep 600", stop=stop)
    assert not daemon_is_alive(bench.worktree)


def test_a_daemon_dies_with_an_owner_that_is_killed(bench):
    with subprocess.Popen(owner_of(bench, f"{DAEMON}; sleep 600"), cwd=PROJECT) as owner:
        wait_until((bench.worktree / "daemon.up").exists)
        assert daemon_is_alive(bench.worktree)
        owner.kill()

    wait_until(lambda: not daemon_is_alive(bench.worktree))


def test_reap_ends_another_owners_processes_in_the_same_folder_only(bench, tmp_path_factory):
    elsewhere = Bench(tmp_path_factory.mktemp("elsewhere"), bench.kind)
    with subprocess.Popen(owner_of(bench, f"{DAEMON}; sleep 600"), cwd=PROJECT):
        wait_until((bench.worktree / "daemon.up").exists)

        assert elsewhere.runner().reap() == 0
        assert daemon_is_alive(bench.worktree)
        assert bench.runner().reap() >= 2
        assert not daemon_is_alive(bench.worktree)


def test_a_command_that_ends_leaves_its_neighbour_running(bench):
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(bench.command, f"{DAEMON}; until [ -e go ]; do sleep 0.02; done")
        wait_until((bench.worktree / "daemon.up").exists)
        bench.command("true", log=bench.folder / "quick.log")

        assert daemon_is_alive(bench.worktree)
        (bench.worktree / "go").touch()
        assert slow.result().ending == "ok"


def test_memory_is_limited_for_the_family_as_a_whole(bench):
    bench.configure(limits={"memory_mb": 100})
    hog = "(head -c 40M /dev/zero | tail -c 40M | sleep 600) &"

    assert bench.command(f"{hog} sleep 1").ending == "ok"
    outcome = bench.command(f"{hog * 4} wait")
    assert (outcome.ending, outcome.message) == ("failed", "It used more than 100 MB of memory.")


def test_endless_output_is_cut_off(plain):
    plain.configure(limits={"output_mb": 5})

    assert plain.command("yes").message == "It printed more than 5 MB."


def test_a_long_log_keeps_its_start_and_end(plain):
    outcome = plain.command("echo first; yes | head -c 20M; echo last")

    log = plain.log.read_text()
    assert log.startswith("first\n") and log.endswith("y\nlast\n")
    assert "bytes left out" in log and len(log) < 2.1e6
    assert log.endswith(outcome.tail) and 15_000 < len(outcome.tail) <= 16_384


def test_binary_output_becomes_text(plain):
    assert plain.command(r"printf 'a\377\000b'").tail == "a\ufffdb"


def test_a_log_on_a_full_disk_is_a_clear_error_and_leaves_no_process(plain):
    plain.log.symlink_to("/dev/full")

    with pytest.raises(DiskFullError, match=r"is full\. Free some space"):
        plain.command(f"{DAEMON}; echo output; sleep 600")
    assert not daemon_is_alive(plain.worktree)


def test_a_command_that_fails_on_a_full_disk_is_not_blamed(plain):
    small_disk = [program("bwrap"), "--dev-bind", "/", "/", "--size", "2000000", "--tmpfs"]
    owner = owner_of(plain, "cat /dev/zero > big")

    done = subprocess.run(
        [*small_disk, plain.worktree, *owner], cwd=PROJECT, capture_output=True, text=True
    )

    assert f"The disk that holds {plain.worktree} is full." in done.stderr


def test_services_are_ready_before_the_command_and_end_with_it(bench):
    outcome = bench.command("! flock -n daemon.lock true", services=DAEMON)

    assert outcome.ending == "ok"
    assert not daemon_is_alive(bench.worktree)


def test_services_that_fail_keep_the_command_from_starting(bench):
    outcome = bench.command("echo ran", services="echo no database; exit 4")

    assert outcome.ending == "failed"
    assert outcome.tail == "no database\ngantry: The services command failed with status 4.\n"


def test_services_that_stay_in_the_foreground_run_beside_the_command(bench):
    bench.configure(limits={"services_seconds": 1})

    outcome = bench.command("echo ran", services="sleep 600")

    assert outcome.ending == "ok"
    assert outcome.tail.endswith("going on beside it.\nran\n")


def test_services_leave_the_prompt_to_the_agent_and_share_its_folder(bench):
    outcome = bench.agent('cat "$GANTRY_TMP/note" -', services='cat; echo up > "$GANTRY_TMP/note"')

    assert outcome.tail == "up\nThe prompt"
