# Read by a bare `dagster dev` in this folder, so that it shows the runs of the default home.
telemetry:
  enabled: false
nux:
  enabled: false
storage:
  sqlite:
    base_dir: .netlift/dagster
