"""A user's command as the objective. Parameters reach it as arguments, never through a shell."""

import difflib
import json
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Collection, Sequence
from queue import SimpleQueue
from typing import Any

from tobyqa.errors import ScriptError
from tobyqa.optimizer import Optimizer
from tobyqa.running import Runner
from tobyqa.trial import Trial, as_result

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
GRACE = 5  # seconds between asking a command to end and killing it
MOMENT = 0.5  # seconds for our threads to hear of a signal

logger = logging.getLogger("tobyqa")


def run_script(
    optimizer: Optimizer, words: Sequence[str], workers: int, patience: int | None
) -> None:
    script = Script(words, list(optimizer.space.describe()))
    if script.unused:
        logger.warning("%s reach the command only through TOBYQA_PARAMS.", script.unused)
    runner = Runner(optimizer, script, patience=patience)
    # A scheduler's notice ends the commands too, and leaves their trials to be run again.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    endings: SimpleQueue[BaseException | None] = SimpleQueue()

    def work() -> None:
        try:
            runner.work()
        except BaseException as error:
            endings.put(error)
        else:
            endings.put(None)

    # Daemons, since a command's own children may keep its output open after it has been ended.
    threads = [threading.Thread(target=work, daemon=True) for _ in range(workers)]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            if error := endings.get():
                raise error
    except BaseException:
        runner.stopped = True
        script.end()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(MOMENT)
        raise
    finally:
        signal.signal(signal.SIGTERM, before)
    runner.finish()


class Script:
    """Any number of threads may call it."""

    def __init__(self, words: Sequence[str], names: Collection[str]) -> None:
        self._words, self._names = words, {"number", *names}
        used = {name for word in words for name in PLACEHOLDER.findall(word)}
        unused = [name for name in names if name not in used]
        # Other braces are the command's own, as in JSON or awk, unless they look like a slip.
        for name in sorted(used - self._names):
            if meant := difflib.get_close_matches(name.lower(), unused, n=1, cutoff=0.7):
                raise ValueError(f"the command has {{{name}}}; did you mean {{{meant[0]}}}?")
        if not (PLACEHOLDER.search(words[0]) or shutil.which(words[0])):
            raise ValueError(f"{words[0]!r} is no program that can be run")
        self.unused = unused
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._running: set[subprocess.Popen[bytes]] = set()

    def arguments(self, trial: Trial) -> list[str]:
        """An inactive parameter takes its flag away with it. Without a flag, it is empty."""
        values = {"number": trial.number} | trial.params

        def text(found: re.Match[str]) -> str:
            value = values.get(found[1], "") if found[1] in self._names else found[0]
            return value if isinstance(value, str) else json.dumps(value, default=str)

        arguments: list[str] = []
        for before, word in zip(["", *self._words], self._words, strict=False):
            names = self._names.intersection(PLACEHOLDER.findall(word))
            if len(names) == 1 and not names & values.keys():
                alone = PLACEHOLDER.fullmatch(word)
                if alone and re.fullmatch(r"--?\w[^={}]*", before):
                    arguments.pop()
                    continue
                if re.fullmatch(r"[-+\w.]+=\{[^{}]+\}|-\w\{[^{}]+\}", word):
                    continue
            arguments.append(PLACEHOLDER.sub(text, word))
        return arguments

    def __call__(self, trial: Trial) -> tuple[float, dict[str, float]]:
        told = {"TOBYQA_NUMBER": str(trial.number)}
        told["TOBYQA_PARAMS"] = json.dumps(trial.params, default=str)
        with self._lock:
            if self._ended.is_set():
                raise ScriptError("the run has ended")
            process = subprocess.Popen(
                self.arguments(trial),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                env=os.environ | told,
            )
            self._running.add(process)
        last = ""
        with process:
            for line in process.stdout or ():
                text = line.decode(errors="replace")
                sys.stderr.write(text)  # our own output is the result alone
                last = text.strip().rpartition("\r")[2] or last
        with self._lock:
            self._running.remove(process)
        # Ctrl-C and a scheduler signal the command and us at once, which is no failure of a trial.
        if self._ended.wait(0 if 0 <= process.returncode <= 128 else MOMENT):
            raise ScriptError("the run has ended")
        if process.returncode:
            raise ScriptError(f"{self._words[0]} ended with status {process.returncode}")
        return _outcome(last)

    def end(self) -> None:
        """Stop the commands that are running, and start no more."""
        with self._lock:
            self._ended.set()
            running = list(self._running)
        for process in running:
            process.terminate()
        for process in running:
            try:
                process.wait(GRACE)
            except subprocess.TimeoutExpired:
                process.kill()


def _outcome(line: str) -> tuple[float, dict[str, float]]:
    try:
        given: Any = json.loads(line) if line.startswith("{") else {"value": float(line)}
        result = as_result(given["value"], None, given.get("constraints"))
    except (ValueError, TypeError, KeyError):
        raise ScriptError(
            f"the command's last line must be its value, or JSON such as "
            f'{{"value": 0.2, "constraints": {{"size": -1}}}}, not {line!r:.200}'
        ) from None
    return result.value, result.constraints
