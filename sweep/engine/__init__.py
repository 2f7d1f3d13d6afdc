"""Planning and running a sweep on Dask. It knows nothing of graphs."""
