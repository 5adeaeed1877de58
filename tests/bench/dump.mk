bench-dump: build/swimlane build/tests/programs/black_box
	@$(PYTHON) -B tests/bench/dump.py

bench: bench-dump

.PHONY: bench-dump
