_target_: harness.runs.oracle.OracleParser
