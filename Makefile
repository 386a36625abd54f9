EXTENSION = leaf
LEAF_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" leaf.control)

# Released update scripts are frozen.  This version's two are made from sql/topics.
LAST_RELEASE = 1.1.0
DATA = sql/leaf--1.0.0--1.1.0.sql
DATA_built = sql/leaf--$(LEAF_VERSION).sql sql/leaf--$(LAST_RELEASE)--$(LEAF_VERSION).sql
TOPICS = $(sort $(wildcard sql/topics/*.sql))

MODULE_big = leaf
SOURCES = src/leaf.c $(wildcard src/*/*.c)
OBJS = $(SOURCES:.c=.o)
PG_CPPFLAGS = -Isrc -I$(libpq_srcdir)

MODULES = leaf_libpq
vpath leaf_libpq.c src

REGRESS_FILES = $(sort $(filter-out sql/leaf--%,$(wildcard sql/*.sql)))
REGRESS = $(basename $(notdir $(REGRESS_FILES)))
REGRESS_OPTS = --encoding=UTF8 --no-locale
ISOLATION_FILES = $(sort $(wildcard test/specs/*.spec))
ISOLATION = $(basename $(notdir $(ISOLATION_FILES)))
ISOLATION_OPTS = $(REGRESS_OPTS) --inputdir=test
TAP_TESTS = 1
PROVE_TESTS = $(sort $(wildcard test/t/*.pl))
UNIT_FILES = $(sort $(wildcard test/unit/*.c))
UNIT_PROGRAMS = $(UNIT_FILES:.c=)
TEST_LIBRARIES = $(patsubst %.c,%.so,$(wildcard test/lib/*.c test/bench/*.c))

EXTRA_CLEAN = $(UNIT_PROGRAMS) $(TEST_LIBRARIES) tmp_build

PG_CONFIG ?= pg_config

# The goals of docs/development.md install PostgreSQL if they need it, so they
# must do without PGXS.
STANDALONE = demo test test-citus test-clients test-patroni test-release test-safeguards \
	test-scale test-timescale test-upgrade test-sanitizers coverage torture bench format lint dist deb

ifneq ($(filter-out $(STANDALONE),$(or $(MAKECMDGOALS),all)),)
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

leaf_libpq$(DLSUFFIX): LDFLAGS_SL += $(libpq)

# 15 exports all symbols: do not let another library's stand in for ours.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic
endif

PG_PROVE_FLAGS += -I test/lib

HEADERS_ALL = $(sort $(wildcard src/*/*.h))
$(OBJS): $(HEADERS_ALL)

# Libraries that were built from different headers do not share memory.
src/runtime/anchor.o src/runtime/anchor.bc: override CPPFLAGS += \
	-DLEAF_LAYOUT_CHECKSUM=$(firstword $(shell cat $(HEADERS_ALL) | cksum))U

src/store/extension.o src/store/extension.bc: override CPPFLAGS += -DLEAF_VERSION='"$(LEAF_VERSION)"'

sql/leaf--$(LEAF_VERSION).sql: sql/assemble.awk $(TOPICS)
	awk -f $^ >$@

sql/leaf--$(LAST_RELEASE)--$(LEAF_VERSION).sql: sql/assemble.awk $(TOPICS)
	awk -v from=$(LAST_RELEASE) -f $^ >$@

# Property tests run without a server, on the sources that need none.
PURE_SOURCES = $(foreach file,$(SOURCES),$(shell grep -L '"postgres.h"' $(file)))

$(UNIT_PROGRAMS): %: %.c $(PURE_SOURCES:.c=.o) $(wildcard test/unit/*.h)
	$(CC) $(CFLAGS) -Isrc -o $@ $(filter-out %.h,$^)

$(TEST_LIBRARIES): %.so: %.c
	$(CC) -O2 -I$(includedir_server) $(filter -D%,$(CPPFLAGS)) -shared -fPIC -o $@ $<

.PHONY: test-programs
test-programs: $(UNIT_PROGRAMS) $(TEST_LIBRARIES)
installcheck: $(TEST_LIBRARIES)
endif

.PHONY: $(STANDALONE)
export PG_CONFIG

SANDBOX = test/scripts/sandbox
WITH_BUILDS = test/scripts/with-builds
SUITE = $(PROVE_TESTS) $(ISOLATION_FILES) $(REGRESS_FILES) $(UNIT_FILES)
run_tests = test/scripts/run-tests $(or $(TESTS),$(1))

demo:
	@$(SANDBOX) test/scripts/demo

# Which pg_repack there is to install is known once the server is.
need_suite = test/scripts/need server tap && test/scripts/need repack

test:
	@$(need_suite)
	@$(SANDBOX) $(call run_tests,$(SUITE))

test-citus:
	@test -f "$$($(PG_CONFIG) --sharedir)/extension/citus.control" || \
		{ echo "Citus is not installed in the server of $(PG_CONFIG); set PG_CONFIG" >&2; exit 1; }
	@$(SANDBOX) $(call run_tests,test/citus/*.pl)

test-clients:
	@test/scripts/need clients
	@test/scripts/with-frameworks $(SANDBOX) $(call run_tests,test/clients/*.pl)

test-patroni:
	@test/scripts/need patroni
	@$(SANDBOX) $(call run_tests,test/patroni/*.pl)

test-release:
	@$(WITH_BUILDS) first released variant -- $(call run_tests,test/release/*.pl)

test-safeguards:
	@$(need_suite)
	@PG_CONFIG=$$(command -v $(PG_CONFIG)) PG_TEST_TIMEOUT_DEFAULT=$(or $(PG_TEST_TIMEOUT_DEFAULT),30) \
		$(WITH_BUILDS) first released variant -- perl test/safeguards/run.pl $(SAFEGUARDS)

test-scale:
	@$(SANDBOX) $(call run_tests,test/scale/*.pl)

test-timescale:
	@test/scripts/need server timescale
	@$(SANDBOX) $(call run_tests,test/timescale/*.pl)

test-upgrade:
	$(if $(OLD_PG_CONFIG),,$(error set OLD_PG_CONFIG to the pg_config of the version to upgrade from))
	@$(WITH_BUILDS) released -- $(call run_tests,test/upgrade/*.pl)

test-sanitizers:
	@$(need_suite)
	@PG_CFLAGS='$(PG_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all' \
		$(SANDBOX) test/scripts/with-sanitizers $(call run_tests,$(SUITE))

coverage:
	@test/scripts/need coverage && $(need_suite)
	@PG_CFLAGS='$(PG_CFLAGS) --coverage -O0' \
		$(SANDBOX) test/scripts/with-coverage $(call run_tests,$(SUITE))

torture:
	@$(WITH_BUILDS) released -- perl test/torture/run.pl

bench:
	@test/scripts/need bench
	@$(WITH_BUILDS) released -- perl test/bench/run.pl

format lint:
	@test/scripts/$@ $(FILES)

dist deb:
	@test/scripts/$@ $(LEAF_VERSION)
