/*-------------------------------------------------------------------------
 *
 * tag_lookup.c
 *	  Finding a tag's row, and saying so helpfully when there is none.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/tableam.h"
#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/rel.h"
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

bool
tag_name_is_valid(const char *tag)
{
	return tag[0] != '\0' && pg_mbstrlen(tag) <= MAX_TAG_CHARS;
}

/* For a tag that need not be in leaf_alloc: one to create, grant or count. */
void
tag_name_check(const char *tag)
{
	if (!tag_name_is_valid(tag))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("tag must be 1 to %d characters long", MAX_TAG_CHARS));
}

/* A tag argument as a C string; an error if no tag can be that long. */
char *
tag_from_datum(Datum datum)
{
	/* The first character too many is looked at, so it must be whole. */
	char	   *tag = text_to_cstring(DatumGetTextPSlice(datum, 0, MAX_TAG_BYTES + MAX_MULTIBYTE_CHAR_LEN));
	int			length = pg_mbcharcliplen(tag, (int) strlen(tag), MAX_TAG_CHARS);

	if (tag[length] != '\0')
		ereport(ERROR,
				errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("tag \"%.*s...\" does not exist", length, tag),
				errhint("Tags are at most %d characters long.", MAX_TAG_CHARS));
	return tag;
}

/* Scan the primary key for tags that compare to the given one as stated. */
static SysScanDesc
begin_scan(const Table *table, const char *tag, StrategyNumber strategy, RegProcedure procedure)
{
	Relation	index = index_open(table->primary_key, AccessShareLock);
	ScanKeyData key;

	if (IndexRelationGetNumberOfKeyAttributes(index) != 1 || index->rd_index->indkey.values[0] != Anum_leaf_alloc_biz_tag)
		report_altered(RelationGetRelationName(table->relation), "its primary key is not biz_tag");

	ScanKeyEntryInitialize(&key, 0, Anum_leaf_alloc_biz_tag, strategy, InvalidOid,
						   index->rd_indcollation[0], procedure, CStringGetTextDatum(tag));
	return systable_beginscan_ordered(table->relation, index, table->snapshot, 1, &key);
}

static void
end_scan(SysScanDesc scan)
{
	Relation	index = scan->irel;

	systable_endscan_ordered(scan);
	index_close(index, AccessShareLock);
}

/* Make a tag's row the row at hand. */
bool
lookup_tag(Table *table, const char *tag)
{
	SysScanDesc scan = begin_scan(table, tag, BTEqualStrategyNumber, F_TEXTEQ);
	HeapTuple	tuple = systable_getnext_ordered(scan, ForwardScanDirection);
	bool		found = HeapTupleIsValid(tuple) &&
	table_tuple_fetch_row_version(table->relation, &tuple->t_self, table->snapshot, table->row);

	end_scan(scan);
	return found;
}

/* Up to "limit" of the tags that follow the given one. */
List *
lookup_tags_after(const Table *table, const char *tag, int limit)
{
	SysScanDesc scan = begin_scan(table, tag, BTGreaterStrategyNumber, F_TEXT_GT);
	List	   *tags = NIL;

	while (list_length(tags) < limit && systable_getnext_ordered(scan, ForwardScanDirection) != NULL)
		tags = lappend(tags, TextDatumGetCString(row_get(scan->slot, Anum_leaf_alloc_biz_tag)));
	end_scan(scan);
	return tags;
}

static char *
fold_case(const char *tag)
{
	return str_tolower(tag, strlen(tag), DEFAULT_COLLATION_OID);
}

static void
search_neighbors(SysScanDesc scan, ScanDirection direction, const char *tag, NearMatch *best)
{
	const char *folded = fold_case(tag);

	for (int i = 0; i < NEIGHBORS && systable_getnext_ordered(scan, direction) != NULL; i++)
	{
		char	   *candidate = TextDatumGetCString(row_get(scan->slot, Anum_leaf_alloc_biz_tag));
		const char *other = fold_case(candidate);
		int			distance = varstr_levenshtein_less_equal(folded, (int) strlen(folded),
															 other, (int) strlen(other),
															 1, 1, 1, best->distance, true);

		if (distance < best->distance)
			*best = (NearMatch) {.tag = candidate, .distance = distance};
	}
	end_scan(scan);
}

/* A tag that the user may have meant, found in bounded time; or NULL. */
static char *
near_match(const char *tag)
{
	Oid			relid = extension_relid("leaf_alloc", true);
	NearMatch	best = {.distance = Min(pg_mbstrlen(tag) / 2, MAX_DISTANCE) + 1};
	Table		table;

	/* The worker's errors are passed on to anyone. */
	if (!OidIsValid(relid) ||
		pg_class_aclcheck(relid, MyBackendType == B_BG_WORKER ? ACL_ID_PUBLIC : GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		return NULL;

	table_begin(&table, relid, AccessShareLock, NULL);
	search_neighbors(begin_scan(&table, tag, BTLessStrategyNumber, F_TEXT_LT),
					 BackwardScanDirection, tag, &best);
	search_neighbors(begin_scan(&table, tag, BTGreaterStrategyNumber, F_TEXT_GT),
					 ForwardScanDirection, tag, &best);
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
			errhint("Create it with leaf_create_tag(%s, start), above any IDs in use. leaf_sync() does that for this database's columns.",
					quote_literal_cstr(tag)));
}
