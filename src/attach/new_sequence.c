/*-------------------------------------------------------------------------
 *
 * new_sequence.c
 *	  The sequence that detach makes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "attach/private.h"
#include "cluster/cluster.h"
#include "key/key.h"
#include "schema/schema.h"

/*
 * The grantees that may insert into some tables.  A default is evaluated with
 * the rights of whoever writes to a view, or fires a rule, so those count too.
 */
#define INSERTERS_QUERY \
	"WITH RECURSIVE entrance (relid, privilege) AS (" \
	"    SELECT unnest('{%s}'::oid[]), 'INSERT'" \
	"    UNION" \
	"    SELECT r.ev_class, CASE r.ev_type WHEN '2' THEN 'UPDATE' WHEN '3' THEN 'INSERT'" \
	"                                      WHEN '4' THEN 'DELETE' ELSE privilege END" \
	"    FROM entrance" \
	"    JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_class'::regclass, relid)" \
	"    JOIN pg_rewrite r ON (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)) " \
	"SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END " \
	"FROM entrance," \
	"     LATERAL (SELECT coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = relid" \
	"              UNION ALL" \
	"              SELECT attacl FROM pg_attribute WHERE attrelid = relid AND NOT attisdropped) AS granted (acl)," \
	"     aclexplode(acl) " \
	"WHERE privilege_type = privilege ORDER BY 1"

static void
grant_to_inserters(const char *sequence, const List *columns)
{
	StringInfoData relids;
	List	   *grantees;
	ListCell   *cell;

	initStringInfo(&relids);
	foreach(cell, columns)
		appendStringInfo(&relids, "%s%u", relids.len > 0 ? "," : "", ((const Column *) lfirst(cell))->relid);

	grantees = run_statement(psprintf(INSERTERS_QUERY, relids.data));
	foreach(cell, grantees)
		run_statement(psprintf("GRANT USAGE ON SEQUENCE %s TO %s", sequence, (const char *) lfirst(cell)));
}

/* The sequence is dropped with the column that owns it, so one that lasts ranks higher. */
static int
rank_as_home(const Column *column, const Column *preferred)
{
	return (column->relpersistence != RELPERSISTENCE_TEMP) * 4 + !column->relispartition * 2 +
		(column->relid == preferred->relid && column->attnum == preferred->attnum);
}

static const Column *
choose_home(const List *columns, const Column *preferred)
{
	const Column *home = linitial(columns);
	ListCell   *cell;

	foreach(cell, columns)
	{
		if (rank_as_home(lfirst(cell), preferred) > rank_as_home(home, preferred))
			home = lfirst(cell);
	}
	return home;
}

/* An unused name like that of a serial column's sequence */
static char *
choose_name(const Column *home)
{
	const char *stem = psprintf("%s_%s", get_rel_name(home->relid), home->name);

	for (int attempt = 0;; attempt++)
	{
		const char *suffix = attempt > 0 ? psprintf("_seq%d", attempt) : "_seq";
		int			kept = pg_mbcliplen(stem, (int) strlen(stem), NAMEDATALEN - 1 - (int) strlen(suffix));
		char	   *name = psprintf("%.*s%s", kept, stem, suffix);

		if (!OidIsValid(get_relname_relid(name, home->relnamespace)))
			return name;
	}
}

/* The first ID of a stripe above a number */
static int64
stripe_id_after(int64 highest, Stripe stripe)
{
	int64		start = id_after(highest);
	int64		skip = (stripe.offset - start % stripe.increment + stripe.increment) % stripe.increment;

	return id_after(start - 1 + Min(skip, PG_INT64_MAX - (start - 1)));
}

/* Create a sequence above "highest", for these columns and those who insert into them. */
Oid
sequence_create_for(const List *columns, const Column *preferred, int64 highest)
{
	Stripe		stripe = cluster_source()->stripe;
	int64		start = stripe_id_after(highest, stripe);
	const Column *home = choose_home(columns, preferred);
	const char *name = choose_name(home);
	const char *sequence = quote_qualified_identifier(get_namespace_name(home->relnamespace), name);

	check_room(columns, start);

	/* RESTART IDENTITY and a schema-only dump go back to START. */
	run_statement(psprintf("CREATE SEQUENCE %s START %lld INCREMENT %d",
						   sequence, (long long) stripe_id_after(0, stripe), stripe.increment));
	run_statement(psprintf("SELECT pg_catalog.setval(%s, %lld, false)", quote_literal_cstr(sequence), (long long) start));
	run_statement(psprintf("ALTER SEQUENCE %s OWNER TO %s", sequence, quote_identifier(GetUserNameFromId(home->relowner, false))));
	run_statement(psprintf("ALTER SEQUENCE %s OWNED BY %s", sequence, column_label(home)));
	grant_to_inserters(sequence, columns);
	return get_relname_relid(name, home->relnamespace);
}
