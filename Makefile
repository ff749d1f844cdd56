PYTHON ?= python3
BIN := .venv/bin
SQLHARNESS_DATA ?= data
BFLOAT16 ?= true
DATA := $(SQLHARNESS_DATA)
ARMS := direct,full,no_graph,no_retrieval,assembler_swap,distilled,ensemble

.PHONY: run ui test lint bench reproduce parser setup

# Sweep the arms over a sample of the demo suite, with the embedded model.
run: setup
	$(BIN)/sqlharness run -m arm=$(ARMS) dataset.limit=12 model.max_tokens=256
	@echo "From this folder, that is: make ui"

ui: setup
	$(BIN)/sqlharness ui --published experiments

test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# See docs/performance.md for the paths that it takes.
bench: setup
	$(BIN)/python -m benchmarks

# Every published arm. Those on BIRD and Spider need the data: see docs/reproduction.md.
reproduce: setup
	SQLHARNESS_REPRODUCE_ALL=1 $(BIN)/pytest tests/test_experiments.py

# The shipped parser's weights. On a CPU without bfloat16, add BFLOAT16=false. See docs/distilled-parser.md.
parser: setup
	$(BIN)/sqlharness train parser schedule.steps=6400 schedule.seed=0 schedule.bfloat16=$(BFLOAT16) \
	    'data=[$(DATA)/spider/train_spider.json,$(DATA)/spider/train_others.json,$(DATA)/bird/train.json,training/questions.jsonl]' \
	    paraphrases=$(DATA)/spider_syn/train_spider.json

setup: .venv/.installed

# torch goes first and alone, so that nothing else picks its build.
.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
