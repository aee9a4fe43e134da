PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data
DEMO := examples/book-series

.PHONY: setup demo bench train test installs docs lint format

setup: .venv/.dev

demo: .venv/.local
	$(BIN)/trimwick demo $(DEMO) -o demo-report.html

bench: .venv/.dev .bench/.tools
	unshare --net --map-root-user $(BIN)/python benchmarks/harness/speed.py .bench
	$(BIN)/python benchmarks/limits.py
	$(BIN)/python benchmarks/web.py
	$(BIN)/python benchmarks/serve.py
	$(BIN)/python benchmarks/view.py
	$(BIN)/python benchmarks/traffic.py
	$(BIN)/python benchmarks/traffic_statistics.py
	$(BIN)/python benchmarks/generation.py --versions policy
	$(BIN)/python benchmarks/ranges.py
	$(BIN)/python benchmarks/analysis.py $(DATA)
	$(BIN)/python benchmarks/judges.py $(DATA)
	$(BIN)/python benchmarks/documents.py $(DATA)
	$(BIN)/python benchmarks/records.py $(DATA)
	$(BIN)/python benchmarks/confirmation.py $(DATA)
	$(BIN)/python benchmarks/ladder.py .bench/ladder 101 102 103
	$(BIN)/python benchmarks/games.py .bench/games/planted 111 112
	$(BIN)/python benchmarks/games.py .bench/games/undocumented 113 114 --mode undocumented
	$(BIN)/python benchmarks/games.py .bench/games/talking 301 303 305 --mode undocumented --base HuggingFaceTB/SmolLM2-135M-Instruct
	$(BIN)/python benchmarks/scorer.py benchmarks/data/game_answers_test.jsonl
	$(BIN)/trimwick game tournament .bench/tournament --seed 201
	rm -rf .bench/examples && cp -R examples .bench/examples
	$(BIN)/python benchmarks/hardening.py .bench/examples/hardening/books
	$(BIN)/python benchmarks/hardening.py .bench/examples/hardening/ferry
	$(BIN)/trimwick lab writers .bench/ladder/102 -o .bench/writers.png
	$(BIN)/trimwick vault add-reader $$($(BIN)/trimwick vault keygen -o .bench/examples/key) --project .bench/examples/book-series
	$(BIN)/trimwick generate round-1 --version policy --project .bench/examples/book-series

train: .venv/.dev
	$(BIN)/python training/fit_acts.py $(DATA) $(TRAIN)
	$(BIN)/python training/tune_refusals.py $(DATA) $(TRAIN)
	$(BIN)/python training/fit_wording.py $(DATA) $(TRAIN)
	$(BIN)/python training/tune_entailment.py $(DATA) $(TRAIN)
	$(BIN)/python training/fit_decisions.py $(DATA) $(TRAIN)

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

installs:
	PYTHON=$(PYTHON) sh tests/installs.sh base web lowest ray local lab

docs: .venv/.dev
	$(BIN)/python -m trimwick.cli.reference > docs/cli.md
	$(BIN)/python scripts/api_reference.py > docs/api.md
	$(BIN)/python benchmarks/ladder_chart.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# torch goes first, at the tested release: left to the resolver, a newer build brings gigabytes of CUDA.
.venv/.local: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python scripts/install_torch.py
	$(BIN)/pip install --quiet --editable ".[local]"
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.dev: .venv/.local
	$(BIN)/pip install --quiet --editable ".[lab,web,ray,mcp,dev]"
	touch $@

# The tools that the speed benchmark is set against, kept apart from the project's own packages.
.bench/.tools:
	$(PYTHON) -m venv .bench
	.bench/bin/pip install --quiet inspect-ai==0.3.298 openai
	npm install --prefix .bench --silent promptfoo@0.121.20
	touch $@
