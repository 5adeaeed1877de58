# The images that the system tests boot.
$(foreach board,$(boards),$(foreach image,rig selftest,\
	$(eval $(call image_rule,$(board),$(image),tests/firmware/$(image).c))))
$(eval $(call image_rule,cortex_m,launcher,tests/firmware/launcher.c))
$(eval $(call image_rule,riscv32,carries,tests/firmware/carries.c))

scale_base := 0x100000
sum_base := 0x200000
build/firmware/cortex_m/kernel_%.elf: \
		$(call firmware_objects,cortex_m,tests/firmware/kernel_%.c) firmware/boards/image.ld
	$(call link_image,cortex_m,$($*_base),kernel_main)

test-images: $(foreach image,rig selftest,$(boards:%=build/firmware/%/$(image).elf)) \
	$(patsubst %,build/firmware/cortex_m/%.elf,launcher kernel_scale kernel_sum) \
	build/firmware/riscv32/carries.elf

system-test-programs: test-images

.PHONY: test-images
