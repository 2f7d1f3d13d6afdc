# Copy to ~/.config/dask/jobqueue.yaml and edit. slurm.yaml explains the settings that all queues share.
jobqueue:
  lsf:
    cores: 16
    memory: 16GB
    walltime: "01:00"         # hours and minutes
    # queue: normal
    # project: my-project
    # lsf-units: mb           # if LSF_UNIT_FOR_LIMITS cannot be read from lsf.conf
