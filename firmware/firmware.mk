# Bare-metal images for the boards in firmware/boards, and the demo. Plain `make` builds none.
CROSS_CC ?= clang
boards := aarch64 riscv64 riscv32 cortex_m

# For each board: the compiler's target, the start-up code, and where an image is loaded.
aarch64_target := --target=aarch64-none-elf -mgeneral-regs-only -mstrict-align
aarch64_start := firmware/boards/aarch64.c
aarch64_base := 0x40200000
riscv64_target := --target=riscv64-unknown-elf -march=rv64imac -mabi=lp64 -mcmodel=medany -mno-relax
riscv64_start := firmware/boards/riscv.c
riscv64_base := 0x80000000
riscv32_target := --target=riscv32-unknown-elf -march=rv32imac -mabi=ilp32 -mno-relax
riscv32_start := firmware/boards/riscv.c
riscv32_base := 0x80000000
cortex_m_target := --target=thumbv7m-none-eabi -mcpu=cortex-m3
cortex_m_start := firmware/boards/cortex_m.c
cortex_m_base := 0

firmware_flags := -std=c11 -ffreestanding -ffunction-sections $(collector_includes) \
	-Ifirmware/boards $(warnings)

# $(call firmware_objects,BOARD,SOURCES): those and the collector, built for that board.
firmware_objects = $(patsubst %.c,build/firmware/$1/%.o,$2 $(collector_sources))

# $(call link_image,BOARD,ADDRESS,ENTRY): the recipe that links a rule's objects.
link_image = $(CROSS_CC) $($1_target) -nostdlib -static -fuse-ld=lld \
	-Wl,--gc-sections,--defsym=image_base=$2,--entry=$3 -T firmware/boards/image.ld \
	$(filter %.o,$^) -o $@

# $(eval $(call image_rule,BOARD,NAME,SOURCES)) makes build/firmware/BOARD/NAME.elf.
define image_rule
build/firmware/$1/$2.elf: $(call firmware_objects,$1,$3 $($1_start)) firmware/boards/image.ld
	$$(call link_image,$1,$($1_base),board_entry)
endef

define object_rule
build/firmware/$1/%.o: %.c
	@mkdir -p $$(@D)
	$$(CROSS_CC) $($1_target) $(firmware_flags) -O2 -g -MMD -MP -c $$< -o $$@
endef
$(foreach board,$(boards),$(eval $(call object_rule,$(board))))

$(eval $(call image_rule,aarch64,demo,$(wildcard firmware/demo/*.c)))

build/demo_job: docs/examples/demo_job.c build/libswimlane.a
	$(CC) $(host_flags) $(CFLAGS) -MMD -MP $< build/libswimlane.a $(host_libs) -o $@

demo-programs: all build/demo_job build/firmware/aarch64/demo.elf

demo:
	@echo "Building, which takes a minute the first time..."
	@$(MAKE) -s --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) demo-programs
	@firmware/demo/run.sh

system-test-programs: demo-programs

.PHONY: demo demo-programs
