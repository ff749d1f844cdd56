_target_: harness.runs.oracle.OracleAssembler
