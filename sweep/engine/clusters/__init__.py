"""Where tasks run: on this machine, in an allocation, through a job queue, or on a given cluster."""
