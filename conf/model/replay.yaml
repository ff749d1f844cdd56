_target_: harness.runs.replay.Replay
path: ???
