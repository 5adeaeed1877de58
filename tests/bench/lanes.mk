bench-lanes: all build/tests/programs/many_lanes build/bench/job
	@$(PYTHON) -B tests/bench/lanes.py

bench: bench-lanes

.PHONY: bench-lanes
