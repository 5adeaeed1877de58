# What a marker and its drain cost on x86-64. The compilers and -O2 are part of the method.
x86_collector = -DSWL_PORT='"swl_port_x86_64.h"' $(collector_sources) build/libswimlane.a $(host_libs)
workload = $(if $(findstring -mixed,$@),-DMIXED) $(if $(findstring -leaves,$@),-DLEAVES)
marker_inputs := tests/bench/marker.c $(wildcard tests/bench/*.h)

marker_programs := gcc clang gcc-mixed gcc-leaves clang-leaves gcc-mixed-leaves

$(marker_programs:%=build/bench/marker-%): build/bench/marker-%: \
		tests/bench/tracer_swimlane.c $(marker_inputs) build/libswimlane.a
	@mkdir -p $(@D)
	$(firstword $(subst -, ,$*)) $(host_flags) -O2 $(workload) $< tests/bench/marker.c \
		$(x86_collector) -o $@

build/bench/marker-disabled: tests/bench/tracer_swimlane.c $(marker_inputs) build/libswimlane.a
	@mkdir -p $(@D)
	gcc $(host_flags) -O2 -DSWL_DISABLE $< tests/bench/marker.c $(x86_collector) -o $@

build/bench/marker-none: tests/bench/tracer_none.c $(marker_inputs)
	@mkdir -p $(@D)
	gcc $(host_flags) -O2 $< tests/bench/marker.c -o $@

build/bench/drain build/bench/drain-mixed: tests/bench/drain.c $(marker_inputs) build/libswimlane.a
	@mkdir -p $(@D)
	gcc $(host_flags) -O2 $(workload) $< $(x86_collector) -o $@

paced_port := -DSWL_PORT='"bench/paced_port.h"'
build/lint/tests/bench/drain_lanes.c: lint_flags += $(paced_port)
build/bench/drain_lanes: tests/bench/drain_lanes.c $(marker_inputs) build/libswimlane.a
	@mkdir -p $(@D)
	gcc $(host_flags) -O2 -Itests $(paced_port) $< $(collector_sources) build/libswimlane.a \
		$(host_libs) -o $@

bench-marker: all $(addprefix build/bench/,drain drain-mixed drain_lanes) \
		$(addprefix build/bench/marker-,$(marker_programs) disabled none)
	@$(PYTHON) -B tests/bench/marker.py

bench: bench-marker

.PHONY: bench bench-marker
