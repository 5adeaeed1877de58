bench-lanes: all build/tests/programs/many_lanes
	@$(PYTHON) -B tests/bench/lanes.py

bench: bench-lanes

.PHONY: bench-lanes
