PYTHON ?= python3
BIN := .venv/bin
UV := .tools/uv/bin/uv
READY := .venv/.installed
TEMPLATES := $(wildcard app/autoresearch_app/templates/*.yml)
COMPILE := $(UV) pip compile --quiet --universal --generate-hashes --python-version 3.11 --no-header

# The tests start Python thousands of times, which takes twice as long without bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-install story bench picture lint lock

demo: $(READY)
	$(BIN)/autoresearch demo

test: $(READY)
	$(BIN)/pytest -m "not slow" -n auto --maxprocesses 4 $(ARGS)

test-slow: $(READY)
	$(BIN)/pytest -m slow $(ARGS)

test-install:
	PYTHON=$(PYTHON) .ci/installs

story: $(READY)
	$(BIN)/python -m tests.story

bench: $(READY)
	$(BIN)/python -m tests.bench $(ARGS)

picture: $(READY)
	$(BIN)/python -m tests.picture

# zizmor reads the workflows as users have them, with a commit for REF.
# actionlint 1.7.12 predates the `cache-mode` key, which the schema check covers.
lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache
	$(BIN)/check-jsonschema --builtin-schema vendor.github-actions action.yml
	$(BIN)/check-jsonschema --builtin-schema vendor.github-workflows $(TEMPLATES)
	mkdir -p .tools/pinned
	for file in $(TEMPLATES); do sed "s/@REF$$/@$$(git rev-parse HEAD)/" $$file >.tools/pinned/$${file##*/}; done
	$(BIN)/zizmor --offline --quiet action.yml .tools/pinned/*.yml
	actionlint -ignore 'unexpected key "cache-mode"' $(TEMPLATES)
	shellcheck action/install.sh .ci/run .ci/installs

# The engine's versions follow the tests' lock, so runners get what was tested. To upgrade: ARGS=--upgrade
lock: $(UV)
	$(COMPILE) $(ARGS) pyproject.toml --group dev --group build -o tests/dev.lock
	$(COMPILE) $(ARGS) --group engine -c tests/dev.lock --no-annotate -o action/engine.lock
	$(COMPILE) $(ARGS) --group installer --no-annotate -o action/installer.lock

$(UV):
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet --require-hashes -r action/installer.lock

$(READY): tests/dev.lock pyproject.toml | $(UV)
	test -x $(BIN)/python || $(PYTHON) -m venv --without-pip .venv
	$(UV) pip install --quiet --python .venv --require-hashes -r tests/dev.lock
	$(UV) pip install --quiet --python .venv --no-deps --no-build-isolation -e .
	$(UV) pip check --quiet --python .venv
	touch $@
