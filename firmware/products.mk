# `make demo-crash`, and `make amalgamation`: the whole collector as one header and one source.
$(eval $(call image_rule,cortex_m,crash,firmware/crash/main.c))

demo-crash: build/swimlane build/firmware/cortex_m/crash.elf
	@firmware/crash/run.sh

build/lint/firmware/crash/%: lint_flags = $(cortex_m_target) $(firmware_flags)
build/lint/firmware/crash/%: lint_compilers = clang

amalgamation := build/amalgamation/swimlane_collector.h build/amalgamation/swimlane_collector.c
amalgamated := firmware/amalgamate.awk $(wildcard shared/*.h firmware/*.[ch] firmware/*/swl_*.h)

build/amalgamation/swimlane_collector.h: $(amalgamated)
	@mkdir -p $(@D)
	awk -f $< firmware/include/swl_scheduler.h > $@

build/amalgamation/swimlane_collector.c: $(amalgamated)
	@mkdir -p $(@D)
	{ echo '#include "swimlane_collector.h"'; \
	  awk -f $< -v known=swl_collector.h $(filter-out %selftest.c,$(collector_sources)); } > $@

amalgamation all: $(amalgamation)
system-test-programs: $(amalgamation) build/firmware/cortex_m/crash.elf

.PHONY: demo-crash amalgamation
