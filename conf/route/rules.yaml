_target_: harness.stages.route.RuleRouter
