# The assembler embeds the page's files, and the compiler's dependencies do not list them.
$(shell find build -path '*/export/page/shell.o' 2>/dev/null): $(wildcard host/export/page/web/*)

# The files are joined into one script, so they share their names, and tsc checks those.
page_web := host/export/page/web
page_common := $(addprefix $(page_web)/,common.js tables.js)
page_tsc := tsc --allowJs --checkJs --noEmit --strict --target es2020 --lib es2020,dom,dom.iterable

lint-page:
	@$(page_tsc) $(filter-out %/diff.js,$(wildcard $(page_web)/*.js))
	@$(page_tsc) $(page_common) $(page_web)/diff.js
	@NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix $(page_web)

ifeq ($(origin FILES),undefined)
lint: lint-page
endif

.PHONY: lint-page
