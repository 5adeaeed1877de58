build/bench/%/barectf.c: tests/bench/%.yaml
	@mkdir -p $(@D)
	cd $(@D) && barectf generate $(abspath $<)

build/bench/marker-barectf build/bench/marker-barectf-mixed: build/bench/marker-%: \
		tests/bench/tracer_barectf.c build/bench/%/barectf.c $(marker_inputs)
	gcc $(host_flags) -O2 $(workload) -DNDEBUG -isystem build/bench/$* $< tests/bench/marker.c -o $@

build/bench/marker-lttng build/bench/marker-lttng-mixed: tests/bench/tracer_lttng.c $(marker_inputs)
	@mkdir -p $(@D)
	gcc $(host_flags) -O2 $(workload) -Itests $< tests/bench/marker.c -llttng-ust -ldl -o $@

build/bench/lttng_clock.so: tests/bench/lttng_clock.c
	@mkdir -p $(@D)
	gcc $(host_flags) -O2 -shared -fPIC $< -llttng-ust-common -o $@

build/lint/tests/bench/tracer_barectf.c: lint_flags += -isystem build/bench/barectf
build/lint/tests/bench/tracer_barectf.c: build/bench/barectf/barectf.c

bench-peers: all build/bench/lttng_clock.so build/bench/marker-none \
		$(foreach tracer,gcc barectf lttng,build/bench/marker-$(tracer) build/bench/marker-$(tracer)-mixed)
	@$(PYTHON) -B tests/bench/peers.py

bench: bench-peers

.PHONY: bench-peers
