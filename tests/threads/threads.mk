# Only the test's own file is instrumented: every access to the region is made there.
build/tests/threads: tests/threads/ring.c build/libswimlane.a
	@mkdir -p $(@D)
	$(CC) $(host_flags) -Itests -O1 -g -fsanitize=thread -MMD -MP $< build/libswimlane.a \
		$(host_libs) -o $@

# Here it is the recorder's threads that are watched, so all that they run is instrumented.
hands_sources := tests/threads/hands.c $(wildcard host/record/*.c host/record/ring/*.c) \
	$(addprefix host/,spans/stream.c spans/pairing.c spans/restate.c capture/writer.c base/crew.c \
	base/map.c transport/memory.c)

build/tsan/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(host_flags) -Itests -O1 -g -fsanitize=thread -MMD -MP -c $< -o $@

build/tests/hands: $(hands_sources:%.c=build/tsan/%.o) build/libswimlane.a
	@mkdir -p $(@D)
	$(CC) -fsanitize=thread $^ $(host_libs) -o $@

preloads := build/tests/many_cores.so build/tests/bad_disk.so

$(preloads): build/tests/%.so: tests/threads/%.c
	@mkdir -p $(@D)
	$(CC) $(host_flags) $(CFLAGS) -shared -fPIC $< -o $@

test-threads: build/tests/threads build/tests/hands
	for test in $^; do TSAN_OPTIONS=halt_on_error=1 timeout 120 $$test $$test.swl || exit; done

test-suites: test-threads
system-test-programs test-races: $(preloads)

.PHONY: test-threads
