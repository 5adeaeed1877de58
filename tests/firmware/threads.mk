# A preemptive scheduler for the Cortex-M board.
$(eval $(call image_rule,cortex_m,threads,tests/firmware/threads.c))

system-test-programs: build/firmware/cortex_m/threads.elf

build/lint/tests/firmware/threads.c: lint_board = cortex_m
