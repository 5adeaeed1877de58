# libFuzzer targets. `make test-fuzz` is short and seeded; `make fuzz FUZZ=-max_total_time=600` is
# the long run. A finding lands in build/fuzz; once mended, it joins tests/fuzz/inputs/TARGET.
fuzz_targets := gpu_slots region capture json_form simpler chrome dump gdb
fuzz_flags := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ ?= -seed=1 -runs=3000 -max_total_time=30

build/fuzz/obj/%.o: %.c
	@mkdir -p $(@D)
	clang $(host_flags) $(fuzz_flags) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(fuzz_targets:%=build/fuzz/%): build/fuzz/%: build/fuzz/obj/tests/fuzz/%.o \
		$(patsubst %.c,build/fuzz/obj/%.o,tests/fuzz/common.c $(library_sources))
	clang $(fuzz_flags) -fsanitize=fuzzer $^ $(host_libs) -o $@

$(fuzz_targets:%=fuzz-%): fuzz-%: build/fuzz/%
	@rm -rf $<.corpus && mkdir $<.corpus
	@$< $(FUZZ) -entropic=0 -max_len=16384 -timeout=60 -rss_limit_mb=2048 -artifact_prefix=$<- $<.corpus \
		tests/fuzz/inputs/$* 2>$<.log || { tail -n 60 $<.log; false; }
	@echo "fuzz $*: $$(tail -n 1 $<.log)"

fuzz test-fuzz: $(fuzz_targets:%=fuzz-%)
test-suites: test-fuzz

.PHONY: fuzz test-fuzz $(fuzz_targets:%=fuzz-%)
