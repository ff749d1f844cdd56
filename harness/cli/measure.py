from harness.cli.jobs import job_command

command = job_command(
    "measure",
    """Measure WHAT: retrieval, linking, routing, audit, teacher, rubric or cascade.

    \b
    Example:
      sqlharness measure retrieval dataset=bird dataset.path=data/bird/dev.json
    """,
)
