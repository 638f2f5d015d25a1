"""What `grade` and `run` need to send work elsewhere: a Dask cluster, and a suite that can travel."""
