"""Creates and executes runs with no daemon or code server, for the command line.

Dagster's public `execute_in_process` ignores the executor's settings, cannot hand a run to a
worker, and leaves runs that the UI cannot re-execute. So this module goes beyond the public API.
"""

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.definitions.reconstruct import ReconstructableRepository
from dagster._core.execution.api import execute_run
from dagster._core.launcher import LaunchRunContext
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)

from pipelines import CODE_LOCATION
from pipelines.run_status import COMMAND_LINE_TAGS

_REPOSITORY = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(CODE_LOCATION), "__repository__")
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def execute_here(
    job: dg.JobDefinition, instance: dg.DagsterInstance, request: dg.RunRequest
) -> dg.JobExecutionResult:
    run = instance.create_run_for_job(
        job,
        run_config={**request.run_config, **_QUIET},
        tags=COMMAND_LINE_TAGS | _partition_tags(request),
        remote_job_origin=RemoteJobOrigin(_REPOSITORY, job.name),
    )
    return execute_run(InMemoryJob(job), run, instance)


def send_to_worker(
    job: dg.JobDefinition, instance: dg.DagsterInstance, request: dg.RunRequest
) -> str:
    """Returns the id of the run."""
    code = ReconstructableRepository.for_module(CODE_LOCATION, "defs")
    run = instance.create_run_for_job(
        job,
        run_config=request.run_config,
        tags=_partition_tags(request),
        remote_job_origin=RemoteJobOrigin(_REPOSITORY, job.name),
        job_code_origin=code.get_reconstructable_job(job.name).get_python_origin(),
    )
    try:
        instance.run_launcher.launch_run(LaunchRunContext(run, workspace=None))
    except BaseException:
        instance.report_run_failed(run, "It could not be handed to the broker.")
        raise
    return run.run_id


def _partition_tags(request: dg.RunRequest) -> dict[str, str]:
    return {"dagster/partition": request.partition_key} if request.partition_key else {}
