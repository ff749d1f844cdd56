from harness.cli.main import main

main(prog_name="sqlharness")
