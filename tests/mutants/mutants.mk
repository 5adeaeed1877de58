# `make test-mutants`, or with MUTANTS='--seed 2' or MUTANTS='--seconds 2'. It is no part of `make test`.
mutant_objects.programs = $(programs_sources:%.c=build/script/%.o)
mutant_objects.play = $(play_sources:%.c=build/script/%.o)
mutant_objects.unit = $(patsubst %.c,build/obj/%.o,$(wildcard tests/unit/*clock*.c) \
	tests/unit/progress.c tests/unit/synthetic.c)
mutant_objects.swimlane = $(cli_sources:%.c=build/obj/%.o)

build/obj/tests/%: host_flags += -Itests

# The library once more, noting each block that it enters. Given DWARF 5, objdump takes some
# headers' lines for the source's.
build/mutants/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(host_flags) -O0 -g1 -gdwarf-4 -fsanitize-coverage=trace-pc -MMD -MP -c $< -o $@

build/mutants/traced.o: build/obj/tests/mutants/trace.o \
		$(patsubst %.c,build/mutants/%.o,$(filter host/%,$(library_sources)))
	$(LD) -r -Map $(@:.o=.map) $^ -o $@

build/mutants/traced.txt: build/mutants/traced.o
	objdump -drl -j .text --no-show-raw-insn $< > $@

test-mutants: all build/mutants/traced.txt $(mutant_objects.unit) build/script/programs build/script/play \
		$(addprefix build/tests/programs/,scripted_device every_marker odd_counter processes) \
		build/tests/mpi/other_host.so build/firmware/cortex_m/threads.elf
	@COMPILE="$(subst ",\",$(CC) $(host_flags)) -O0" PROGRAMS='$(mutant_objects.programs)' \
		PLAY='$(mutant_objects.play)' UNIT='$(mutant_objects.unit)' SWIMLANE='$(mutant_objects.swimlane)' \
		REGRESSION_SEEDS='$(regression_seeds)' STARVED_SEEDS='$(starved_seeds)' RATIONED='$(rationed)' \
		LIBRARIES='build/libswimlane.a $(host_libs) -lpci -Wl,--as-needed -lcriterion' \
		$(PYTHON) -B tests/mutants/run.py $(MUTANTS)

.PHONY: test-mutants
