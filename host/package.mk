# The libraries as users get them, `make install`, `make dist` and `make deb`.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
soname := libswimlane.so.$(firstword $(subst ., ,$(VERSION)))
release := swimlane-$(VERSION)

symbol_list := host/package/libswimlane.map
public_symbols := $(shell sed -n 's/^ *\(swl_.*\);/\1/p' $(symbol_list))
collector_files := $(wildcard shared/*.h firmware/*.[ch] firmware/include/*.h firmware/ports/*.h) \
	firmware/CMakeLists.txt
public_headers := $(wildcard host/include/*.h) $(patsubst %,shared/swl_%.h,compiler layout record region) \
	$(patsubst %,firmware/include/swl_%.h,collector gpu lane leaf port scheduler) \
	$(patsubst %,firmware/ports/swl_port_%.h,cuda host threads)

# One object, of what the public API needs, in which no other symbol can clash with a user's.
build/lib/swimlane.o: build/libswimlane.a $(symbol_list)
	@mkdir -p $(@D)
	$(LD) -r $(public_symbols:%=--require-defined=%) $< -o $@
	objcopy $(public_symbols:%=-G %) $@

# It takes in what it needs of a static zlib, since version 1.0's link lines do not name one.
build/lib/libswimlane.a: build/lib/swimlane.o
	@rm -f $@
	$(LD) -r $< $(wildcard $(shell $(CC) -print-file-name=libz.a)) -o $(@:.a=.o)
	objcopy $(public_symbols:%=-G %) $(@:.a=.o)
	$(AR) rcs $@ $(@:.a=.o)

build/lib/libswimlane.so.$(VERSION): build/lib/swimlane.o
	$(CC) -shared $(LDFLAGS) -Wl,-soname,$(soname),--version-script=$(symbol_list),-z,defs,--as-needed \
		$< $(host_libs) -o $@

build/swimlane.1: host/package/manual.sh build/swimlane
	$^ > $@

# NVTX loads it into a job, which may then mark until its very end.
nvtx_library := build/lib/libswimlane-nvtx.so
nvtx_objects := $(patsubst %.c,build/obj/%.o,$(wildcard host/nvtx/*.c))
nvtx_link_flags := -shared -Wl,--exclude-libs,ALL,-z,defs,-z,nodelete
$(nvtx_library): $(nvtx_objects) build/libswimlane.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $(nvtx_link_flags) -Wl,--as-needed $^ $(host_libs) -o $@

all: $(nvtx_library) build/lib/libswimlane.a build/lib/libswimlane.so.$(VERSION) build/swimlane.1

# $(call install_under,ROOT,PREFIX,LIBDIR)
define install_under
	install -D -t "$1$2/bin" build/swimlane
	install -D -m 644 -t "$1$3" build/lib/libswimlane.a build/lib/libswimlane.so.$(VERSION)
	install -D -m 644 -t "$1$2/lib/swimlane" $(nvtx_library)
	ln -sf libswimlane.so.$(VERSION) "$1$3/$(soname)"
	ln -sf $(soname) "$1$3/libswimlane.so"
	sed 's|@PREFIX@|$2|; s|@LIBDIR@|$3|; s|@VERSION@|$(VERSION)|' host/package/swimlane.pc.in | \
		install -D -m 644 /dev/stdin "$1$3/pkgconfig/swimlane.pc"
	install -D -m 644 -t "$1$2/include/swimlane" $(public_headers)
	install -D -m 644 -t "$1$2/share/swimlane/collector" $(collector_files)
	install -D -m 644 -t "$1$2/share/swimlane/amalgamation" $(amalgamation)
	install -D -m 644 -t "$1$2/share/swimlane/schema" schema/*.json
	install -D -m 644 -t "$1$2/share/doc/swimlane" docs/*.md
	install -D -m 644 -t "$1$2/share/doc/swimlane/examples" docs/examples/*
	install -D -m 644 -t "$1$2/share/man/man1" build/swimlane.1
	install -D -m 644 host/package/completion.bash "$1$2/share/bash-completion/completions/swimlane"
endef

install: all
	$(call install_under,$(DESTDIR),$(PREFIX),$(LIBDIR))
	$(if $(DESTDIR),,$(if $(filter /usr/%,$(LIBDIR)),-ldconfig))

dist:
	@mkdir -p build
	tar -czf build/$(release).tar.gz --transform 's|^|$(release)/|' --sort=name --owner=0 --group=0 \
		--exclude=__pycache__ Makefile README.md pyproject.toml .ci .clang-format .clang-tidy docs firmware host \
		schema shared tests

deb: all
	rm -rf build/deb
	$(call install_under,build/deb,/usr,/usr/lib/$(shell $(CC) -print-multiarch))
	strip --strip-unneeded build/deb/usr/bin/swimlane build/deb/usr/lib/*/libswimlane.so.$(VERSION)
	install -d build/deb/DEBIAN
	sed "s|@VERSION@|$(VERSION)|; s|@ARCHITECTURE@|$$(dpkg --print-architecture)|" \
		host/package/control.in > build/deb/DEBIAN/control
	echo activate-noawait ldconfig > build/deb/DEBIAN/triggers
	dpkg-deb --root-owner-group --build build/deb build

.PHONY: install dist deb
