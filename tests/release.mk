# The release, built from its commit for tests/system/test_release.py. Without git history that skips.
release_commit := 00079cd15752723bb017f682eba65b8167887751
release_goals := all build/firmware/aarch64/demo.elf

# `make -n` runs a line that calls make, so that line does nothing else.
build/release/built:
	@rm -rf $(@D) && mkdir -p $(@D)
	@if git cat-file -e '$(release_commit)^{commit}' 2>/dev/null; then \
		git archive $(release_commit) | tar -x -C $(@D); fi
	@[ ! -f $(@D)/Makefile ] || \
		$(MAKE) -s -C $(@D) CFLAGS=-O0 $(release_goals) install DESTDIR=root PREFIX=/usr
	@[ ! -f $(@D)/Makefile ] || touch $@

system-test-programs: build/release/built
