# `make install`, `make uninstall`, `make deb` and their test.
PREFIX ?= /usr/local
INSTALL_ROOT = $(DESTDIR)$(PREFIX)

# A program's manual page is docs/NAME.1. A program named here answers `NAME completion SHELL`.
MANUAL_PAGES = $(wildcard $(COMMANDS:%=docs/%.1))
COMPLETED_COMMANDS = $(filter kubectl-teardown,$(COMMANDS))

# Each file to install, as SOURCE:TARGET with the target below PREFIX.
INSTALLED_FILES = \
	$(foreach name,$(COMMANDS),$(OUT)/bin/$(name):bin/$(name)) \
	$(foreach page,$(MANUAL_PAGES),$(page):share/man/man1/$(notdir $(page))) \
	$(foreach name,$(COMPLETED_COMMANDS), \
		$(OUT)/completion/$(name).bash:share/bash-completion/completions/$(name) \
		$(OUT)/completion/$(name).kubectl:bin/$(subst kubectl-,kubectl_complete-,$(name)) \
		$(OUT)/completion/$(name).zsh:$(ZSH_COMPLETIONS)/_$(name))
ZSH_COMPLETIONS ?= share/zsh/site-functions
INSTALL_SOURCES = $(foreach file,$(INSTALLED_FILES),$(firstword $(subst :, ,$(file))))

.PHONY: install uninstall deb test-install

$(OUT)/completion/%: $(OUT)/bin/$$(basename $$*)
	@mkdir -p $(@D)
	@$< completion $(subst .,,$(suffix $*)) >$@

install: $(INSTALL_SOURCES)
	@set -e; for file in $(INSTALLED_FILES); do \
		case $${file#*:} in bin/*) mode=755 ;; *) mode=644 ;; esac; \
		echo "INSTALL $(INSTALL_ROOT)/$${file#*:}"; \
		install -D -m $$mode "$${file%%:*}" "$(INSTALL_ROOT)/$${file#*:}"; \
	done

uninstall:
	@set -e; for file in $(INSTALLED_FILES); do rm -fv "$(INSTALL_ROOT)/$${file#*:}"; done

deb:
	@hack/deps.sh build package
	@rm -rf build/deb
	@$(MAKE) $(SUBMAKE_FLAGS) FLAVOR=release DESTDIR=build/deb/debian/metal-teardown PREFIX=/usr \
		ZSH_COMPLETIONS=share/zsh/vendor-completions install
	@hack/deb.sh $(VERSION) build/deb build

test-install:
	@hack/deps.sh build cluster package install-test static $(ARCHS:%=static-%)
	@$(MAKE) $(SUBMAKE_FLAGS) FLAVOR=release all
	@$(MAKE) --no-print-directory dist
	@VERSION=$(VERSION) ARCHS='$(ARCHS)' TEST_TIMEOUT=900 hack/run-tests.sh tests/install/test_*.sh
