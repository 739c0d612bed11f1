"""`python -m tobyqa` is the command `tobyqa`."""

from tobyqa.command.main import launch

raise SystemExit(launch())
