# The command `optverify` shows one line of progress. Snakemake's log file keeps the detail.
from snakemake.logging import logger

from optverify.progress import WANTED, Progress, Work
from optverify.studies import summary

if workflow.output_settings.dryrun or workflow.output_settings.verbose:
    os.environ.pop(WANTED, None)
IS_BRIEF = workflow.is_main_process and WANTED in os.environ
PROGRESS = []


def work():
    """In the minutes that each job would ask of a cluster. Gated jobs are not yet in the graph."""
    done, left = list(workflow.dag.finished_jobs), list(workflow.dag.needrun_jobs())
    gated = RUNS["stage2"].jobs.values() if any(job.name == "gate" for job in left) else ()
    minutes = lambda jobs: sorted(job.resources.get("runtime", 1) for job in jobs)
    return Work(minutes(done), minutes(left) + [job.minutes for job in gated])


def begin_progress():
    if IS_BRIEF:
        PROGRESS.append(Progress(work))
        logger.addHandler(PROGRESS[0])


def end_progress():
    for progress in PROGRESS:
        progress.end()


def say_verdicts():
    made = {file for job in workflow.dag.jobs for file in map(str, job.output)}
    if f"{OUT}/report.html" in made:
        print(*summary.lines(REPORTED), f"The report is {OUT}/report.html", sep="\n")
    elif RUNS["stage2"].is_own and str(RUNS["stage2"].claims_file) in made:
        print(*summary.lines([RUNS["stage2"]]), sep="\n")


def is_news(record):
    if record.getMessage().startswith("Nothing to be done"):
        print("Nothing to be done.")
        say_verdicts()  # Snakemake calls no hook then
    return record.levelno >= logging.ERROR


for handler in logger.handlers if IS_BRIEF else ():
    if handler.name == "DefaultStreamHandler":
        handler.addFilter(is_news)


onsuccess:
    end_progress()
    say_verdicts()


onerror:
    end_progress()
    if IS_BRIEF:
        print(f"The run failed. Its logs are in {OUT} and .snakemake/log.", file=sys.stderr)
