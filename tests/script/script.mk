# The scripted device: `play` records any script, and `programs` holds random ones against a model.
script_port := -DSWL_PORT='"script/port.h"'
script_sources := $(addprefix tests/script/,device.c text.c) $(collector_sources)
play_sources := tests/script/play.c $(script_sources)
programs_sources := $(filter-out %/play.c,$(wildcard tests/script/*.c)) $(collector_sources)
script_libs := -Wl,--wrap=clock_gettime $(host_libs)
rationed := $(foreach f,malloc calloc realloc reallocarray strdup,-Wl,--wrap=$f)

build/script/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(host_flags) -Itests $(script_port) -O2 -g -MMD -MP -c $< -o $@

build/script/play: $(play_sources:%.c=build/script/%.o) build/libswimlane.a
	$(CC) $^ $(script_libs) -o $@

build/script/programs: $(programs_sources:%.c=build/script/%.o) build/libswimlane.a
	$(CC) $^ $(rationed) $(script_libs) -o $@

build/script/programs-asan: $(programs_sources:%.c=build/script/%.o) build/asan/libswimlane.a
	$(CC) $(sanitize) $^ $(rationed) $(script_libs) -o $@

build/lint/tests/script/%: lint_flags += $(script_port)

# Each once showed a fault of its own kind.
regression_seeds := 1827 2930 52756 59606 7735 5545 6945 3369 33508 62770 6664 36715 26281 9073 50674 25266 21181 \
	200382 13658 24474
# Short, with loss and links: on a narrow counter, with waits, and across resets. Then one in
# parts, and one with a name that only the walk meets.
starved_seeds := 87 56 125 23 62

test-programs: build/script/programs-asan
	timeout 600 $< check 0 200
	for seed in $(regression_seeds); do timeout 600 $< check $$seed 1 || exit; done
	for seed in $(starved_seeds); do timeout 600 $< starve $$seed || exit; done
	timeout 600 $< damage

test-programs-long: build/script/programs
	$< sweep $(or $(PROGRAMS),1000 100000)

test-suites: test-programs
system-test-programs: build/script/play

.PHONY: test-programs test-programs-long
