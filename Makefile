PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/programs/bin:$(CURDIR)/.tools/bin:$(PATH):$(CURDIR)/.tools/uv/bin

.PHONY: check-images demo endurance fuzz test lint benchmark setup setup-all

demo: setup  ## Predict sites in the example proteins
	$(BIN)/lysite predict examples/proteins.fasta --called-only

test: setup-all .tools/references/ready .tools/bin/snakemake  ## Run the tests; PYTEST_ARGS go to pytest
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(PYTEST_ARGS)

lint: setup-all  ## Check style, types and the direction of imports
	$(UV) lock --check --quiet
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: setup-all .tools/references/ready  ## Measure every speed target; needs LYSITE_DATA
	$(BIN)/python -m benchmarks $(BENCHMARKS)

fuzz: setup-all .tools/atheris/ready  ## Fuzz each parser for a minute; FUZZ="tables --seconds 600" picks some
	PYTHONPATH=.tools/atheris $(BIN)/python -m fuzz $(FUZZ)

endurance: setup-all  ## Check the limits under a memory cap, then ten minutes of load and faults; as root
	$(BIN)/python -m benchmarks.endurance.limits
	$(BIN)/python -m benchmarks.endurance.load

check-images:  ## Build the images with buildah, as root, and predict inside them
	docker/check.sh $(IMAGES)

setup: $(UV)
	$(UV) sync --quiet --frozen --inexact --no-dev
	$(BIN)/python -m lysite.pipeline.warmup

setup-all: $(UV)
	$(UV) sync --quiet --frozen --inexact --all-extras
	$(BIN)/python -m lysite.pipeline.warmup

# The toolkits that tests compare the encodings with. Their own pins no longer install, so they stay apart.
.tools/references/ready: | setup-all
	$(UV) pip install --quiet --no-deps --target $(@D) -r tests/features/references.txt
	touch $@

# Apart too, since it would hold other packages back.
.tools/bin/snakemake: | $(UV)
	UV_TOOL_DIR=.tools/apart UV_TOOL_BIN_DIR=$(@D) $(UV) tool install --quiet 'snakemake>=9,<10'

# It has wheels for few platforms, so it stays out of the lock.
.tools/atheris/ready: | setup-all
	$(UV) pip install --quiet --target $(@D) -r fuzz/requirements.txt
	touch $@

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet --disable-pip-version-check 'uv>=0.14,<0.15'
