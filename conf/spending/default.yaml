_target_: harness.models.spending.Spending
budget_usd: null
retries: 8  # after a rate limit, server error or broken connection
second_chances: 2  # after a refusal or a stage's timeout
backoff_s: 0.25  # the first wait between tries; it doubles
drain_s: 10  # how long a stopping run waits for replies in flight
batch: never  # submit: through OpenAI Batch, at half price; carry: write the files for you to submit
poll_s: 30
