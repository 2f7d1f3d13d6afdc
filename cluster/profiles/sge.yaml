# Copy to ~/.config/dask/jobqueue.yaml and edit. slurm.yaml explains the settings that all queues share.
jobqueue:
  sge:
    # Grid Engine is not told these two: they only size the workers. Ask for the same below,
    # with your site's names for the parallel environment and the memory resource.
    cores: 8
    memory: 8GB
    job-extra-directives: ["-pe smp 8"]
    resource-spec: "mem_free=1G"         # usually for each slot
    walltime: "01:00:00"
    # queue: all.q
    # project: my-project
