# Copy to ~/.config/dask/jobqueue.yaml and edit. slurm.yaml explains the settings that all queues share.
jobqueue:
  pbs:
    cores: 16
    memory: 16GB
    walltime: "01:00:00"
    # queue: workq
    # account: my-project
    # resource-spec: "nodes=1:ppn=16"    # for Torque; the default suits PBS Pro and OpenPBS
