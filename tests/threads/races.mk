# `make test-races`: the tests of reading on several cores, with the whole command under TSan.
build/tsan/swimlane: $(patsubst %.c,build/tsan/%.o,$(cli_sources) $(library_sources))
	$(CC) -fsanitize=thread $^ $(host_libs) -lpci -o $@

test-races: build/tsan/swimlane build/swimlane build/script/play
	SWIMLANE=$(abspath $<) TSAN_OPTIONS=halt_on_error=1 timeout 300 $(PYTHON) -B -m pytest \
		--tb=short -q -p no:cacheprovider tests/system/test_cores.py

.PHONY: test-races
