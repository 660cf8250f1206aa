"""Days spread over Celery workers, where cluster.workers is set."""
