_target_: harness.runs.executor.Local
