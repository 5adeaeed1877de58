# `make test-page`: the page in Chromium. PYTEST='-k hang' chooses some tests.
page_python := PYTHONPATH=$(CURDIR)/tests/system:$(CURDIR)/tests/bench $(PYTHON) -B

test-page: all python build/bench/lock_step
	timeout 600 env $(page_python) -m pytest --tb=short -q -rs -p no:cacheprovider tests/page $(PYTEST)

bench-page: all build/bench/lock_step
	@$(page_python) tests/page/benchmark.py

bench: bench-page

.PHONY: test-page bench-page
