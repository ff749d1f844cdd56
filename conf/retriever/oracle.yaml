_target_: harness.runs.oracle.OracleRetriever
