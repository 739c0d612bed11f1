PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: reproduce records test lock

reproduce: .venv/.pipeline
	$(BIN)/optverify --cores all $(ARGS)

records: .venv/.dev
	$(BIN)/python -m benchmarks.records $(ARGS)

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2 --dist loadgroup

# Installs the extra of that name, at the locked versions.
.venv/.%: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[$*]'
	touch $@

# Pins what is installed now. torch pins its own CUDA libraries, which differ by platform.
lock:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' \
		| grep -viE '^(nvidia|cuda|triton)' > requirements.lock
