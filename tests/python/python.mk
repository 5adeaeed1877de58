# `make test` has the Python tests that need only Debian. `make test-python` has those that need
# PyTorch, Arrow or NVIDIA's packages, and ruff and mypy. It takes them from conda-forge, through
# micromamba, into a folder that outlives the checkout. PYTEST='-k nvtx' chooses some.
conda_packages := python=3.11 pytorch=2.13=cpu_generic* triton=3.6 cuda-nvtx-dev nvtx=0.2.15 numpy \
	pyarrow=25 pandas=3.0 polars=1.44 python-duckdb=1.5 dask-core=2026.8 distributed pip pytest \
	pytest-xdist jsonschema mypy=2.3 ruff=0.16
conda_cache := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/swimlane
conda := $(conda_cache)/python-$(firstword $(shell echo '$(conda_packages)' | cksum))
other_pythons := $(addprefix $(conda_cache)/python-,3.10/bin/python 3.14/bin/python)
conda_python := PYTHONPATH=$(CURDIR)/build/python:$(CURDIR)/tests/system:$(CURDIR)/tests/bench \
	$(conda)/bin/python -B

$(conda)/ready:
	micromamba create -q -y -p $(@D) -c conda-forge $(conda_packages:%='%')
	touch $@

$(other_pythons): $(conda_cache)/python-%/bin/python:
	micromamba create -q -y -p $(conda_cache)/python-$* -c conda-forge python=$*

system-test-programs: wheel

test-python: all wheel build/tests/programs/every_marker $(conda)/ready $(other_pythons) lint-python
	OTHER_PYTHONS='$(other_pythons)' timeout 600 env $(conda_python) -m pytest --tb=short -q \
		-p no:cacheprovider -n 2 tests/python $(PYTEST)

typed_python := host/python/swimlane host/python/backend docs/examples/to_parquet.py
linted_python := host tests docs/examples

lint-python: $(conda)/ready
	$(conda)/bin/ruff check -q $(linted_python)
	$(conda)/bin/ruff format -q --diff $(linted_python)
	$(conda)/bin/mypy --config-file tests/python/mypy.ini --cache-dir $(conda)/mypy-cache $(typed_python)

bench-python: all python build/bench/job $(conda)/ready
	@$(conda_python) tests/python/benchmark.py $(PARTS)

build/lint/host/python/%: lint_flags += $(python_flags)
# It needs NVIDIA's headers, and its test compiles it with all warnings.
build/lint/tests/python/nvtx_job.c: ;

.PHONY: test-python lint-python bench-python
