# Copy to ~/.config/dask/jobqueue.yaml and edit. slurm.yaml explains the settings that all queues share.
jobqueue:
  htcondor:
    cores: 1                  # small jobs match the most machines
    memory: 2GB
    disk: 1GB
    # The workers need your Python environment, their keys and the store, so keep to machines that share them.
    job-extra-directives:
      should_transfer_files: "NO"
