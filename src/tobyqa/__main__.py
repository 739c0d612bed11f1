"""`python -m tobyqa` is the command `tobyqa`."""

from tobyqa.command.main import main

raise SystemExit(main())
