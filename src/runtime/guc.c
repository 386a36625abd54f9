/*-------------------------------------------------------------------------
 *
 * guc.c
 *	  The leaf.* settings, and what they say about where IDs come from.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "common/hashfn.h"
#include "libpq-fe.h"
#include "utils/guc.h"

#include "runtime/compat.h"
#include "runtime/private.h"

#define NO_OFFSET (-1)

int			leaf_segment_duration = 15 * 60;
int			leaf_refill_timeout = 10 * 1000;
int			leaf_worker_id = NO_WORKER_ID;
int			leaf_max_clock_rollback = 10 * 1000;
int			leaf_on_clock_rollback = CLOCK_POLICY_CONTINUE;
char	   *leaf_allocator;
int			leaf_worker_lease = 30 * 60;
int			leaf_failover_skip = -1;
int			leaf_idle_timeout = 30 * 60 * 1000;
int			leaf_resident_workers = 1;
static int	leaf_id_increment = 1;
static int	leaf_id_offset = NO_OFFSET;

uint64		settings_version = 1;

bool		settings_on_standby = true;

static const struct config_enum_entry clock_policies[] = {
	{"continue", CLOCK_POLICY_CONTINUE, false},
	{"wait", CLOCK_POLICY_WAIT, false},
	{NULL, 0, false}
};

static void
assign_number(int newval, void *extra)
{
	settings_version++;
}

static void
assign_string(const char *newval, void *extra)
{
	settings_version++;
}

/* libpq does not mark the SCRAM keys, which serve as well as a password. */
static bool
is_secret(const PQconninfoOption *option)
{
	return option->dispchar[0] == '*' || strncmp(option->keyword, "scram_", strlen("scram_")) == 0;
}

/* The messages never quote the value, which may contain a password. */
static bool
check_allocator(char **newval, void **extra, GucSource source)
{
	PQconninfoOption *options = PQconninfoParse(*newval, NULL);
	bool		has_password = false;

	if (options == NULL)
	{
		GUC_check_errmsg("leaf.allocator is not a valid connection string");
		GUC_check_errhint("Write it as \"host=... dbname=... user=...\" or as a postgresql:// URI.");
		return false;
	}

	for (const PQconninfoOption *option = options; option->keyword; option++)
		has_password |= option->val != NULL && is_secret(option);
	PQconninfoFree(options);

	if (has_password)
	{
		GUC_check_errmsg("leaf.allocator must not contain a password");
		GUC_check_errdetail("Every user can read this setting.");
		GUC_check_errhint("Name a password file with \"passfile\".");
	}
	return !has_password;
}

void
settings_define(void)
{
	guc_note_placeholders();

	DefineCustomIntVariable(compat_setting_name("leaf.segment_duration"),
							"Sets how long a segment should last.",
							"Segments grow when they are used up sooner, and shrink when they last over twice as long.",
							&leaf_segment_duration, leaf_segment_duration, 1, INT_MAX,
							PGC_SIGHUP, GUC_UNIT_S, NULL, NULL, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.refill_timeout"),
							"Sets the longest wait for a segment or a lease.",
							"Waits for another transaction's lock do not count. 0 means no limit.",
							&leaf_refill_timeout, leaf_refill_timeout, 0, INT_MAX,
							PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.worker_id"),
							"Sets the worker ID in snowflake IDs.",
							"-1 leases one if there is an allocator, and otherwise means 0.",
							&leaf_worker_id, leaf_worker_id, NO_WORKER_ID, INT_MAX,
							PGC_SUSET, 0, NULL, assign_number, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.max_clock_rollback"),
							"Sets how far the clock may be behind the last snowflake ID.",
							NULL,
							&leaf_max_clock_rollback, leaf_max_clock_rollback, 0, INT_MAX,
							PGC_SUSET, GUC_UNIT_MS, NULL, assign_number, NULL);
	DefineCustomEnumVariable(compat_setting_name("leaf.on_clock_rollback"),
							 "Sets what a snowflake draw does while the clock is behind the last ID.",
							 NULL,
							 &leaf_on_clock_rollback, leaf_on_clock_rollback, clock_policies,
							 PGC_SUSET, 0, NULL, assign_number, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.id_increment"),
							"Sets the distance between this node's segment IDs.",
							NULL,
							&leaf_id_increment, leaf_id_increment, 1, INT_MAX,
							PGC_SUSET, 0, NULL, assign_number, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.id_offset"),
							"Sets the remainder of this node's segment IDs when divided by leaf.id_increment.",
							"-1 means unset.",
							&leaf_id_offset, leaf_id_offset, NO_OFFSET, INT_MAX,
							PGC_SUSET, 0, NULL, assign_number, NULL);
	DefineCustomStringVariable(compat_setting_name("leaf.allocator"),
							   "Sets the connection string of the database that reserves segments and leases worker IDs.",
							   NULL,
							   &leaf_allocator, "",
							   PGC_SUSET, 0, check_allocator, assign_string, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.worker_lease"),
							"Sets how long a lease on a worker ID runs.",
							"The shorter of the node's and the allocator's value applies.",
							&leaf_worker_lease, leaf_worker_lease, 2, INT_MAX / 1000,
							PGC_SIGHUP, GUC_UNIT_S, NULL, NULL, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.failover_skip"),
							"Sets by how many of its largest segments each tag advances on a new timeline.",
							"-1 means 16 in a database that has served nodes, and otherwise 0.",
							&leaf_failover_skip, leaf_failover_skip, -1, INT_MAX,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.idle_timeout"),
							"Sets how long a tag keeps its buffers without a draw.",
							"0 means no limit.",
							&leaf_idle_timeout, leaf_idle_timeout, 0, INT_MAX,
							PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.resident_workers"),
							"Sets how many databases keep their worker while they have buffers.",
							NULL,
							&leaf_resident_workers, leaf_resident_workers, 0, INT_MAX,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
	discard_all_define_setting(compat_setting_name(DISCARD_ALL_SETTING));
	compat_sort_settings();
	MarkGUCPrefixReserved("leaf");

	guc_note_rejections();
}

/* Is it certain how this node shares IDs with others? */
static bool
sharing_is_valid(int elevel)
{
	if (!guc_check_not_rejected(GUC_ALLOCATOR, elevel) || !guc_check_not_rejected(GUC_INCREMENT, elevel))
		return false;
	if (leaf_id_increment == 1 || !settings_have_allocator())
		return true;

	ereport(elevel,
			errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot use an allocator when leaf.id_increment is greater than 1"),
			errhint("Reset either leaf.allocator or leaf.id_increment."));
	return false;
}

int
settings_increment(void)
{
	guc_check_not_rejected(GUC_INCREMENT, ERROR);
	return leaf_id_increment;
}

static uint64
current_allocator_id(void)
{
	if (!settings_have_allocator())
		return 0;
	return hash_bytes_extended((const unsigned char *) leaf_allocator,
							   (int) strlen(leaf_allocator), 0) | 1;
}

static Stripe
current_stripe(void)
{
	if (leaf_id_increment == 1)
		return (Stripe) {.increment = 1, .offset = 0};

	guc_check_not_rejected(GUC_OFFSET, ERROR);
	if (leaf_id_offset == NO_OFFSET)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("leaf.id_offset must be set when leaf.id_increment is greater than 1"),
				errhint("Give each node its own offset, from 0 to %d.", leaf_id_increment - 1));
	return (Stripe) {.increment = leaf_id_increment, .offset = leaf_id_offset % leaf_id_increment};
}

/* A source as one number, with this standing for its allocator. */
uint64
source_digest(const Source *source, uint64 allocator)
{
	return hash_bytes_extended((const unsigned char *) &source->stripe, sizeof(Stripe), allocator + source->on_standby);
}

/* This connection's source of segments; an error if that is in doubt. */
const Source *
settings_source(void)
{
	static Source source;
	static uint64 source_version;

	settings_notice_promotion();
	if (unlikely(source_version != settings_version))
	{
		sharing_is_valid(ERROR);
		source.stripe = current_stripe();
		source.allocator_id = current_allocator_id();
		source.on_standby = settings_on_standby;
		source.id = source_digest(&source, source.allocator_id);
		source_version = settings_version;
	}
	return &source;
}

/* A standby's leaf.worker_id is a copy of its primary's, and so of no use. */
bool
settings_worker_id_is_leased(void)
{
	settings_notice_promotion();
	return settings_have_allocator() && (leaf_worker_id == NO_WORKER_ID || settings_on_standby);
}

/* Do the settings say which worker ID to use?  If not, report at elevel. */
bool
settings_worker_id_is_usable(int elevel)
{
	if (!sharing_is_valid(elevel) || !guc_check_not_rejected(GUC_WORKER_ID, elevel))
		return false;
	if (leaf_id_increment == 1 || leaf_worker_id != NO_WORKER_ID)
		return true;

	ereport(elevel,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("leaf.worker_id must be set when leaf.id_increment is greater than 1"),
			errhint("Give each node its own worker ID."));
	return false;
}
