# `make python` lays the package out in build/python, from where it can be imported. `make wheel`
# and `make sdist` pack it. The package has the command, without libpci, and the NVTX library.
PYTHON_INCLUDE ?= $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
python_flags = -isystem $(PYTHON_INCLUDE)
package := build/python/swimlane
backend := $(PYTHON) -B host/python/backend/swimlane_build.py

# An RPATH, unlike a RUNPATH, also finds what the wheel's own libraries load.
package_link = $(CC) $(LDFLAGS) -Wl,--as-needed,--strip-debug,--disable-new-dtags,-rpath,'$$ORIGIN/$1' \
	$^ $(host_libs) -o $@

# A span's cost is mostly calls, so these files are optimised as one and skip the PLT.
build/obj/host/python/%.o: host_flags += $(python_flags) -flto -fno-plt

$(package)/_core.abi3.so: $(patsubst %.c,build/obj/%.o,$(wildcard host/python/*.c)) build/libswimlane.a
	@mkdir -p $(@D)
	$(call package_link,lib) $(CFLAGS) -flto -shared -Wl,--exclude-libs,ALL,-z,nodelete

build/obj/no_libpci.o: host/runner/pci_scan.c
	@mkdir -p $(@D)
	$(CC) $(host_flags) -fPIC -DSWL_NO_LIBPCI $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(package)/swimlane: $(filter-out %/pci_scan.o,$(cli_sources:%.c=build/obj/%.o)) \
	build/obj/no_libpci.o build/libswimlane.a
	@mkdir -p $(@D)
	$(call package_link,lib)

$(package)/lib/$(notdir $(nvtx_library)): $(nvtx_objects) build/libswimlane.a
	@mkdir -p $(@D)
	$(call package_link,.) $(nvtx_link_flags)

python_modules := $(patsubst host/%,build/%,$(wildcard host/python/swimlane/*.*))
$(python_modules): build/%: host/%
	@install -D -m 644 $< $@

python: $(python_modules) $(addprefix $(package)/,_core.abi3.so swimlane lib/$(notdir $(nvtx_library)))

wheel: python
	@rm -f build/swimlane-*.whl
	@$(backend) wheel build

sdist:
	@mkdir -p build/sdist
	@$(backend) sdist build/sdist

.PHONY: python wheel sdist
