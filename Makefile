VERSION := $(shell cat .python-version)
PYTHON = python$(VERSION)
OUT = reports
ARGS =

# An active conda environment made from environment.yml has it all. Otherwise make keeps a .venv.
ifneq ($(and $(CONDA_PREFIX),$(wildcard $(CONDA_PREFIX)/bin/digitlab)),)
  BIN := "$(CONDA_PREFIX)/bin"
else
  BIN := .venv/bin
  RUNTIME := .venv/requirements.installed
  TOOLS := .venv/requirements-dev.installed
endif
RUN := $(BIN)/python -m
export PYTHONPATH := $(CURDIR)/src

# Any other NAME=VALUE on the command line is a setting, so a misspelt one is never ignored.
quote = '$(subst ','\'',$1)'
GIVEN = $(foreach v,$(.VARIABLES),$(if $(findstring command line,$(origin $v)),$v))
SETTINGS = $(foreach v,$(sort $(filter-out PYTHON OUT ARGS,$(GIVEN))),\
  --set $(call quote,$(patsubst K,k,$v)=$(value $v)))
OPTIONS = --out $(call quote,$(value OUT)) $(SETTINGS) $(ARGS)

.PHONY: help report watch digits verify lab test lint bench clean pins stamp reference

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-9s %s\n", $$1, $$2}' Makefile

report: $(RUNTIME) ## Build what is out of date. Takes settings: K=7 split=official
	@$(RUN) digitlab build $(OPTIONS)

watch: $(RUNTIME) ## Show the report, and rebuild it whenever something is saved
	@$(RUN) digitlab watch $(OPTIONS)

digits: $(RUNTIME) ## Build the three sections that use k, for every digit
	@$(RUN) digitlab build $(OPTIONS) --every-digit

verify: $(RUNTIME) ## Build the report again from its own settings, and compare
	@$(RUN) digitlab verify $(call quote,$(value OUT)) $(SETTINGS) $(ARGS)

lab: $(TOOLS) ## Open the notebooks in JupyterLab
	$(RUN) jupyterlab notebooks $(ARGS)

test: $(TOOLS) ## Run the tests
	$(RUN) pytest $(ARGS)

lint: $(TOOLS) ## Run ruff on all code and mypy on the source
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

bench: $(TOOLS) ## Time the models and builds against their peers
	$(RUN) benchmarks $(ARGS)

clean: $(RUNTIME) ## Delete what builds made, and nothing else
	@$(RUN) digitlab clean --out $(call quote,$(value OUT))

stamp: $(RUNTIME) ## Mark the notebooks' code as shipped, before a commit that changes it
	$(BIN)/python tests/stamp.py

reference: $(TOOLS) ## Write docs/reference.md from the docstrings
	$(BIN)/python tests/reference.py

PIN = --quiet --universal --python-version $(VERSION) --no-header --no-annotate
# It installs nothing first, as the old pins may no longer satisfy pyproject.toml.
pins: ## Pin the versions again after editing pyproject.toml. ARGS=--upgrade takes the latest
	$(BIN)/uv pip compile pyproject.toml $(PIN) $(ARGS) --extra dev -o requirements-dev.txt
	$(BIN)/uv pip compile pyproject.toml $(PIN) -c requirements-dev.txt -o requirements.txt

.venv/requirements.installed: requirements.txt pyproject.toml .python-version
	@$(PYTHON) --version 2>&1 | grep -qF "Python $(VERSION)." || { echo "digitlab needs Python $(VERSION), for now no other: see Environments in docs/building.md." >&2; exit 1; }
	@test -x .venv/bin/python$(VERSION) || $(PYTHON) -m venv --clear .venv
	@test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	@echo "Installing the pinned libraries into .venv. This is done once, and takes a minute or two."
	@$(RUN) pip install --quiet --requirement $< --editable .
	@touch $@

.venv/requirements-dev.installed: requirements-dev.txt .venv/requirements.installed
	@echo "Installing the pinned tools into .venv."
	@$(RUN) pip install --quiet --requirement $<
	@touch $@
