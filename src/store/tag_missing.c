/*-------------------------------------------------------------------------
 *
 * tag_missing.c
 *	  Saying that a tag does not exist, and which one may have been meant.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "store/store.h"

/* How many tags on each side, in index order, are considered for a hint */
#define NEIGHBORS 32

/* The most edits that still make a near match */
#define MAX_DISTANCE 3

typedef struct NearMatch
{
	char	   *tag;			/* NULL until one is found */
	int			distance;		/* what another must stay below */
} NearMatch;

static char *
fold_case(const char *tag)
{
	return str_tolower(tag, strlen(tag), DEFAULT_COLLATION_OID);
}

static void
consider(const List *candidates, const char *tag, NearMatch *best)
{
	const char *folded = fold_case(tag);
	ListCell   *cell;

	foreach(cell, candidates)
	{
		const char *other = fold_case(lfirst(cell));
		int			distance = varstr_levenshtein_less_equal(folded, (int) strlen(folded), other, (int) strlen(other),
															 1, 1, 1, best->distance, true);

		if (distance < best->distance)
			*best = (NearMatch) {.tag = lfirst(cell), .distance = distance};
	}
}

/* A tag that the user may have meant, found in bounded time; or NULL. */
static char *
near_match(const char *tag)
{
	Oid			relid = extension_relid("leaf_alloc", true);
	NearMatch	best = {.distance = Min(pg_mbstrlen(tag) / 2, MAX_DISTANCE) + 1};
	Table		table;

	/* The worker's errors are passed on to anyone. */
	if (!OidIsValid(relid) || MyBackendType == B_BG_WORKER || pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		return NULL;

	table_begin(&table, relid, AccessShareLock, NULL);
	consider(lookup_tags_beside(&table, tag, BackwardScanDirection, NEIGHBORS), tag, &best);
	consider(lookup_tags_beside(&table, tag, ForwardScanDirection, NEIGHBORS), tag, &best);
	table_end(&table, AccessShareLock);
	return best.tag;
}

void
report_missing_tag(const char *tag)
{
	const char *match = near_match(tag);

	ereport(ERROR,
			errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("tag \"%s\" does not exist", tag),
			match ?
			errhint("Perhaps you meant the tag \"%s\".", match) :
			tag[0] == '\0' ?
			errhint("Tags cannot be empty.") :
			errhint("Create it with leaf_create_tag(%s, start), above the IDs of every server that uses it; a lower start repeats them. leaf_sync() looks at this database's columns alone.",
					quote_literal_cstr(tag)));
}
