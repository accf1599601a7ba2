# What `make install` adds to gennc itself. Makefile.am includes this file.

EXTRA_DIST += build-aux/gennc.pc.in build-aux/help

## The runtime, for build systems that compile generated sources themselves

lib_LIBRARIES = libgennc.a
libgennc_a_SOURCES =
libgennc_a_LIBADD = $(runtime_objects)

## Headers, the manual and the examples, which keep their folders

installed_headers = $(runtime_headers:runtime/include/%=%)
manual = $(eprop_example) $(patsubst $(srcdir)/%,%,$(wildcard $(call in_source,README.md \
	CHANGELOG.md docs/*.md docs/*.png models/*.gdl models/benchmarks/*.gdl \
	models/benchmarks/README.md)))

# $(call install_tree,FROM,FILES,TO) and $(call uninstall_tree,FILES,TO)
install_tree = for file in $(2); do \
	$(MKDIR_P) "$(DESTDIR)$(3)/$$(dirname $$file)" && \
	$(INSTALL_DATA) "$(1)/$$file" "$(DESTDIR)$(3)/$$file" || exit; done
uninstall_tree = for file in $(1); do rm -f "$(DESTDIR)$(2)/$$file"; done

## Files that are written as they are installed, since make can be given a prefix of its own

pkg_config_file = $(DESTDIR)$(libdir)/pkgconfig/gennc.pc
man_page = $(DESTDIR)$(mandir)/man1/gennc.1
bash_completion = $(DESTDIR)$(datadir)/bash-completion/completions/gennc
zsh_completion = $(DESTDIR)$(datadir)/zsh/site-functions/_gennc
fish_completion = $(DESTDIR)$(datadir)/fish/vendor_completions.d/gennc.fish

# $(call install_output,COMMAND,FILE)
install_output = $(MKDIR_P) "$$(dirname "$(2)")" && $(1) >"$(2)" && chmod 644 "$(2)"
from_help = ./gennc$(EXEEXT) --help | $(AWK) -v version='$(VERSION)' -v docdir='$(docdir)' \
	-f $(srcdir)/build-aux/help/read.awk -f $(srcdir)/build-aux/help/$(1).awk
from_template = sed $(foreach name,prefix includedir libdir bindir VERSION MODEL_CFLAGS \
	MODEL_CSV_LIBS SANITIZE_FLAGS,-e 's|[@]$(name)[@]|$($(name))|') $(srcdir)/build-aux/$(1).in

install-data-local: gennc$(EXEEXT)
	@$(call install_tree,$(srcdir)/runtime/include,$(installed_headers),$(includedir))
	@$(call install_tree,$(srcdir),$(manual),$(docdir))
	@$(call install_output,$(call from_template,gennc.pc),$(pkg_config_file))
	@$(call install_output,$(call from_help,man),$(man_page))
	@$(call install_output,$(call from_help,bash),$(bash_completion))
	@$(call install_output,$(call from_help,zsh),$(zsh_completion))
	@$(call install_output,$(call from_help,fish),$(fish_completion))

uninstall-local:
	@$(call uninstall_tree,$(installed_headers),$(includedir))
	@$(call uninstall_tree,$(manual),$(docdir))
	rm -f "$(pkg_config_file)" "$(man_page)" "$(bash_completion)" "$(zsh_completion)" \
		"$(fish_completion)"
