# Copy to ~/.config/dask/jobqueue.yaml and edit. Then: sweep run … --cluster slurm --jobs 10
# Options on the command line or in a sweep file win over these.
jobqueue:
  slurm:
    cores: 16                 # for each job; a worker runs on each
    memory: 16GB              # for each job; 1 GB a core is plenty for the built-in studies
    walltime: "01:00:00"      # short jobs start sooner, and those that expire are replaced
    # queue: compute          # the partition
    # account: my-project
    # interface: ib0          # if the default one does not lead from the nodes to where `sweep` runs
    # job-extra-directives: ["--qos=normal"]
    # job-script-prologue: ["module load python/3.12"]
    # log-directory: /scratch/me/logs            # keep the jobs' logs; by default they are removed
    # shared-temp-directory: /scratch/me/tmp     # for the keys, if the nodes cannot read your home
