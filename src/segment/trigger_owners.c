/*-------------------------------------------------------------------------
 *
 * trigger_owners.c
 *	  Keeping other roles' triggers from running as a superuser who edits tags.
 *
 * The administration functions write to leaf_alloc with ordinary SQL, and GRANT
 * ALL lets a role put triggers on it or reference it.  Nothing records who
 * created a trigger, so we judge it by whose code it can run.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "runtime/runtime.h"
#include "segment/private.h"
#include "store/store.h"

/* Whoever owns leaf's own objects could change them anyway. */
static bool
role_is_trusted(Oid role, Oid leaf_owner)
{
	return role == leaf_owner || superuser_arg(role);
}

static bool
trigger_is_trusted(const Trigger *trigger, Oid leaf_owner)
{
	Oid			author = GetSysCacheOid1(PROCOID, Anum_pg_proc_proowner, ObjectIdGetDatum(trigger->tgfoid));

	return trigger->tgqual == NULL && role_is_trusted(author, leaf_owner);
}

static void
refuse(const char *culprit)
{
	ereport(ERROR,
			errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("cannot change tags as a superuser"),
			errdetail("That could run another role's code, through %s.", culprit),
			errhint("Connect as an ordinary role that may administer tags, or use plain SQL if you trust that code."));
}

/*
 * Even a foreign key that only looks queries the referencing table, which can
 * run its owner's code.  Return the tables that the key may also write to.
 */
static List *
check_foreign_key(const Trigger *trigger, Oid leaf_owner)
{
	Oid			relid = trigger->tgconstrrelid;
	List	   *tables = list_make1_oid(relid);
	ListCell   *cell;

	if (get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE)
		tables = find_all_inheritors(relid, AccessShareLock, NULL);
	foreach(cell, tables)
	{
		if (!role_is_trusted(relation_owner(lfirst_oid(cell)), leaf_owner))
			refuse(psprintf("a foreign key of table \"%s\"", get_rel_name(lfirst_oid(cell))));
	}

	switch (trigger->tgfoid)
	{
		case F_RI_FKEY_NOACTION_DEL:
		case F_RI_FKEY_NOACTION_UPD:
		case F_RI_FKEY_RESTRICT_DEL:
		case F_RI_FKEY_RESTRICT_UPD:
			return NIL;
		default:
			return tables;
	}
}

/* Check a table that will be written to, and return those that may follow. */
static List *
check_table(Oid relid, Oid leaf_owner, bool deleting)
{
	Relation	table = table_open(relid, RowExclusiveLock);
	List	   *following = NIL;

	/* Any catalog access can free the relation's own list. */
	const TriggerDesc *triggers = CopyTriggerDesc(table->trigdesc);

	table_close(table, NoLock);
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (trigger->tgenabled == TRIGGER_DISABLED)
			continue;
		if (!trigger_is_trusted(trigger, leaf_owner))
			refuse(psprintf("trigger \"%s\" on table \"%s\"", trigger->tgname, get_rel_name(relid)));
		if (deleting && RI_FKey_trigger_type(trigger->tgfoid) == RI_TRIGGER_PK)
			following = list_concat(following, check_foreign_key(trigger, leaf_owner));
	}
	return following;
}

/*
 * Call just before writing to leaf_alloc; the locks keep new triggers out.  Only
 * a deletion involves foreign keys, as no function changes a tag's name.
 */
void
check_trigger_owners(bool deleting)
{
	List	   *tables;
	Oid			leaf_owner;

	if (!superuser())
		return;
	tables = list_make1_oid(extension_relid("leaf_alloc", false));
	leaf_owner = relation_owner(linitial_oid(tables));

	for (int i = 0; i < list_length(tables); i++)
		tables = list_concat_unique_oid(tables, check_table(list_nth_oid(tables, i), leaf_owner, deleting));
}
