# `make bench-spans`, or with SPANS='--swimlane OTHER/swimlane --only mixed drain --profiles DIR'.
build/bench/job: tests/bench/job.c $(marker_inputs) build/libswimlane.a
	@mkdir -p $(@D)
	gcc $(host_flags) -O2 $< $(x86_collector) -o $@

bench-spans: all build/bench/job
	@$(PYTHON) -B tests/bench/spans.py $(SPANS)

bench: bench-spans

.PHONY: bench-spans
