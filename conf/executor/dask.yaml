_target_: harness.runs.cluster.Dask
address: ???
chunk: 16
