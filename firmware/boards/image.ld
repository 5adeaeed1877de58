/* An image that is loaded whole into RAM at image_base, which the link command defines. */
SECTIONS {
    . = image_base;
    .text : { KEEP(*(.entry)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    /* On a page of their own: QEMU translates code again whenever its page is written. */
    .data : ALIGN(4096) { *(.data .data.* .sdata .sdata.*) }
    .bss : ALIGN(4096) {
        image_zeroed = .;
        *(.bss .bss.* .sbss .sbss.*)
        image_zeroed_end = .;
    }
    .noinit (NOLOAD) : ALIGN(4096) { *(.noinit) }
    image_stacks_end = ALIGN(16) + 4 * 64K;
    /DISCARD/ : { *(.ARM.exidx*) *(.eh_frame) }
}
