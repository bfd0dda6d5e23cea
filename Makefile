PYTHON ?= python3
BIN := .venv/bin
NODE_RIG := tests/rig/node

.PHONY: setup test demo bench soak generate

setup: .venv/.installed $(NODE_RIG)/node_modules/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(NODE_RIG)/node_modules/.installed: $(NODE_RIG)/package-lock.json
	cd $(NODE_RIG) && npm ci --no-audit --no-fund --loglevel=error
	touch $@

test: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

# Exported as typed, so that make does not expand a $ in it.
demo: override export PROMPT := $(value PROMPT)
demo: setup
	@$(BIN)/python -m tests.rig.demo

generate: setup
	$(BIN)/python -m qwenctl.cli.reference

bench: setup
	@$(BIN)/python -m benchmarks.run

soak: setup
	@$(BIN)/python -m benchmarks.soak
