# `make test`: the Criterion suites under ASan and UBSan, then the system tests. Other *.mk files
# add with `test-suites: test-NAME`, and name what system tests need in `system-test-programs: ...`.
sanitize := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
unit_sources := $(wildcard tests/unit/*.c)

build/asan/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(host_flags) -Itests $(sanitize) -MMD -MP -c $< -o $@

build/asan/libswimlane.a: $(library_sources:%.c=build/asan/%.o)
	@rm -f $@
	$(AR) qcs $@ $^

build/asan/swimlane: $(cli_sources:%.c=build/asan/%.o) build/asan/libswimlane.a
	$(CC) $(sanitize) $^ $(host_libs) -lpci -o $@

build/tests/unit: $(unit_sources:%.c=build/asan/%.o) build/asan/libswimlane.a
	@mkdir -p $(@D)
	$(CC) $(sanitize) $^ $(host_libs) -lcriterion -o $@

# Each file in tests/programs is a job or a device that the system tests run.
build/tests/programs/%: tests/programs/%.c build/libswimlane.a
	@mkdir -p $(@D)
	$(CC) $(host_flags) -Itests $(CFLAGS) -MMD -MP $< build/libswimlane.a $(host_libs) -o $@

# With the library as users get it, in which all but the public symbols are hidden.
build/tests/programs/host_job: tests/programs/host_job.c build/lib/libswimlane.a
	@mkdir -p $(@D)
	$(CC) $(host_flags) $(CFLAGS) -MMD -MP $< build/lib/libswimlane.a $(host_libs) -o $@

system-test-programs: all build/asan/swimlane $(patsubst %.c,build/%,$(wildcard tests/programs/*.c))

# Without abort_on_error, a leak leaves a test passing.
test-unit: build/tests/unit
	ASAN_OPTIONS=abort_on_error=1 timeout 600 $< $(UNIT)

test-system: system-test-programs
	timeout 600 $(PYTHON) -B -m pytest --tb=short -q -rs -p no:cacheprovider $(or $(SYSTEM),-n 2 tests/system)

test-suites: test-unit

# The system tests watch real clocks, so nothing else runs beside them.
test:
	@$(MAKE) -s -j$$(nproc) --output-sync test-suites system-test-programs
	@$(MAKE) -s test-system

.PHONY: test test-suites test-unit test-system system-test-programs
