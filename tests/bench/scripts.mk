# Benchmarks that only drive the command: bench-NAME runs NAME.py.
command_benches := $(addprefix bench-,chrome clock cores export merge report runner)

$(command_benches): bench-%: all
	@$(PYTHON) -B tests/bench/$*.py

build/bench/solver: tests/bench/solver.c build/libswimlane.a
	@mkdir -p $(@D)
	$(CC) $(host_flags) -O2 $^ $(host_libs) -o $@

bench-clock: build/bench/solver
bench-cores: build/bench/job build/bench/lock_step
bench-runner: build/tests/programs/scripted_device
bench: $(command_benches)

# Benchmarks that run at once would measure each other.
ifneq ($(filter bench,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

.PHONY: $(command_benches)
