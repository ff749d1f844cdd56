# @package _global_
# Train the distilled parser's network. The same command again resumes it.
_target_: harness.train.parser.job.TrainParser
data: ???  # a list of benchmark training files, suites or teacher samples
databases: null  # by default, found beside each file
paraphrases: null  # a Spider-Syn training file, which rewords questions of `data`
start: null  # weights to go on from, such as pkg://parser.safetensors
size:
  width: 160
  heads: 5
  encoder_layers: 5
  decoder_layers: 2
  dropout: 0.1
  name_dropout: 0.15
  word_dropout: 0.06
networks: 2  # the first decodes, and all of them score what it finds
schedule:
  steps: null  # a fixed number of steps, in place of the epochs
  epochs: 30
  minutes: null  # end sooner than the epochs would, with the learning rate annealed on time
  batch: 64
  learning_rate: 0.008
  weight_decay: 0.1
  label_smoothing: 0.05
  seed: 0
  bfloat16: false  # faster on a CPU that has such instructions, and far slower on one that has not
mix:
  with_evidence: 1.0  # how often a pair comes up in an epoch, in databases whose questions have evidence
  evidence_withheld: 0.15
  cells_hidden: 0.45
  variations: 1.5  # made from each pair with evidence, and a third as many from the others
  per_database: 120  # a larger database counts for this many pairs
checkpoint_minutes: 5
