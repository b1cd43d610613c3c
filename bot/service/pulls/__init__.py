"""All that happens on a pull request: commands, runs and their reports, and the guard.

`/gantry run` passes through four jobs, and any worker may take each:

1. `router.route_delivery` turns the delivery into a `CommandRequest`.
2. `commands.answer_commands` checks the sender, and `run_commands.run` creates the run.
3. `runs.advance_run` has `bot.run.engine` do the work.
4. `publisher.publish_report` writes the comment and the check: at first, and after each milestone.

A push goes from the router to `guard_jobs.check_pull`, and a merge to `guard_jobs.check_landing`.
"""
