/*-------------------------------------------------------------------------
 *
 * guc_placeholder.c
 *	  Noticing that a setting which identifies this node has been lost.
 *
 * Until the library is loaded its settings are placeholders, which anyone may
 * set to anything.  If defining a setting rejects the placeholder's value,
 * PostgreSQL warns and falls back to the built-in default, forgetting whatever
 * that value had overridden.  For a setting that keeps this node's IDs apart
 * from those of others, that would produce duplicates, so we note the loss and
 * refuse to draw.  A bad value that ALTER DATABASE or ALTER ROLE has stored
 * for a placeholder is lost in the same way once the library is preloaded.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"

#include "runtime/compat.h"
#include "runtime/private.h"

typedef struct Placeholder
{
	const char *name;
	GucSource	source;			/* of the placeholder's value */
	GucSource	reset_source;	/* of the value that RESET would have given */
	GucSource	lost;			/* of a rejected value; PGC_S_DEFAULT if none */
} Placeholder;

static Placeholder placeholders[] = {
	[GUC_WORKER_ID] = {.name = "leaf.worker_id"},
	[GUC_INCREMENT] = {.name = "leaf.id_increment"},
	[GUC_OFFSET] = {.name = "leaf.id_offset"},
	[GUC_ALLOCATOR] = {.name = "leaf.allocator"},
};

static bool preloaded;
static bool stored_values_checked;

void
guc_note_placeholders(void)
{
	for (size_t i = 0; i < lengthof(placeholders); i++)
	{
		Placeholder *tracked = &placeholders[i];
		const struct config_generic *placeholder = compat_find_setting(tracked->name);

		tracked->source = placeholder ? placeholder->source : PGC_S_DEFAULT;
		tracked->reset_source = placeholder ? placeholder->reset_source : PGC_S_DEFAULT;
	}
}

/* A rejected SET does no harm if a configured value shows through. */
void
guc_note_rejections(void)
{
	for (size_t i = 0; i < lengthof(placeholders); i++)
	{
		Placeholder *tracked = &placeholders[i];
		const struct config_generic *setting = compat_find_setting(tracked->name);

		if (setting->reset_source != tracked->reset_source)
			tracked->lost = tracked->reset_source;
		else if (setting->source == PGC_S_DEFAULT)
			tracked->lost = tracked->source;
	}
	preloaded = process_shared_preload_libraries_in_progress;
}

static void
check_stored_value(const char *assignment, GucSource source)
{
	for (size_t i = 0; i < lengthof(placeholders); i++)
	{
		Placeholder *tracked = &placeholders[i];
		size_t		length = strlen(tracked->name);

		if (pg_strncasecmp(assignment, tracked->name, length) == 0 && assignment[length] == '=' &&
			set_config_option(tracked->name, assignment + length + 1, PGC_SUSET, PGC_S_TEST,
							  GUC_ACTION_SET, false, DEBUG1, false) == 0)
			tracked->lost = Max(tracked->lost, source);
	}
}

/* Find the stored values that were skipped, with a warning, at connection. */
static void
check_stored_values(Oid database, Oid role, GucSource source)
{
	List	   *assignments = stored_settings(database, role);
	ListCell   *cell;

	foreach(cell, assignments)
		check_stored_value(lfirst(cell), source);
}

/*
 * Only a value of at least the same rank makes up for a lost one.  Needs a
 * transaction.
 */
bool
guc_check_not_rejected(IdentityGuc setting, int elevel)
{
	const Placeholder *tracked = &placeholders[setting];

	if (preloaded && !stored_values_checked)
	{
		check_stored_values(InvalidOid, InvalidOid, PGC_S_GLOBAL);
		check_stored_values(MyDatabaseId, InvalidOid, PGC_S_DATABASE);
		check_stored_values(InvalidOid, GetAuthenticatedUserId(), PGC_S_USER);
		check_stored_values(MyDatabaseId, GetAuthenticatedUserId(), PGC_S_DATABASE_USER);
		stored_values_checked = true;
	}
	if (tracked->lost == PGC_S_DEFAULT ||
		compat_find_setting(tracked->name)->source >= tracked->lost)
		return true;

	ereport(elevel,
			errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the value given for %s was rejected", tracked->name),
			errdetail("It came from source \"%s\". With the default in its place, this node could repeat the IDs of another.",
					  GucSource_Names[tracked->lost]),
			preloaded && tracked->lost <= PGC_S_ARGV ?
			errhint("Correct the value and reload the configuration, or remove it and restart the server. Remove it only if no other server shares these IDs.") :
			errhint("Correct or remove the value, and connect again. Remove it only if no other server shares these IDs."));
	return false;
}
