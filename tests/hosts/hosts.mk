# Builds for the hosts that accelerators sit in. Both follow the lists of sources, libraries and
# packages of the ordinary build, and neither is part of `make test`.
#   test-old-glibc  compiles and links against glibc 2.28, with and without libpci. Needs micromamba
#   test-aarch64    cross-builds, and runs the unit tests and a recording under qemu-user
hosts_job := tests/programs/processes.c
hosts_pytest = timeout 300 $(PYTHON) -B -m pytest --tb=short -q -p no:cacheprovider tests/hosts

old_root := build/old/conda/x86_64-conda-linux-gnu/sysroot
# Only glibc and the kernel's headers are old. The other libraries are this machine's.
old_cc = $(CC) --sysroot=$(old_root) -B$(old_root)/usr/lib64 -Itests/hosts -idirafter /usr/include \
	-idirafter /usr/include/x86_64-linux-gnu $(host_flags) -O0 \
	-Werror=implicit-function-declaration
old_link = $(old_cc) $^ -L$(old_root)/usr/lib64 -L/usr/lib/x86_64-linux-gnu \
	-Wl,--allow-shlib-undefined $(host_libs) -o $@
old_library := $(library_sources:%.c=build/old/%.o)
old_command := $(cli_sources:%.c=build/old/%.o) $(old_library)

$(old_root):
	micromamba create -q -y -p $(CURDIR)/build/old/conda -c conda-forge sysroot_linux-64=2.28

build/old/%.o: %.c | $(old_root)
	@mkdir -p $(@D)
	$(old_cc) -MMD -MP -c $< -o $@

build/old/no_libpci.o: host/runner/pci_scan.c | $(old_root)
	$(old_cc) -DSWL_NO_LIBPCI -MMD -MP -c $< -o $@

build/old/swimlane: $(old_command)
	$(old_link) -lpci

build/old/swimlane-no-libpci: build/old/no_libpci.o $(filter-out %/pci_scan.o,$(old_command))
	$(old_link)

build/old/job: $(hosts_job:%.c=build/old/%.o) $(old_library)
	$(old_link)

test-old-glibc: build/old/swimlane build/old/swimlane-no-libpci build/old/job build/swimlane
	$(hosts_pytest) -k old_glibc

arm_root := build/arm64/root
arm_packages = libgcc-12-dev libcriterion-dev $(filter %-dev,$(build_packages))
arm_apt := apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
	-o Dir::State::status=/dev/null -o Dir::State::lists=$(CURDIR)/build/arm64/apt \
	-o Dir::Cache=$(CURDIR)/build/arm64/apt -o Debug::NoLocking=1 -o APT::Sandbox::User=$(shell id -un)
arm_cc = clang --target=aarch64-linux-gnu --sysroot=$(arm_root) $(host_flags) -Itests -O1
arm_link = $(arm_cc) -fuse-ld=lld $^ $(host_libs) -o $@
arm_library := $(library_sources:%.c=build/arm64/%.o)

# Debian's arm64 packages, unpacked and not installed. Their absolute links must stay inside.
$(arm_root)/unpacked: tests/setup.mk
	rm -rf $(@D) build/arm64/apt && mkdir -p $(@D) build/arm64/apt/partial
	$(arm_apt) update
	cd $(@D) && $(arm_apt) download $$($(arm_apt) install --print-uris --no-install-recommends \
		$(arm_packages) | sed "s/.*' \([^_]*\)_.*/\1/" | grep -vE 'san[0-9]|(ssl|tls|git2)-dev')
	cd $(@D) && for package in *.deb; do dpkg-deb -x "$$package" . && rm "$$package" || exit; done
	find $(@D) -lname '/*' -exec sh -c 'ln -sfn "$(CURDIR)/$(@D)$$(readlink "$$0")" "$$0"' {} \;
	touch $@

build/arm64/%.o: %.c | $(arm_root)/unpacked
	@mkdir -p $(@D)
	$(arm_cc) -MMD -MP -c $< -o $@

build/arm64/swimlane: $(cli_sources:%.c=build/arm64/%.o) $(arm_library)
	$(arm_link) -lpci

build/arm64/job: $(hosts_job:%.c=build/arm64/%.o) $(arm_library)
	$(arm_link)

build/arm64/unit: $(patsubst %.c,build/arm64/%.o,$(wildcard tests/unit/*.c) \
	tests/hosts/emulated_exec.c) $(arm_library)
	$(arm_link) -lcriterion

test-aarch64: export QEMU_LD_PREFIX := $(CURDIR)/$(arm_root)
test-aarch64: build/arm64/unit build/arm64/swimlane build/arm64/job build/swimlane
	timeout 600 qemu-aarch64 $< $(UNIT)
	$(hosts_pytest) -k aarch64

.PHONY: test-old-glibc test-aarch64
