# @package _global_
_target_: harness.learning.measure_audit.MeasureAudit
published: ???  # a question file
corrected: ???  # the same examples, under the same ids, after correction
