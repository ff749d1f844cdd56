_target_: harness.stages.assemble.Compiler
values: 2000  # read per column, to spell a literal as the database does; 0 leaves literals as they are
