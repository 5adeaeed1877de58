# The manual's examples see the public headers alone. Its own commands build and run them, in
# tests/system/test_docs.py; these few serve other system tests too.
build/examples/%: docs/examples/%.c build/libswimlane.a
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(warnings) -Ihost/include $(collector_includes) $(CFLAGS) -MMD -MP $< \
		build/libswimlane.a $(host_libs) -o $@

system-test-programs: $(addprefix build/examples/,copy_callbacks host_spans hosted_device in_memory)

build/lint/docs/examples/mpi_job.c: lint_flags += $(mpi_flags)
build/lint/docs/examples/frames.c: lint_flags = $(aarch64_target) $(firmware_flags)
build/lint/docs/examples/frames.c: lint_compilers = clang
