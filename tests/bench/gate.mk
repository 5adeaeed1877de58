bench-diff: build/swimlane
	@$(PYTHON) -B tests/bench/gate.py

bench: bench-diff

.PHONY: bench-diff
