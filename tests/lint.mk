# `make lint`: format, clang-tidy and both compilers' warnings, on all code or on FILES='a.c b.py'.
# A file that needs other flags gets them with `build/lint/PATH: lint_flags += ...`.
FILES ?= $(shell find shared firmware host tests docs -name '*.[ch]' -o -name '*.cu') \
	$(wildcard tests/bench/*.py tests/gpu/*.py)

lint_flags = $(host_flags) -Itests
lint_compilers = gcc clang
# The analyzer's default budget takes minutes more, and spends them on loops.
tidy_budget := -Xclang -analyzer-config -Xclang max-nodes=20000

bare_metal := $(addprefix build/lint/,firmware/boards/% firmware/demo/% tests/firmware/% \
	tests/bench/firmware_cost%)
$(bare_metal): lint_flags = $($(lint_board)_target) $(firmware_flags)
$(bare_metal): lint_compilers = clang
lint_board = $(or $(lastword $(foreach b,$(boards),$(if $(filter $<,$($b_start)),$b))),aarch64)
build/lint/tests/cache/%: lint_flags += $(cache_port)

build/lint/%.c: %.c FORCE
	@for compiler in $(lint_compilers); do \
		$$compiler $(lint_flags) -Werror -fsyntax-only $< || exit; done
	@said=$$(clang-tidy --quiet $< -- $(lint_flags) $(tidy_budget) 2>&1) || { echo "$$said"; false; }

lint-format:
	@clang-format --dry-run --Werror $(filter %.c %.h %.cu,$(FILES)) </dev/null

lint-scripts:
	@$(if $(filter %.py,$(FILES)),$(PYTHON) -m mypy --strict --cache-dir build/mypy \
		$(filter %.py,$(FILES)))

lint: lint-format lint-scripts $(addprefix build/lint/,$(filter %.c,$(FILES)))

.PHONY: lint lint-format lint-scripts FORCE
