/*-------------------------------------------------------------------------
 *
 * guc.c
 *	  The leaf.* settings.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "utils/guc.h"

#include "runtime/compat.h"
#include "runtime/libpq.h"
#include "runtime/private.h"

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
bool		leaf_subscriber_draws;
int			leaf_id_increment = 1;
int			leaf_id_offset = NO_OFFSET;

uint64		cache_version = 1;

static const struct config_enum_entry clock_policies[] = {
	{"continue", CLOCK_POLICY_CONTINUE, false},
	{"wait", CLOCK_POLICY_WAIT, false},
	{NULL, 0, false}
};

static void
assign_number(int newval, void *extra)
{
	cache_version++;
}

static void
assign_boolean(bool newval, void *extra)
{
	cache_version++;
}

static void
assign_string(const char *newval, void *extra)
{
	cache_version++;
}

/* libpq does not mark the SCRAM keys, which serve as well as a password. */
static bool
is_secret(const PQconninfoOption *option)
{
	return option->dispchar[0] == '*' || strncmp(option->keyword, "scram_", strlen("scram_")) == 0;
}

static int
count_items(const PQconninfoOption *option, const char *keyword)
{
	int			count = 1;

	while (option->keyword != NULL && strcmp(option->keyword, keyword) != 0)
		option++;
	if (option->val == NULL || option->val[0] == '\0')
		return 0;
	for (const char *comma = option->val; (comma = strchr(comma, ',')) != NULL; comma++)
		count++;
	return count;
}

/* libpq would check this, but is given one host at a time. */
static bool
lists_match(const PQconninfoOption *options)
{
	int			hosts = count_items(options, "host");
	int			addresses = count_items(options, "hostaddr");
	int			ports = count_items(options, "port");

	return (hosts == 0 || addresses == 0 || hosts == addresses) && (ports <= 1 || ports == Max(hosts, addresses));
}

/* The messages never quote the value, which may contain a password. */
static bool
check_allocator(char **newval, void **extra, GucSource source)
{
	PQconninfoOption *options;
	bool		has_password = false;
	bool		is_matched;

	if (**newval == '\0')
		return true;
	if ((options = libpq()->conninfoParse(*newval, NULL)) == NULL)
	{
		GUC_check_errmsg("leaf.allocator is not a valid connection string");
		GUC_check_errhint("Write it as \"host=... dbname=... user=...\" or as a postgresql:// URI.");
		return false;
	}

	for (const PQconninfoOption *option = options; option->keyword; option++)
		has_password |= option->val != NULL && is_secret(option);
	is_matched = lists_match(options);
	libpq()->conninfoFree(options);

	if (has_password)
	{
		GUC_check_errmsg("leaf.allocator must not contain a password");
		GUC_check_errdetail("Every user can read this setting.");
		GUC_check_errhint("Name a password file with \"passfile\".");
	}
	else if (!is_matched)
	{
		GUC_check_errmsg("leaf.allocator has lists of unequal length");
		GUC_check_errhint("Give one port, or one for each host; and an address for each host, or none.");
	}
	return !has_password && is_matched;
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
							"-1 means 16 in a database that has served nodes or on a server without synchronous standbys, and otherwise 0.",
							&leaf_failover_skip, leaf_failover_skip, -1, INT_MAX,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.idle_timeout"),
							"Sets how long a tag keeps its buffers without a draw.",
							"0 means no limit.",
							&leaf_idle_timeout, leaf_idle_timeout, 0, INT_MAX,
							PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable(compat_setting_name("leaf.resident_workers"),
							"Sets how many databases keep their worker while it is idle.",
							NULL,
							&leaf_resident_workers, leaf_resident_workers, 0, INT_MAX,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable(compat_setting_name("leaf.subscriber_draws"),
							 "Lets a subscriber draw for tables that an enabled subscription writes.",
							 "Turn it on only if something else keeps its IDs apart from the publisher's.",
							 &leaf_subscriber_draws, false,
							 PGC_SUSET, 0, NULL, assign_boolean, NULL);
	discard_all_define_setting(compat_setting_name(DISCARD_ALL_SETTING));
	compat_sort_settings();
	MarkGUCPrefixReserved("leaf");

	guc_note_rejections();
}
