"""Days spread over Celery workers, where cluster.workers is set."""

import warnings

# dagster-celery declares its task anew for each run that it launches.
warnings.filterwarnings("ignore", message="Task name 'execute_job' is already registered")
