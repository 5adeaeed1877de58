build/bench/lock_step: tests/bench/lock_step.c build/libswimlane.a
	@mkdir -p $(@D)
	$(CC) $(host_flags) -O2 $^ $(host_libs) -o $@

bench-causes: all build/bench/lock_step
	@$(PYTHON) -B tests/bench/causes.py

bench: bench-causes

.PHONY: bench-causes
