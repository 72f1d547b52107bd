# `make` builds the programs, `make test` and `make demo` set up what they need, `make lint` checks.
VERSION := 0.1.0

# Each flavour of the build has its own folder.
FLAVOR ?= release
OUT_release := build
OUT_asan := build/asan
OUT_tsan := build/tsan
OUT_fuzz := build/fuzz
OUT_static = build/static/$(ARCH)
OUT := $(OUT_$(FLAVOR))

BRANCH_PROTECTION_x86_64 := -fcf-protection
BRANCH_PROTECTION_aarch64 := -mbranch-protection=standard
OPTIMISED := -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong \
	-fstack-clash-protection
CFLAGS_release := $(OPTIMISED) $(BRANCH_PROTECTION_$(shell uname -m))
CFLAGS_asan := -O0 -g -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS_tsan := -O1 -g -fsanitize=thread
CFLAGS_fuzz := $(CFLAGS_asan) -fsanitize=fuzzer-no-link

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wundef -Wvla -Wimplicit-fallthrough
LANGUAGE := -std=c17 -D_GNU_SOURCE -I. -DMETAL_TEARDOWN_VERSION='"$(VERSION)"'
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -pthread -fPIE $(CFLAGS_$(FLAVOR)) $(CPPFLAGS) $(CFLAGS)
LINKAGE := -pie
ALL_LDFLAGS = $(LINKAGE) -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed $(LDFLAGS)
LIBS := -lcurl -lcjson -lmicrohttpd -lcrypto -lyaml -lm

LAYERS := base kubeclient metalclient controller webhooks policy actuator collector providers \
	inspect intervene
# The C files in these folders and below.
sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard $(1)))

LIBRARY := $(OUT)/libteardown.a
MOCK_LIBRARY := $(OUT)/libmock.a
COMMANDS := $(patsubst cmd/%/main.c,%,$(wildcard cmd/*/main.c))
PROGRAMS := $(addprefix $(OUT)/bin/,$(COMMANDS) $(if $(wildcard tests/mock/main.c),metal-api-mock))

.PHONY: all clean always
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS)

# Another version, or other static libraries, must not meet the old objects.
$(OUT)/settings: always
	@mkdir -p $(@D)
	@echo '$(VERSION) $(SYSROOT)' | cmp -s - $@ || echo '$(VERSION) $(SYSROOT)' >$@

$(OUT)/obj/%.o: %.c $(OUT)/settings
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(LIBRARY): $(call objects,$(call sources,$(LAYERS)))
$(MOCK_LIBRARY): $(filter-out %/main.o,$(call objects,tests/mock/*.c))
$(OUT)/%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

define link
@mkdir -p $(@D)
@echo "LINK $@"
@$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBS) $(1)
endef

$(OUT)/bin/metal-api-mock: $(OUT)/obj/tests/mock/main.o $(MOCK_LIBRARY) $(LIBRARY)
	$(call link)

$(addprefix $(OUT)/bin/,$(COMMANDS)): $(OUT)/bin/%: $$(call objects,$$(call sources,cmd/$$*)) $(LIBRARY)
	$(call link)

# Each tests/{unit,integration}/test_*.c is a program; tests/support/ is shared by all.
SUPPORT_LIBRARY := $(OUT)/libsupport.a
$(SUPPORT_LIBRARY): $(call objects,tests/support/*.c)
TESTS := $(patsubst %.c,$(OUT)/%,$(wildcard tests/unit/test_*.c tests/integration/test_*.c))

$(TESTS): $(OUT)/%: $(OUT)/obj/%.o $(SUPPORT_LIBRARY) $(MOCK_LIBRARY) $(LIBRARY)
	$(call link,-lcmocka)

include $(wildcard hack/*.mk)

clean:
	rm -rf build

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
