_target_: harness.runs.oracle.OracleLinker
