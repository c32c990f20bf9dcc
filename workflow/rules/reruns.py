"""Makes Snakemake run the jobs that `phreatic.reruns` finds due, whatever the files' dates say.

It serves every rule of this workflow that has a script, so a new rule needs to do nothing. A job's receipt
covers its script and the library code that it imports, its params, and its inputs but for `ancient` ones.
Params named `chunks` and `archive` are folders that the job keeps from run to run.

Snakemake has no hook between building the graph and running it. All that this workflow does to its
internals is in this file, and tests/workflow/test_reruns.py tries each piece.
"""

import ast
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from inspect import signature
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.io import is_flagged
from snakemake.jobs import Job
from snakemake.logging import logger
from snakemake.settings.enums import RerunTrigger

from phreatic.errors import InputError
from phreatic.fingerprint import code_fingerprint
from phreatic.reruns.contents import Checksums
from phreatic.reruns.earlier import EARLIER
from phreatic.reruns.plan import Plan
from phreatic.reruns.receipts import RESULTS, Step
from phreatic.reruns.run import Run, run_step
from phreatic.sources.credentials import require_credentials

FOLDER_PARAMS = ("chunks", "archive")


class Reruns:
    """`results` are those of the whole study. `data` are its input files, some of which rules write."""

    def __init__(self, workflow, results, data):
        self.workflow, self.results, self.data = workflow, list(map(str, results)), data
        # The user's own rules are left to Snakemake.
        here = Path(__file__).parent
        self.rules = [x for x in workflow.rules if x.script and here.samefile(Path(x.snakefile).parent)]
        self.checksums = Checksums(Path(".snakemake/checksums.json"))
        workflow._build_dag = partial(self.build_dag, workflow._build_dag)

    def build_dag(self, snakemake_build):
        workflow, dag = self.workflow, self.workflow.dag
        workflow.dag_settings.force_incomplete = True
        snakemake_build()
        for rule in self.rules:
            rule.run_func = partial(self.run_job, rule, rule.run_func)
        dag.check_and_touch_output = partial(self.check_outputs, dag.check_and_touch_output)
        if not workflow.is_main_process:  # a cluster's worker does as it is told
            return
        run = self.choose_jobs()
        if workflow.executor_plugin is None:  # --report, --summary and the like
            return
        if workflow.touch:
            run.accept_as_they_are()
            return
        for line in forewords(run):
            logger.info(line)
        if not workflow.dryrun:
            # Unlike `onstart`, this is reached when no job is due, and no study's Snakefile can replace it.
            workflow.persistence.lock = partial(self.while_locked, workflow.persistence.lock, run)

    def choose_jobs(self):
        dag = self.workflow.dag
        jobs = {step_name(job): job for job in dag.jobs if job.rule in self.rules}
        others = [job for job in dag.jobs if job.rule not in self.rules]
        plan = Plan(self.whole_study(jobs.values()), self.checksums, self.data)
        forced = {
            x for x, job in jobs.items() if job.rule in dag.forcerules or dag.forcefiles & {*job.output}
        }
        causes = {*plan.changes, *plan.damage, *forced} & jobs.keys()
        due = plan.reached_by(causes, (file for job in others if dag.needrun(job) for file in job.output))

        for job in dag.jobs:
            dag.reason(job).clear()
        allowed = {rule.name for rule in self.workflow.rules if rule not in self.rules}
        for name, job in jobs.items():
            missing = [file for file in job.output if not Path(file).exists()]
            if missing and (name in causes or job in dag.targetjobs):
                dag.reason(job).missing_output.update(missing)
                due.add(name)
            elif name in causes:
                dag.forcefiles.update(job.output)
            if name in due:
                allowed.add(job.rule.name)
            for file in job.input:
                # Snakemake ignores an ancient file's date, but can overlook a due job that has such an input.
                file.flags["ancient"] = name not in due
        # Snakemake's other triggers are left on only where the user's own rules may need them.
        dag.rules_allowed_for_needrun = allowed
        if not any(job.output for job in others):
            self.workflow.dag_settings.rerun_triggers = {RerunTrigger.MTIME}
        self.workflow.async_run(dag.update_needrun())

        running = [name for name, job in jobs.items() if dag.needrun(job)]
        if overlooked := causes.difference(running):
            raise WorkflowError(f"Snakemake overlooked {min(overlooked)}. Name its rule with --forcerun.")
        theirs = {str(file) for job in others for file in (*job.input, *job.products())}
        return Run(plan, running, forced, theirs - plan.makers.keys())

    def whole_study(self, asked_for):
        """The steps of this run, of a run without a target, and of an update."""
        updates = [Job(x, self.workflow.dag, {}) for x in self.rules if updated_files(x)]
        steps = {step.name: step for step in map(describe, [*updates, *asked_for])}
        seen = {file for step in steps.values() for file in step.outputs if file not in step.updates}
        wanted = [*self.results, *(file for step in steps.values() for file in step.inputs)]
        while wanted:
            if (file := wanted.pop()) not in seen and file.startswith(RESULTS):
                seen.add(file)
                if rule := max((x for x in self.rules if x.is_producer(file)), default=None):
                    step = describe(Job(rule, self.workflow.dag, rule.get_wildcards(file)))
                    steps[step.name] = step
                    seen.update(step.outputs)
                    wanted += step.inputs
        return list(steps.values())

    @contextmanager
    def while_locked(self, lock, run):
        with lock():
            self.check_before_moving_anything()
            self.workflow.iocache.deactivate()
            succeeded = False
            try:
                run.begin()
                yield
                succeeded = True
            finally:
                for line in run.end(succeeded):
                    logger.warning(line)

    def check_before_moving_anything(self):
        dag = self.workflow.dag
        self.workflow.async_run(dag.check_jobs())
        try:
            ours = (job for job in dag.needrun_jobs() if job.rule in self.rules)
            require_credentials(job.params.product for job in ours if job.params.get("product"))
        except InputError as error:
            raise WorkflowError(str(error)) from None

    def run_job(self, rule, run_script, *arguments):
        given = signature(run_script).bind(*arguments).arguments
        step = describe(Job(rule, self.workflow.dag, dict(given["wildcards"].items())))
        try:
            if not run_step(step, self.checksums, partial(run_script, *arguments)):
                logger.info(f"{step.name}: its inputs came out as before, so its results are kept.")
                if benchmark := given["bench_record"]:  # there was no process to measure
                    benchmark.running_time, benchmark.process_gone = 0.0, True
        except subprocess.CalledProcessError:
            if step.logs and not Path(step.logs[0]).exists():
                Path(step.logs[0]).write_text(import_failure(script_of(rule)), "utf-8")
            raise

    def check_outputs(self, snakemake_check, job, **options):
        """Snakemake would give outputs a new date, and refuse any that is older than an input."""
        if job.rule in self.rules:
            options |= {"no_touch": True, "check_output_mtime": False}
        return snakemake_check(job, **options)


def step_name(job):
    return "-".join([job.rule.name, *job.wildcards]).replace("/", "-")


def script_of(rule):
    return Path(str(rule.basedir), rule.script).resolve()


def updated_files(job_or_rule):
    return [str(file) for file in job_or_rule.output if is_flagged(file, "update")]


def describe(job):
    """The job as a step."""
    unnamed = map(str, range(len(job.params) - len(job.params.keys())))
    params = dict(zip([*unnamed, *job.params.keys()], job.params, strict=True))
    params.pop("code", None)
    order_only = [job.input[name] for name, file in job.rule.input.items() if is_flagged(file, "ancient")]
    files = [[list(side), dict(side.items())] for side in (job.input, job.output)]
    return Step(
        name=step_name(job),
        inputs=[str(file) for file in job.input if file not in order_only],
        outputs=list(map(str, job.output)),
        settings=params | {"inputs and outputs": files},
        code=code_fingerprint(script_of(job.rule)),
        logs=[str(file) for file in (*job.log, job.benchmark) if file],
        folders=[params[name] for name in FOLDER_PARAMS if name in params],
        updates=updated_files(job),
    )


def forewords(run):
    """Snakemake's own reason for these jobs is only that they are forced."""
    plan = run.plan
    if run.unrecorded:
        yield (
            "These results were made by an earlier version of phreatic, or have lost their receipts. They "
            f"are moved whole to {EARLIER}/, and every model is refitted from the study's inputs."
        )
    for name in (step.name for step in run.running if step.name in plan.receipts):
        if why := plan.changes.get(name) or plan.damage.get(name):
            yield f"{name} is due: {why}."
    if run.left_over:
        yield f"Results that the study no longer makes are moved to {EARLIER}/, such as {run.left_over[-1]}."


def import_failure(script):
    """A script opens its log after its imports, so try those again to find what went wrong."""
    body = ast.parse(script.read_bytes()).body
    imports = [ast.unparse(line) for line in body if isinstance(line, ast.Import | ast.ImportFrom)]
    program = "\n".join([f"import sys; sys.path.append({str(script.parent)!r})", *imports])
    tried = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, text=True)
    if not tried.returncode:
        return f"ERROR: {script.name} was stopped as it started, perhaps for lack of memory.\n"
    return f"{tried.stderr}ERROR: {script.name} cannot load its libraries. Install phreatic again.\n"
