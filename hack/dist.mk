# `make dist [ARCHS=amd64] [DIST_URL=url]` leaves a release in build/dist; see hack/dist.sh.
# `make static [ARCHS=amd64]` builds only the static programs, into build/static/ARCH/bin.
# `make image-root` lays out the image's files for this machine in build/image, for the Dockerfile.
ARCHS ?= amd64 arm64
MACHINE_amd64 := x86_64
MACHINE_arm64 := aarch64
HOST_ARCH = $(shell dpkg --print-architecture)

.PHONY: dist static static-programs image-root

dist: static
	@hack/deps.sh cluster
	@$(MAKE) --no-print-directory deb
	@DIST_URL='$(DIST_URL)' hack/dist.sh $(VERSION) build/dist $(ARCHS)

static:
	$(foreach arch,$(ARCHS),$(if $(MACHINE_$(arch)),,$(error ARCHS may hold amd64 and arm64, not $(arch))))
	@hack/deps.sh static $(ARCHS:%=static-%)
	@$(MAKE) $(SUBMAKE_FLAGS) $(ARCHS:%=static-for-%)

static-for-%: always
	@sysroot=$$(hack/sysroot.sh $*) && \
		$(MAKE) --no-print-directory FLAVOR=static ARCH=$* SYSROOT="$$sysroot" static-programs

image-root:
	@$(MAKE) --no-print-directory static ARCHS=$(HOST_ARCH)
	@hack/image-root.sh build/static/$(HOST_ARCH) build/image

ifeq ($(FLAVOR),static)
TRIPLET := $(MACHINE_$(ARCH))-linux-gnu
override CC := $(TRIPLET)-gcc --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/$(TRIPLET)
override AR := $(TRIPLET)-ar
CFLAGS_static := $(OPTIMISED) $(BRANCH_PROTECTION_$(MACHINE_$(ARCH)))
LINKAGE := -static-pie -s $(OUT)/obj/base/static_link.o
LIBS := $(patsubst -lcrypto,-lssl -lcrypto,$(LIBS))

static-programs: $(COMMANDS:%=$(OUT)/bin/%)
	@cp $(SYSROOT)/libraries.txt $(SYSROOT)/ca-certificates.crt $(OUT)
endif
