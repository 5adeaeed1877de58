# `make test-mutants`, or with MUTANTS='--seed 2' or MUTANTS=--survivors. It is no part of `make test`.
mutant_objects.programs = $(programs_sources:%.c=build/script/%.o)
mutant_objects.unit = $(patsubst %.c,build/obj/%.o,$(wildcard tests/unit/*clock*.c) tests/unit/synthetic.c)
mutant_objects.swimlane = $(cli_sources:%.c=build/obj/%.o)

build/obj/tests/%: host_flags += -Itests

test-mutants: all build/script/play build/script/programs $(mutant_objects.unit)
	@COMPILE="$(subst ",\",$(CC) $(host_flags)) -O0" PROGRAMS='$(mutant_objects.programs)' \
		UNIT='$(mutant_objects.unit)' SWIMLANE='$(mutant_objects.swimlane)' \
		LIBRARIES='build/libswimlane.a $(host_libs) -lpci -Wl,--as-needed -lcriterion' \
		$(PYTHON) -B tests/mutants/run.py $(MUTANTS)

.PHONY: test-mutants
