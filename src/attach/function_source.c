/*-------------------------------------------------------------------------
 *
 * function_source.c
 *	  Finding functions whose source names a sequence.
 *
 * The catalogs record nothing about a body that is kept as text, so we search it,
 * in any language, without regard to case, and in comments too.  A database may
 * have a function for each of its tables.  To keep attaching them all linear,
 * each backend indexes the words of the sources until a function changes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <ctype.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "attach/private.h"

typedef struct Word
{
	uint32		hash;			/* hash key */
	List	   *functions;
} Word;

static MemoryContext words_context;
static HTAB *words;

/* The index is current while these two are equal. */
static uint64 changes = 1;
static uint64 changes_indexed;

static void
count_change(Datum arg, int cache_id, uint32 hash)
{
	changes++;
}

static bool
is_word_char(char c)
{
	return IS_HIGHBIT_SET(c) || isalnum((unsigned char) c) || c == '_';
}

/* Hash the next word of a text and move past it; false at the end. */
static bool
next_word(const char **text, uint32 *hash)
{
	const char *start = *text;

	while (*start != '\0' && !is_word_char(*start))
		start++;
	for (*text = start; is_word_char(**text);)
		(*text) ++;
	*hash = hash_bytes((const unsigned char *) start, (int) (*text -start));
	return *text >start;
}

static char *
fold_case(const char *text)
{
	return asc_tolower(text, strlen(text));
}

static char *
folded_source(HeapTuple function)
{
	bool		isnull;

	return fold_case(TextDatumGetCString(SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosrc, &isnull)));
}

static void
index_function(Oid function, const char *source)
{
	MemoryContext caller_context = MemoryContextSwitchTo(words_context);
	uint32		hash;

	while (next_word(&source, &hash))
	{
		bool		found;
		Word	   *word = hash_search(words, &hash, HASH_ENTER, &found);

		if (!found)
			word->functions = list_make1_oid(function);
		else if (llast_oid(word->functions) != function)
			word->functions = lappend_oid(word->functions, function);
	}
	MemoryContextSwitchTo(caller_context);
}

/* Extensions know nothing of users' sequences. */
static void
index_functions(void)
{
	HASHCTL		control = {.keysize = sizeof(uint32), .entrysize = sizeof(Word), .hcxt = words_context};
	Relation	catalog = table_open(ProcedureRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	MemoryContextReset(words_context);
	words = hash_create("leaf words in functions", 256, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE, ObjectIdGetDatum(FirstNormalObjectId));
	scan = systable_beginscan(catalog, ProcedureOidIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_proc form = (Form_pg_proc) GETSTRUCT(tuple);

		CHECK_FOR_INTERRUPTS();
		if (form->prolang != INTERNALlanguageId && form->prolang != ClanguageId &&
			!OidIsValid(getExtensionOfObject(ProcedureRelationId, form->oid)))
			index_function(form->oid, folded_source(tuple));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static void
update_index(void)
{
	uint64		current = changes;

	if (words_context == NULL)
	{
		words_context = AllocSetContextCreate(TopMemoryContext, "leaf function index", ALLOCSET_DEFAULT_SIZES);
		CacheRegisterSyscacheCallback(PROCOID, count_change, 0);
	}
	if (changes_indexed != current)
	{
		index_functions();
		changes_indexed = current;
	}
}

/* The functions that have the rarest word of a name */
static List *
candidates_for(const char *name)
{
	List	   *fewest = NIL;
	uint32		hash;

	while (next_word(&name, &hash))
	{
		const Word *word = hash_search(words, &hash, HASH_FIND, NULL);

		if (word == NULL)
			return NIL;
		if (fewest == NIL || list_length(word->functions) < list_length(fewest))
			fewest = word->functions;
	}
	return fewest;
}

/* Is the name at this place qualified by a schema other than the given one? */
static bool
has_other_schema(const char *source, const char *place, const char *schema)
{
	const char *end = place > source && place[-1] == '"' ? place - 1 : place;
	const char *start;

	if (end == source || *--end != '.')
		return false;
	if (end > source && end[-1] == '"')
		end--;
	for (start = end; start > source && is_word_char(start[-1]);)
		start--;

	/* A schema that is computed, as by format(), could be any. */
	if (start == end || (start > source && start[-1] == '%'))
		return false;
	start = end - Min(strlen(schema), (size_t) (end - source));
	return strncmp(start, schema, strlen(schema)) != 0 || (start > source && is_word_char(start[-1]));
}

static bool
source_names(const char *source, const char *schema, const char *name)
{
	for (const char *place = strstr(source, name); place != NULL; place = strstr(place + 1, name))
	{
		if ((place == source || !is_word_char(place[-1])) && !is_word_char(place[strlen(name)]) &&
			!has_other_schema(source, place, schema))
			return true;
	}
	return false;
}

/* Does it take values from a sequence that it looks up by table? */
static bool
looks_up_sequences(const char *source)
{
	return strstr(source, "pg_get_serial_sequence") != NULL &&
		(strstr(source, "nextval") != NULL || strstr(source, "currval") != NULL);
}

static List *
add_functions_naming(List *functions, Oid relid, bool (*also) (const char *source))
{
	const char *schema = fold_case(get_namespace_name(get_rel_namespace(relid)));
	const char *name = fold_case(get_rel_name(relid));
	List	   *candidates = candidates_for(name);
	ListCell   *cell;

	foreach(cell, candidates)
	{
		HeapTuple	tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(lfirst_oid(cell)));
		const char *source = HeapTupleIsValid(tuple) ? folded_source(tuple) : "";

		if (source_names(source, schema, name) && (also == NULL || also(source)))
			functions = list_append_unique_oid(functions, lfirst_oid(cell));
	}
	return functions;
}

/* The OIDs of the functions that name a sequence, or find it by its table.  It must be locked. */
List *
functions_naming(Oid sequence)
{
	List	   *functions;
	Oid			table;
	int32		attnum;

	update_index();
	functions = add_functions_naming(NIL, sequence, NULL);
	if (candidates_for("pg_get_serial_sequence") != NIL &&
		(sequenceIsOwned(sequence, DEPENDENCY_AUTO, &table, &attnum) ||
		 sequenceIsOwned(sequence, DEPENDENCY_INTERNAL, &table, &attnum)))
		functions = add_functions_naming(functions, table, looks_up_sequences);
	return functions;
}
