# `make setup GOAL...` installs the Debian 12 packages that those goals need; alone, all of them.
build_packages := build-essential pkg-config libjansson-dev libyajl-dev libxxhash-dev zlib1g-dev \
	libpci-dev libelf-dev
opencl_packages := pocl-opencl-icd ocl-icd-opencl-dev
hip_packages := hipcc libamdhip64-dev rocm-device-libs
demo_packages := clang lld qemu-system-arm
test_packages := qemu-system-misc qemu-system-x86 qemu-user cpio git man-db libcriterion-dev \
	cmake tcc gcc-arm-none-eabi \
	libclang-rt-14-dev spin openmpi-bin libopenmpi-dev python3-jsonschema python3-pytest \
	python3-pytest-xdist python3-xxhash clang-format clang-tidy mypy python3-barectf liblttng-ust-dev \
	python3-pip python3-venv
page_packages := chromium chromium-driver python3-selenium fonts-dejavu-core node-typescript eslint
bench_packages := time valgrind lttng-tools babeltrace2 binutils-riscv64-unknown-elf

other_goals := $(or $(filter-out setup,$(MAKECMDGOALS)),bench)
wants = $(filter $1,$(other_goals))
packages := $(build_packages) $(if $(call wants,demo-opencl test% lint bench%),$(opencl_packages)) \
	$(if $(call wants,python wheel test% lint bench%),python3-dev) \
	$(if $(filter test-hip,$(MAKECMDGOALS)),$(hip_packages)) \
	$(if $(call wants,demo demo-crash test% lint bench%),$(demo_packages)) \
	$(if $(call wants,test% lint bench%),$(test_packages) $(page_packages)) $(if $(call wants,bench%),$(bench_packages))
apt := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get

setup:
	@if [ "$$(dpkg-query -W -f '$${Status}\n' $(packages) 2>&1 | sort -u)" != 'install ok installed' ]; \
	then set -x; $(apt) update -q && $(apt) install -q -y --no-install-recommends $(packages); fi
	@$(if $(call wants,test% bench%),$(MAKE) -s build/guest/uio.ko || \
		{ $(apt) update -q && $(MAKE) -s build/guest/uio.ko; })

# The kernel, the UIO drivers and the shell of the tests' Linux guest: unpacked, and not installed.
build/guest/uio.ko:
	rm -rf $(@D) && mkdir -p $(@D)/packages
	cd $(@D)/packages && apt-get download -q busybox-static \
		$$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/.*Depends: //p')
	cd $(@D)/packages && for package in *.deb; do dpkg-deb -x "$$package" . || exit; done
	cd $(@D) && cp packages/bin/busybox . && cp packages/boot/vmlinuz-* vmlinuz && \
		cp packages/lib/modules/*/kernel/drivers/uio/uio_pci_generic.ko \
			packages/lib/modules/*/kernel/drivers/uio/uio.ko . && rm -r packages

system-test-programs: build/guest/uio.ko

# Nothing may be built before its compiler is there.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

.PHONY: setup
