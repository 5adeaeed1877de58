# `make` builds the command and the libraries under build/ and installs nothing. The rules for
# firmware, tests and benchmarks stand beside those, in the *.mk files included at the end.
VERSION := 1.1.0
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
LIBPCI ?= yes

warnings := -Wall -Wextra -Wconversion -Wshadow
collector_includes := -Ishared -Ifirmware/include -Ifirmware/ports
host_flags := -std=gnu11 -D_GNU_SOURCE -DSWL_VERSION='"$(VERSION)"' -pthread -Ihost -Ihost/include \
	-Ifirmware $(collector_includes) $(warnings)
host_libs := -pthread -ljansson -lyajl -lxxhash -lelf -lz -lresolv -lm
pci_libs := $(if $(filter no,$(LIBPCI)),,-lpci)

collector_sources := $(wildcard firmware/*.c)
cli_sources := $(wildcard host/cli/*.c host/cli/*/*.c host/runner/*.c)
library_sources := $(filter-out $(cli_sources) host/python/% host/nvtx/%,\
	$(wildcard host/*/*.c host/*/*/*.c)) $(collector_sources)
library_objects := $(library_sources:%.c=build/obj/%.o)

all: build/swimlane build/libswimlane.a

build/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(host_flags) -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

build/libswimlane.a: $(library_objects)
	@rm -f $@
	$(AR) qcs $@ $^

build/swimlane: $(cli_sources:%.c=build/obj/%.o) build/libswimlane.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(host_libs) $(pci_libs) -o $@

$(patsubst %.c,build/obj/%.o,$(shell grep -rlw SWL_VERSION host --include='*.c')): Makefile

# The stamp changes only with the choice, and then rebuilds the one file that knows of it.
build/obj/host/runner/pci_scan.o: host_flags += $(if $(pci_libs),,-DSWL_NO_LIBPCI)
build/obj/host/runner/pci_scan.o: build/libpci
build/libpci: FORCE
	@mkdir -p $(@D); echo $(LIBPCI) | cmp -s - $@ || echo $(LIBPCI) > $@

clean:
	rm -rf build

include $(sort $(wildcard host/*.mk firmware/*.mk tests/*.mk tests/*/*.mk))
-include $(shell find build -name '*.d' -type f 2>/dev/null)

.PHONY: all clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:
