/*-------------------------------------------------------------------------
 *
 * keys.c
 *	  Checks that keys are still drawn and followed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"

#include "cluster/cluster.h"
#include "key/key.h"
#include "monitor/private.h"

static void
check_undone_keys(const Health *health)
{
	List	   *keys = undone_keys(InvalidOid);
	ListCell   *cell;

	foreach(cell, keys)
		health_report(health, &(Problem) {
			.check_name = "undone_key",
			.is_critical = true,
			.subject = qualified_column_name(((const UndoneKey *) lfirst(cell))->column),
			.problem = "a followed column has lost leaf's default",
			.hint = "Run leaf_attach_all(). If that is meant, drop the trigger with leaf_follow(table, column, false).",
		});
}

/* A partition is reported only if its table is in order. */
static bool
is_unfollowed(const Column *column)
{
	const Column *parent;

	if (!column->draw.is_key || column->relpersistence == RELPERSISTENCE_TEMP ||
		(column->relkind != RELKIND_RELATION && column->relkind != RELKIND_PARTITIONED_TABLE) || !follow_needs_start(column))
		return false;
	return (parent = column_in_parent(column)) == NULL || !parent->draw.is_key || !follow_needs_start(parent);
}

static void
check_unfollowed_keys(const Health *health)
{
	ListCell   *cell;

	foreach(cell, health->columns)
	{
		if (is_unfollowed(lfirst(cell)))
			health_report(health, &(Problem) {
				.check_name = "unfollowed_key",
				.subject = qualified_column_name(lfirst(cell)),
				.problem = "rows that bring their own IDs may not move the tag",
				.hint = "Run leaf_follow() for this column, or leaf_attach_all() if the table's owner is granted the tag.",
			});
	}
}

/* Citus refuses tables that have triggers. */
void
check_keys(const Health *health)
{
	check_undone_keys(health);
	if (!citus_is_installed())
		check_unfollowed_keys(health);
}
