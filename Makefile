PYTHON ?= python3
BIN := .venv/bin
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt

.PHONY: install demo run test integration lint bench constraints

install: .venv/.installed$(if $(EXTRAS),-$(EXTRAS))

demo: install
	$(BIN)/netlift demo

# Through the environment, so that a path with spaces or quotes stays one argument.
export LOGS
run: install
	$(BIN)/netlift run $${LOGS:+"$$LOGS"}

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

integration: .venv/.installed-dev
	scripts/services install
	$(BIN)/pytest integration

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql
	$(BIN)/lint-imports

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks

constraints: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate -o constraints.txt pyproject.toml

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(INSTALL) -e .
	touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(INSTALL) -e '.[$*]'
	touch .venv/.installed $@

$(BIN)/python: | $(UV)
	$(UV) venv --quiet --python $(PYTHON) .venv

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
