PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/programs/bin:$(PATH)

.PHONY: check-images demo test lint benchmark setup setup-all

demo: setup  ## Predict sites in the example proteins
	$(BIN)/lysite predict examples/proteins.fasta --called-only

test: setup-all .tools/references/ready  ## Run the tests; PYTEST_ARGS go to pytest
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(PYTEST_ARGS)

lint: setup-all  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: setup-all .tools/references/ready  ## Measure every speed target; needs LYSITE_DATA
	$(BIN)/python -m benchmarks $(BENCHMARKS)

check-images:  ## Build the images with buildah, as root, and predict inside them
	docker/check.sh $(IMAGES)

setup: $(UV)
	$(UV) sync --quiet --locked --inexact --no-dev
	$(BIN)/python -m lysite.pipeline.warmup

setup-all: $(UV)
	$(UV) sync --quiet --locked --inexact --all-extras
	$(BIN)/python -m lysite.pipeline.warmup

# The toolkits that tests compare the encodings with. Their own pins no longer install, so they stay apart.
.tools/references/ready: | setup-all
	$(UV) pip install --quiet --no-deps --target $(@D) -r tests/features/references.txt
	touch $@

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet --disable-pip-version-check 'uv>=0.14,<0.15'
